package gcpsim

import (
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// An unmanaged instance group is only a name that its members have, so every one exists.

// groupKind is the kind of calls about one. Snapshots leave groups out.
const groupKind cloudsim.Kind = "instance-group"

func (c *cloud) listMembers(r *request) handler {
	var body struct {
		State string `json:"instanceState"`
	}
	r.decode(&body)
	cut := c.parsePaging(r)
	type memberJSON struct {
		Instance string `json:"instance"`
		Status   string `json:"status"`
	}
	return func(x exchange) (any, error) {
		return cut(x, "compute#instanceGroupsListInstances", c.tables[instances].IDs(""), func(key string) (any, bool) {
			found, _ := c.tables[instances].Get(key)
			i, ok := found.(*instance)
			if !ok || i.scope != x.at.scope || !slices.Contains(i.blueprint.UnmanagedGroups, x.at.name) {
				return nil, false
			}
			return memberJSON{i.link(), i.status}, body.State != "RUNNING" || i.status == body.State
		})
	}
}

func (c *cloud) addMembers(r *request) handler    { return c.changeMembers(r, true) }
func (c *cloud) removeMembers(r *request) handler { return c.changeMembers(r, false) }

func (c *cloud) changeMembers(r *request, join bool) handler {
	var body struct {
		Instances []struct {
			Link string `json:"instance"`
		} `json:"instances"`
	}
	if r.decode(&body); len(body.Instances) != 1 {
		r.unmodelled("a number of instances other than 1")
	}
	return func(x exchange) (any, error) {
		at, _ := parseRef(body.Instances[0].Link, c.Project)
		i, err := find[*instance](c, at)
		switch {
		case err != nil:
			return nil, err
		case i.scope != x.at.scope || slices.Contains(i.blueprint.UnmanagedGroups, x.at.name) == join:
			return nil, invalidUsage("The instance is in another zone, or is already where it is asked to be.")
		}
		return c.perform(x, &record{ref: x.at}, c.Latencies.Update, func() error {
			groups := slices.DeleteFunc(slices.Clone(i.blueprint.UnmanagedGroups), func(name string) bool { return name == x.at.name })
			if i.blueprint.UnmanagedGroups = groups; join {
				i.blueprint.UnmanagedGroups = slices.Concat(groups, []string{x.at.name})
			}
			return nil
		}), nil
	}
}
