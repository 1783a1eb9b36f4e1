package gcpsim

import (
	"slices"
	"time"
)

// ghosts are instances that have gone but are still named in users[], where they
// get in the way of a delete: hashicorp/terraform#8667 and hashicorp/terraform#20963.
type ghosts []*instance

// haunt keeps an instance among the ghosts for a while, and then calls gone.
func (c *cloud) haunt(g *ghosts, i *instance, d time.Duration, gone func()) {
	if d <= 0 {
		return
	}
	*g = append(*g, i)
	c.kernel.After(d, func() {
		*g = slices.DeleteFunc(*g, func(other *instance) bool { return other == i })
		gone()
	})
}

func (g ghosts) paths() []string {
	var paths []string
	for _, i := range g {
		paths = append(paths, i.path())
	}
	return paths
}

func (c *cloud) refuseHaunted(at ref, g ghosts) error {
	if len(g) == 0 || c.Switches.StaleUsersAreHarmless {
		return nil
	}
	return inUse(at, g[0].path())
}

func (c *cloud) userLinks(paths []string) []string {
	var links []string
	for _, user := range paths {
		if !c.Switches.ShortUserLinks {
			user = linkBase + user
		}
		if !slices.Contains(links, user) {
			links = append(links, user)
		}
	}
	return links
}
