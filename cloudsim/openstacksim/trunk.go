package openstacksim

import (
	"encoding/json"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

type trunk struct {
	record
	parent   *port
	subports []subportJSON
	disabled bool
}

type subportJSON struct {
	PortID           string `json:"port_id"`
	SegmentationType string `json:"segmentation_type"`
	SegmentationID   int    `json:"segmentation_id"`
}

func trunkFilters() []string { return []string{"port_id", "name", "description"} }

func (t *trunk) attributes() map[string]string { return map[string]string{"port_id": t.parent.id} }

func (t *trunk) holders(*cloud) []cloudsim.Holder { return []cloudsim.Holder{{UID: t.parent.id}} }

func (t *trunk) json(*cloud) json.RawMessage {
	return encode(struct {
		neutronJSON
		Name     string        `json:"name"`
		Up       bool          `json:"admin_state_up"`
		PortID   string        `json:"port_id"`
		Subports []subportJSON `json:"sub_ports"`
	}{t.neutronJSON(), t.name, !t.disabled, t.parent.id, t.subports})
}

func (t *trunk) refuseDelete(c *cloud) error {
	switch {
	case t.disabled:
		return conflict("TrunkDisabled", "Trunk %s is currently disabled.", t.id)
	case t.parent.bound() && !c.Switches.BoundTrunksCanGo:
		return conflict("TrunkInUse", "Trunk %s is currently in use.", t.id)
	}
	return nil
}

// end leaves the subports, with nothing to say whose they were.
func (t *trunk) end(c *cloud, by cloudsim.Agent) {
	c.trunks.remove(c, t, by, false)
	t.parent.parentOf = nil
	for _, sub := range t.subports {
		if p, exists := c.ports.Get(sub.PortID); exists {
			if p.subportOf = nil; p.deviceID == t.id {
				c.setDevice(p, "", "")
			}
		}
	}
}

func (c *cloud) newTrunk(spec Trunk, subports []subportJSON) (*trunk, error) {
	parent, err := c.ports.find(c, spec.Port)
	if err != nil {
		return nil, err
	}
	switch {
	case parent.subportOf != nil:
		return nil, subportInUse(parent)
	// A test may seed a trunk under a server that exists already.
	case parent.parentOf != nil, parent.bound() && !c.Switches.BoundTrunksCanGo && !c.kernel.Staging():
		return nil, parentInUse(parent)
	}
	var children []*port
	for _, sub := range subports {
		p, err := c.ports.find(c, sub.PortID)
		switch {
		case err != nil:
			return nil, err
		case p.parentOf != nil || p == parent:
			return nil, parentInUse(p)
		case p.subportOf != nil || slices.Contains(children, p):
			return nil, subportInUse(p)
		case p.deviceID != "":
			return nil, conflict("PortInUse", "Unable to complete operation on port %s. Port already has an attached device %s.", p.id, p.deviceID)
		}
		children = append(children, p)
	}
	t := &trunk{parent: parent, subports: append([]subportJSON{}, subports...), disabled: spec.Disabled, record: c.newRecord(record{
		kind: KindTrunk, project: parent.project, name: spec.Name, description: spec.Description, tags: spec.Tags, status: down,
	}, parent.id, spec.Age)}
	parent.parentOf = t
	for i, p := range children {
		if t.subports[i].PortID, p.subportOf = p.id, t; c.Switches.SubportsNameTheirTrunk {
			c.setDevice(p, t.id, "trunk:subport")
		}
	}
	c.trunks.put(t)
	return t, nil
}

func subportInUse(p *port) error {
	return conflict("TrunkPortInUse", "Port %s is in use by another trunk.", p.id)
}

func parentInUse(p *port) error {
	return conflict("ParentPortInUse", "Port %s is currently in use and is not eligible for use as a parent port.", p.id)
}

func (c *cloud) createTrunk(r *request) handler {
	spec := body[struct {
		Name        string        `json:"name"`
		Description string        `json:"description"`
		PortID      string        `json:"port_id"`
		Up          *bool         `json:"admin_state_up"`
		Subports    []subportJSON `json:"sub_ports"`
	}](r, "trunk")
	r.call.Targets = []string{spec.Name}
	return func(kernel.Exchange) (json.RawMessage, error) {
		t, err := c.newTrunk(Trunk{Name: spec.Name, Description: spec.Description, Port: spec.PortID, Disabled: spec.Up != nil && !*spec.Up}, spec.Subports)
		if err != nil {
			return nil, err
		}
		return wrap("trunk", t.json(c)), nil
	}
}

func (c *cloud) updateTrunk(r *request) handler {
	change := body[struct {
		Up *bool `json:"admin_state_up"`
	}](r, "trunk")
	return func(x kernel.Exchange) (json.RawMessage, error) {
		t, err := c.trunks.find(c, r.id)
		if err == nil {
			err = checkRevision(r, &t.record)
		}
		if err != nil {
			return nil, err
		}
		if change.Up != nil && t.disabled == *change.Up && !x.NoEffect {
			t.disabled = !*change.Up
			c.touch(&t.record)
		}
		return wrap("trunk", t.json(c)), nil
	}
}
