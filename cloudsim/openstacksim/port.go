package openstacksim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

type port struct {
	record
	address, mac          string
	deviceID, deviceOwner string
	// preserved is set if Nova was given the port, and so only unbinds it.
	preserved bool
	// parentOf and subportOf are its trunk, if any.
	parentOf, subportOf *trunk
}

func portFilters() []string {
	return []string{"device_id", "name", "description", "device_owner", "network_id"}
}

func (p *port) attributes() map[string]string {
	return map[string]string{"device_id": p.deviceID, "device_owner": p.deviceOwner, "network_id": Network}
}

func (p *port) holders(c *cloud) []cloudsim.Holder {
	if p.subportOf != nil {
		return []cloudsim.Holder{{UID: p.subportOf.id}}
	}
	if _, exists := c.servers.Get(p.deviceID); exists {
		return []cloudsim.Holder{{UID: p.deviceID, Cascade: !p.preserved}}
	}
	return nil
}

func (p *port) json(*cloud) json.RawMessage {
	type detailsJSON struct {
		TrunkID  string        `json:"trunk_id"`
		Subports []subportJSON `json:"sub_ports"`
	}
	shown := struct {
		neutronJSON
		Name        string              `json:"name"`
		NetworkID   string              `json:"network_id"`
		MAC         string              `json:"mac_address"`
		Up          bool                `json:"admin_state_up"`
		DeviceID    string              `json:"device_id"`
		DeviceOwner string              `json:"device_owner"`
		FixedIPs    []map[string]string `json:"fixed_ips"`
		Trunk       *detailsJSON        `json:"trunk_details,omitempty"`
	}{p.neutronJSON(), p.name, Network, p.mac, true, p.deviceID, p.deviceOwner, []map[string]string{{"subnet_id": subnet, "ip_address": p.address}}, nil}
	if p.parentOf != nil {
		shown.Trunk = &detailsJSON{p.parentOf.id, p.parentOf.subports}
	}
	return encode(shown)
}

// bound reports whether a host has the port. A device_id that somebody wrote by hand binds nothing.
func (p *port) bound() bool { return p.status == active }

// refuseDelete does not mind a server that has the port.
func (p *port) refuseDelete(*cloud) error {
	switch {
	case p.parentOf != nil:
		return conflict("PortInUseAsTrunkParent", "Port %s is currently a parent port for trunk %s.", p.id, p.parentOf.id)
	case p.subportOf != nil:
		return conflict("PortInUseAsSubPort", "Port %s is currently a subport for trunk %s.", p.id, p.subportOf.id)
	case strings.HasPrefix(p.deviceOwner, "network:router"):
		return conflict("ServicePortInUse", "Port %s cannot be deleted directly via the port API: has device owner %s.", p.id, p.deviceOwner)
	}
	return nil
}

// end leaves the port's floating IP allocated, with nothing to say whose it was.
func (p *port) end(c *cloud, by cloudsim.Agent) {
	for _, f := range c.floatingIPs.with("port_id", p.id) {
		c.associate(f, nil)
	}
	c.ports.remove(c, p, by, false)
}

func (c *cloud) newPort(spec Port, madeFor string) *port {
	p := &port{deviceID: spec.DeviceID, deviceOwner: spec.DeviceOwner, record: c.newRecord(record{
		kind: cloudsim.NIC, project: spec.Project, name: spec.Name, description: spec.Description, tags: spec.Tags, status: down, revision: 1,
	}, madeFor, spec.Age)}
	n := c.kernel.Roll("mac", p.id)
	p.address, p.mac = c.freshAddress("10.0", p.id), fmt.Sprintf("fa:16:3e:%02x:%02x:%02x", n&0xff, n>>8&0xff, n>>16&0xff)
	c.ports.put(p)
	return p
}

func (c *cloud) setDevice(p *port, id, owner string) {
	p.deviceID, p.deviceOwner = id, owner
	c.touch(&p.record)
	c.ports.put(p)
}

func (c *cloud) bind(p *port, s *server, preserved bool) {
	p.preserved, p.status = preserved, active
	c.setDevice(p, s.id, "compute:nova")
}

func (c *cloud) unbind(p *port) {
	p.preserved, p.status = false, down
	c.setDevice(p, "", "")
}

func (c *cloud) createPort(r *request) handler {
	spec := body[struct {
		Name           string  `json:"name"`
		Description    string  `json:"description"`
		NetworkID      string  `json:"network_id"`
		DeviceID       string  `json:"device_id"`
		DeviceOwner    string  `json:"device_owner"`
		FixedIPs       dropped `json:"fixed_ips"`
		SecurityGroups dropped `json:"security_groups"`
		AddressPairs   dropped `json:"allowed_address_pairs"`
	}](r, "port")
	r.call.Targets = []string{spec.Name}
	return func(kernel.Exchange) (json.RawMessage, error) {
		if spec.NetworkID != Network {
			return nil, noNetwork(spec.NetworkID)
		}
		p := c.newPort(Port{Name: spec.Name, Description: spec.Description, DeviceID: spec.DeviceID, DeviceOwner: spec.DeviceOwner}, "")
		return wrap("port", p.json(c)), nil
	}
}

func noNetwork(id string) error {
	return refuse(http.StatusNotFound, "NetworkNotFound", "Network %s could not be found.", id)
}
