package openstacksim

import (
	"encoding/json"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// floatingIP has its address as the record's name. Neutron gives it none.
type floatingIP struct {
	record
	port *port
}

func floatingIPFilters() []string {
	return []string{"port_id", "floating_ip_address", "description", "floating_network_id"}
}

func (f *floatingIP) attributes() map[string]string {
	attributes := map[string]string{"floating_ip_address": f.name, "floating_network_id": PublicNetwork}
	if f.port != nil {
		attributes["port_id"] = f.port.id
	}
	return attributes
}

func (f *floatingIP) holders(*cloud) []cloudsim.Holder {
	if f.port == nil {
		return nil
	}
	return []cloudsim.Holder{{UID: f.port.id}}
}

func (f *floatingIP) json(*cloud) json.RawMessage {
	type detailsJSON struct {
		Name        string `json:"name"`
		DeviceID    string `json:"device_id"`
		DeviceOwner string `json:"device_owner"`
	}
	shown := struct {
		neutronJSON
		Address   string       `json:"floating_ip_address"`
		NetworkID string       `json:"floating_network_id"`
		PortID    *string      `json:"port_id"`
		FixedIP   *string      `json:"fixed_ip_address"`
		Port      *detailsJSON `json:"port_details"`
	}{neutronJSON: f.neutronJSON(), Address: f.name, NetworkID: PublicNetwork}
	if p := f.port; p != nil {
		shown.PortID, shown.FixedIP, shown.Port = &p.id, &p.address, &detailsJSON{p.name, p.deviceID, p.deviceOwner}
	}
	return encode(shown)
}

// refuseDelete does not mind a port that has the address.
func (f *floatingIP) refuseDelete(*cloud) error { return nil }

func (f *floatingIP) end(c *cloud, by cloudsim.Agent) { c.floatingIPs.remove(c, f, by, false) }

// associate gives a floating IP to a port, or to none.
func (c *cloud) associate(f *floatingIP, p *port) {
	f.port = p
	c.touch(&f.record)
	c.floatingIPs.put(f)
}

// portFor returns the port that can take a floating IP, or nil for the empty ID.
func (c *cloud) portFor(f *floatingIP, id string) (*port, error) {
	if id == "" {
		return nil, nil
	}
	p, err := c.ports.find(c, id)
	if err != nil {
		return nil, err
	}
	if others := c.floatingIPs.with("port_id", p.id); len(others) > 0 && others[0] != f {
		return nil, conflict("FloatingIPPortAlreadyAssociated", "Cannot associate a floating IP with port %s, as its fixed IP already has one.", p.id)
	}
	return p, nil
}

func (c *cloud) newFloatingIP(spec FloatingIP) (*floatingIP, error) {
	p, err := c.portFor(nil, spec.Port)
	if err != nil {
		return nil, err
	}
	if len(c.floatingIPs.with("name", spec.Address)) > 0 {
		return nil, conflict("IpAddressAlreadyAllocated", "IP address %s already allocated.", spec.Address)
	}
	if spec.Address == "" {
		spec.Address = c.freshAddress("198.18", spec.Description+spec.Port)
	}
	c.addresses[spec.Address] = true
	f := &floatingIP{port: p, record: c.newRecord(record{
		kind: cloudsim.IP, project: spec.Project, name: spec.Address, description: spec.Description, tags: spec.Tags, status: down,
	}, "", spec.Age)}
	c.floatingIPs.put(f)
	return f, nil
}

func (c *cloud) createFloatingIP(r *request) handler {
	spec := body[struct {
		Description string `json:"description"`
		NetworkID   string `json:"floating_network_id"`
		PortID      string `json:"port_id"`
	}](r, "floatingip")
	r.call.Targets = []string{spec.Description}
	return func(kernel.Exchange) (json.RawMessage, error) {
		if spec.NetworkID != PublicNetwork {
			return nil, noNetwork(spec.NetworkID)
		}
		f, err := c.newFloatingIP(FloatingIP{Description: spec.Description, Port: spec.PortID})
		if err != nil {
			return nil, err
		}
		return wrap("floatingip", f.json(c)), nil
	}
}

func (c *cloud) updateFloatingIP(r *request) handler {
	change := body[struct {
		PortID string `json:"port_id"`
	}](r, "floatingip")
	return func(x kernel.Exchange) (json.RawMessage, error) {
		f, err := c.floatingIPs.find(c, r.id)
		if err != nil {
			return nil, err
		}
		p, err := c.portFor(f, change.PortID)
		if err == nil {
			err = checkRevision(r, &f.record)
		}
		if err != nil {
			return nil, err
		}
		if !x.NoEffect {
			c.associate(f, p)
		}
		return wrap("floatingip", f.json(c)), nil
	}
}
