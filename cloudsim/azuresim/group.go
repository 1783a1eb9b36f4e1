package azuresim

import (
	"net/http"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

type group struct {
	record
	shelves map[cloudsim.Kind]*shelf
}

func (c *cloud) addGroup(name string) *group {
	g := &group{
		record:  c.newRecord(c.named(ResourceGroup, name, ""), c.config.Location, nil),
		shelves: map[cloudsim.Kind]*shelf{},
	}
	g.uid = c.kernel.FreshUUID("group", g.id.key())
	for _, kind := range kinds() {
		g.shelves[kind] = newShelf()
	}
	c.groups[strings.ToLower(name)] = g
	return g
}

// group returns the group that id lies in, or nil.
func (c *cloud) group(id armID) *group {
	if !strings.EqualFold(id.subscription, c.config.Subscription) {
		return nil
	}
	return c.groups[strings.ToLower(id.group)]
}

func groupNotFound(id armID) *problem {
	return gatewayProblem(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.", id.group)
}

func groupBeingDeleted(id armID) *problem {
	return gatewayProblem(http.StatusConflict, "ResourceGroupBeingDeleted",
		"The resource group '%s' is in deprovisioning state and cannot perform this operation.", id.group)
}

func (c *cloud) getGroup(r *request) (kernel.Response, *problem) {
	if r.Method == http.MethodHead {
		return reply(http.StatusNoContent, nil), nil
	}
	type properties struct {
		ProvisioningState string `json:"provisioningState"`
	}
	g := c.group(r.id)
	return reply(http.StatusOK, struct {
		envelope
		Properties properties `json:"properties"`
	}{
		envelope{Name: g.id.group, ID: g.id.String(), Type: armType(ResourceGroup), Location: g.location},
		properties{g.state},
	}), nil
}

// AddResourceGroup adds an empty resource group.
func (s *Sim) AddResourceGroup(name string) (added cloudsim.Resource, err error) {
	err = s.change("adding resource group "+name, func(c *cloud) *problem {
		if !validName(name, 90) {
			return invalid("name", "The name of the resource group is invalid.")
		}
		if c.group(c.named(ResourceGroup, name, "")) != nil {
			return newProblem(http.StatusConflict, "Conflict", "The resource group exists already.")
		}
		g := c.addGroup(name)
		added = cloudsim.Resource{Kind: ResourceGroup, Name: name, ID: g.id.String(), UID: g.uid, State: g.state, Created: g.created}
		return nil
	})
	return added, err
}

// DeleteResourceGroup starts to delete a group, as someone else would. Until
// [Latencies.DeleteGroup] has passed its resources can be read but not changed;
// then they and the group are gone. It is an error if a lock, or a holder in
// another group, stands in the way.
func (s *Sim) DeleteResourceGroup(name string) error {
	return s.change("deleting resource group "+name, func(c *cloud) *problem {
		id := armID{subscription: c.config.Subscription, group: name}
		g := c.group(id)
		switch {
		case g == nil:
			return groupNotFound(id)
		case g.state == deleting:
			return nil
		}
		if p := c.checkGroupCanGo(g); p != nil {
			return p
		}
		g.state = deleting
		c.later(c.config.Latencies.DeleteGroup, &g.record, "group delete", func() { c.removeGroup(g) })
		return nil
	})
}

func (c *cloud) checkGroupCanGo(g *group) *problem {
	if p := c.checkLocks(g.id, cloudsim.Delete); p != nil {
		return p
	}
	inside := map[string]bool{}
	for _, kind := range kinds() {
		for _, r := range g.shelves[kind].existing() {
			inside[r.base().uid] = true
			if p := c.checkLocks(r.base().id, cloudsim.Delete); p != nil {
				return p
			}
			for _, holder := range holdingRecords(r) {
				if !holder.gone && !inside[holder.uid] {
					return newProblem(http.StatusConflict, "ResourceGroupDeletionBlocked", "%s is in use by %s.", r.base().id, holder.id)
				}
			}
		}
	}
	return nil
}

func holdingRecords(r resource) []*record {
	var records []*record
	switch r := r.(type) {
	case *disk:
		for _, v := range r.vms {
			records = append(records, &v.record)
		}
	case *nic:
		if r.vm != nil {
			records = append(records, &r.vm.record)
		}
	case *publicIP:
		if r.nic != nil {
			records = append(records, &r.nic.record)
		}
	}
	return records
}

func (c *cloud) removeGroup(g *group) {
	for _, kind := range kinds() {
		for _, r := range g.shelves[kind].existing() {
			switch r := r.(type) {
			case *vm:
				c.removeVM(r, ending{by: cloudsim.ByCloud})
			case *nic:
				c.removeNIC(r, cloudsim.ByCloud)
			default:
				c.remove(r, cloudsim.ByCloud, false)
			}
		}
	}
	delete(c.groups, strings.ToLower(g.id.group))
	delete(c.locks, g.id.key())
}
