package openstacksim

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// unschedulable is the flavor that no host can take, here and in scripts/openstack.
const unschedulable = "unschedulable"

type createServerJSON struct {
	Name     string            `json:"name"`
	Flavor   string            `json:"flavorRef"`
	Image    string            `json:"imageRef"`
	Metadata map[string]string `json:"metadata"`
	Tags     []string          `json:"tags"`
	// Networks is a list, or "none".
	Networks json.RawMessage `json:"networks"`
	Devices  []deviceJSON    `json:"block_device_mapping_v2"`

	KeyName        dropped `json:"key_name"`
	UserData       dropped `json:"user_data"`
	SecurityGroups dropped `json:"security_groups"`
	Zone           dropped `json:"availability_zone"`
	ConfigDrive    dropped `json:"config_drive"`
}

type networkJSON struct {
	Network string `json:"uuid"`
	Port    string `json:"port"`
}

type deviceJSON struct {
	UUID        string  `json:"uuid"`
	Source      string  `json:"source_type"`
	Destination string  `json:"destination_type"`
	Size        int     `json:"volume_size"`
	Cascade     bool    `json:"delete_on_termination"`
	BootIndex   dropped `json:"boot_index"`
	VolumeType  dropped `json:"volume_type"`
}

// build is what a new server still has to get. A nil port or volume is one for Nova to make.
type build struct {
	ports   []*port
	volumes []*volume
	devices []deviceJSON
}

func (c *cloud) createServer(r *request) handler {
	spec := body[createServerJSON](r, "server")
	r.call.Targets, r.async = []string{spec.Name}, true
	networks := []networkJSON{{Network: Network}}
	if string(spec.Networks) == `"none"` {
		networks = nil
	} else if spec.Networks != nil {
		if networks = nil; json.Unmarshal(spec.Networks, &networks) != nil {
			r.unmodelled("the networks %s", spec.Networks)
		}
	}
	return func(x kernel.Exchange) (json.RawMessage, error) {
		switch {
		case spec.Name == "" || spec.Flavor == "" || spec.Image != Image && (spec.Image != "" || len(spec.Devices) == 0):
			return nil, badRequest("Invalid input: the name, the flavor or the image.")
		case spec.Tags != nil && r.version < 52, spec.Networks == nil && r.version >= 37, networks == nil && r.version < 37:
			return nil, badRequest("Invalid input for field/attribute server: the tags or the networks do not fit the microversion.")
		}
		var b build
		if err := cmp.Or(checkServerMetadata(spec.Metadata), c.planPorts(&b, networks), c.planVolumes(&b, spec.Devices)); err != nil {
			return nil, err
		}
		s := c.newServer(Server{Name: spec.Name, Metadata: spec.Metadata, Tags: spec.Tags})
		s.fromImage = spec.Image != ""
		for i, v := range b.volumes {
			if v != nil {
				c.addMapping(s, v, b.devices[i].Cascade).device = s.deviceAt(i)
			}
		}
		c.startBuild(s, b, x.Takes(c.Latencies.CreateVM), x.FailOperation != nil || spec.Flavor == unschedulable)
		return wrap("server", map[string]string{"id": s.id}), nil
	}
}

func (c *cloud) newServer(spec Server) *server {
	s := &server{locked: spec.Locked, record: c.newRecord(record{
		kind: cloudsim.VM, project: spec.Project, name: spec.Name, metadata: spec.Metadata, tags: spec.Tags, status: building, task: taskScheduling,
	}, "", spec.Age)}
	c.servers.put(s)
	return s
}

func (c *cloud) planPorts(b *build, networks []networkJSON) error {
	for _, n := range networks {
		p, exists := c.ports.Get(n.Port)
		switch {
		case n.Port == "" && n.Network != Network:
			return badRequest("Network %s could not be found.", n.Network)
		case n.Port == "":
		case !exists || !c.sees(&p.record):
			return badRequest("Port id %s could not be found.", n.Port)
		case p.deviceID != "":
			return conflict("", "Port %s is still in use.", p.id)
		}
		b.ports = append(b.ports, p)
	}
	return nil
}

func (c *cloud) planVolumes(b *build, devices []deviceJSON) error {
	for _, d := range devices {
		var v *volume
		switch {
		case d.Destination == "local":
			continue
		case c.NoCinder:
			return badRequest("Block Device Mapping is Invalid: there is no volume service.")
		case d.Source == "volume":
			var err error
			if v, err = c.volumes.find(c, d.UUID); err != nil {
				return badRequest("%v", err)
			}
			if err := v.refuseReserve(""); err != nil {
				return err
			}
		case d.Source != "image" && d.Source != "blank":
			return errors.New("a block device from a " + d.Source)
		}
		b.volumes, b.devices = append(b.volumes, v), append(b.devices, d)
	}
	return nil
}

// startBuild leaves a server that finds no host in ERROR, with its ports unbound and its volumes reserved.
func (c *cloud) startBuild(s *server, b build, takes time.Duration, noHost bool) {
	fail := func(fault string) {
		s.fault = fault
		c.setServer(s, serverError, "")
	}
	c.then(&s.record, takes/3, func() {
		switch {
		case noHost:
			fail("No valid host was found. There are not enough hosts available.")
			return
		case slices.ContainsFunc(b.ports, func(p *port) bool { return p != nil && (p.gone || p.deviceID != "") }),
			slices.ContainsFunc(s.mappings, func(m *mapping) bool { return c.attachments[m.attachment.id] == nil }):
			fail("Build of instance " + s.id + " aborted: a port or a volume is no longer to be had.")
			return
		}
		c.equip(s, b)
		delay, fails := s.askedFault("create")
		c.then(&s.record, takes-takes/3+delay, func() {
			if !fails {
				c.launch(s)
				return
			}
			c.releasePorts(s)
			for _, m := range s.mappings { // The server goes on naming them, and they still cascade.
				c.release(m.attachment)
			}
			fail("Exceeded maximum number of retries. Exhausted all hosts available for retrying build failures for instance " + s.id + ".")
		})
	})
}

func (c *cloud) equip(s *server, b build) {
	s.placed = true
	c.setServer(s, building, taskSpawning)
	for _, p := range b.ports {
		if p == nil {
			c.bind(c.newPort(Port{}, s.id), s, false)
		} else {
			c.bind(p, s, true)
		}
	}
	for i, d := range b.devices {
		if b.volumes[i] == nil {
			v := c.newVolume(Volume{SizeGB: d.Size, Bootable: d.Source == "image"}, s.id+strconv.Itoa(i))
			v.byNova = true
			c.addMapping(s, v, d.Cascade).device = s.deviceAt(i)
		}
	}
	for _, m := range s.mappings {
		c.connect(m.attachment, m.device, c.kernel.Now())
	}
}

func (c *cloud) launch(s *server) {
	s.launched = c.kernel.Now()
	c.setServer(s, active, "")
}
