package gcpsim

import "slices"

// createdByKey is the metadata that names a member's managed group, by the project's
// number: https://docs.cloud.google.com/compute/docs/instance-groups/getting-info-about-migs.
const createdByKey = "created-by"

func (b blueprint) managed() bool { return b.ManagedGroup != "" && !b.Abandoned }

func memberCannotBeProtected() error {
	return invalidUsage("An instance in a managed instance group cannot be protected against deletion.")
}

// recreate brings back, under the same name, a member that was deleted behind its
// group's back: tektoncd/plumbing#28.
func (c *cloud) recreate(ended *instance) {
	b := ended.blueprint
	b.Age, b.HiddenFor, b.Disks = 0, 0, nil
	for n, a := range ended.blueprint.Disks {
		if n == 0 || a.ID == "" && a.After == 0 {
			a.ID, a.After = "", 0
			b.Disks = append(b.Disks, a)
		}
	}
	c.kernel.After(c.kernel.Draw(c.Latencies.Replace, "replace", ended.id), func() {
		plan, err := c.planLaunch(b)
		if err != nil {
			c.recreate(ended) // A group tries for as long as something is in the way.
			return
		}
		i := c.launch(plan)
		c.boot(i, c.begin(exchange{operationType: "insert"}, &i.record), c.draw(c.Latencies.CreateVM, "launch", &i.record), nil)
	})
}

// listReferrers names an instance's groups, and does not tell managed from unmanaged.
func (c *cloud) listReferrers(r *request) handler {
	cut := c.parsePaging(r)
	type referenceJSON struct {
		Kind     string `json:"kind"`
		Type     string `json:"referenceType"`
		Referrer string `json:"referrer"`
		Target   string `json:"target"`
	}
	if r.at.name == "-" {
		r.unmodelled("the referrers of all instances")
	}
	return func(x exchange) (any, error) {
		i, err := find[*instance](c, x.at)
		if err != nil {
			return nil, err
		}
		groups := slices.Clone(i.blueprint.UnmanagedGroups)
		if i.blueprint.managed() {
			groups = append(groups, i.blueprint.ManagedGroup)
		}
		slices.Sort(groups)
		return cut(x, "compute#instanceListReferrers", groups, func(group string) (any, bool) {
			return referenceJSON{"compute#reference", "MEMBER_OF", linkBase + i.scopePath() + "/instanceGroups/" + group, i.link()}, true
		})
	}
}
