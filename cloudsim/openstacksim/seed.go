package openstacksim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// AddServer puts a server in the cloud, with its ports and volumes. Like all seeding
// it takes no time, and an error leaves nothing behind.
func (s *Sim) AddServer(spec Server) (cloudsim.Resource, error) {
	return s.stage.Add("server "+spec.Name, spec.Age, func(c *cloud) (resource, error) {
		if spec.Unscheduled {
			spec.Status = cmp.Or(spec.Status, serverError)
		}
		spec.Status = cmp.Or(spec.Status, active)
		if err := c.checkServer(spec); err != nil {
			return nil, err
		}
		vm := c.newServer(spec)
		vm.fromImage = true
		c.seedPorts(vm, spec)
		c.seedVolumes(vm, spec)
		c.bringTo(vm, spec)
		return vm, nil
	})
}

func (c *cloud) checkServer(spec Server) error {
	switch {
	case spec.Name == "":
		return errors.New("it has no name")
	case !slices.Contains([]string{active, shutoff, serverError, building, softDeleted}, spec.Status), spec.Unscheduled && spec.Status != serverError:
		return fmt.Errorf("the status %q cannot be seeded", spec.Status)
	case spec.Status == softDeleted && c.SoftDelete == 0:
		return errors.New("SOFT_DELETED needs Config.SoftDelete")
	}
	problems := []error{checkServerMetadata(spec.Metadata)}
	for _, a := range spec.Ports {
		if a.ID != "" {
			_, err := c.freePort(a.ID)
			problems = append(problems, err)
		}
	}
	for _, a := range spec.Volumes {
		problems = append(problems, c.checkAttachment(a))
	}
	return errors.Join(problems...)
}

func (c *cloud) freePort(id string) (*port, error) {
	p, err := c.ports.find(c, id)
	if err == nil && (p.deviceID != "" || p.subportOf != nil) {
		err = fmt.Errorf("port %s is in use", id)
	}
	return p, err
}

func (c *cloud) checkAttachment(a VolumeAttachment) error {
	if a.ID == "" {
		if a.New.Status != "" || a.New.ReservedFor != "" || a.New.AttachedTo != "" {
			return errors.New("a volume that is made with its attachment has no status or attachment of its own")
		}
		return c.checkVolume(a.New)
	}
	v, err := c.volumes.find(c, a.ID)
	if err != nil {
		return err
	}
	return v.refuseReserve("")
}

// partAge is the age of a part that is seeded with its server.
func partAge(given time.Duration, spec Server, byNova bool) time.Duration {
	if byNova {
		return cmp.Or(given, max(spec.Age-5*time.Second, 0))
	}
	return cmp.Or(given, spec.Age+time.Minute)
}

func (c *cloud) seedPorts(vm *server, spec Server) {
	for _, a := range spec.Ports {
		if a.ByNova && spec.Unscheduled {
			continue
		}
		p, _ := c.ports.find(c, a.ID)
		if a.ID == "" {
			a.New.Age, a.New.Project = partAge(a.New.Age, spec, a.ByNova), cmp.Or(a.New.Project, spec.Project)
			p = c.newPort(a.New, vm.id)
		}
		if !spec.Unscheduled {
			c.bind(p, vm, !a.ByNova)
		}
	}
}

func (c *cloud) seedVolumes(vm *server, spec Server) {
	for i, a := range spec.Volumes {
		if a.ByNova && spec.Unscheduled {
			continue
		}
		v, _ := c.volumes.find(c, a.ID)
		if a.ID == "" {
			a.New.Age, a.New.Project = partAge(a.New.Age, spec, a.ByNova), cmp.Or(a.New.Project, spec.Project)
			v = c.newVolume(a.New, vm.id)
			v.byNova = a.ByNova
		}
		if i == 0 && v.bootable {
			vm.fromImage = false
		}
		if m := c.addMapping(vm, v, a.DeleteOnTermination); !spec.Unscheduled {
			c.connect(m.attachment, m.device, later(v.created, vm.created.Add(min(spec.Age, 10*time.Second))))
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (c *cloud) bringTo(vm *server, spec Server) {
	remaining := func(usual cloudsim.Span) time.Duration {
		return cmp.Or(spec.Remaining, c.kernel.Draw(usual, "remaining", vm.id))
	}
	vm.status, vm.task, vm.placed = spec.Status, "", !spec.Unscheduled
	if spec.Status != building && !spec.Unscheduled {
		vm.launched = vm.created.Add(min(spec.Age, 20*time.Second))
		vm.updated = vm.launched
	}
	switch {
	case spec.Unscheduled:
		vm.fault = "No valid host was found. There are not enough hosts available."
	case spec.Status == serverError:
		vm.fault = "The hypervisor reported an error."
	case spec.Status == building:
		vm.task = taskSpawning
		c.then(&vm.record, remaining(c.Latencies.CreateVM), func() { c.launch(vm) })
	case spec.Status == softDeleted:
		c.awaitReclaim(vm, cmp.Or(spec.Remaining, c.SoftDelete), cloudsim.ByCloud)
	}
	if spec.Deleting {
		c.startDelete(vm, ending{takes: remaining(c.Latencies.DeleteVM), by: cloudsim.ByCloud})
	}
}

// AddPort puts a port in the cloud.
func (s *Sim) AddPort(spec Port) (cloudsim.Resource, error) {
	return s.stage.Add("port "+spec.Name, spec.Age, func(c *cloud) (resource, error) { return c.newPort(spec, ""), nil })
}

// AddTrunk puts a trunk in the cloud.
func (s *Sim) AddTrunk(spec Trunk) (cloudsim.Resource, error) {
	return s.stage.Add("trunk "+spec.Name, spec.Age, func(c *cloud) (resource, error) {
		if c.NoTrunks {
			return nil, errors.New("the cloud has no trunks")
		}
		var subports []subportJSON
		for i, id := range spec.Subports {
			subports = append(subports, subportJSON{id, "vlan", 100 + i})
		}
		return c.newTrunk(spec, subports)
	})
}

// AddFloatingIP puts a floating IP in the cloud.
func (s *Sim) AddFloatingIP(spec FloatingIP) (cloudsim.Resource, error) {
	return s.stage.Add("floating IP "+spec.Address, spec.Age, func(c *cloud) (resource, error) { return c.newFloatingIP(spec) })
}

// AddVolume puts a volume in the cloud that no server has.
func (s *Sim) AddVolume(spec Volume) (cloudsim.Resource, error) {
	return s.stage.Add("volume "+spec.Name, spec.Age, func(c *cloud) (resource, error) {
		if err := c.checkVolume(spec); err != nil {
			return nil, err
		}
		v := c.newVolume(spec, "")
		switch {
		case spec.ReservedFor != "":
			c.reserve(v, spec.ReservedFor)
		case spec.AttachedTo != "":
			c.connect(c.reserve(v, spec.AttachedTo), "/dev/sda", v.created)
		case spec.Status == creating:
			c.provision(v, c.kernel.Draw(c.Latencies.CreateDisk, "remaining", v.id), false)
		case spec.Status == deleting:
			c.startVolumeDelete(v, c.kernel.Draw(c.Latencies.DeleteDisk, "remaining", v.id), false, cloudsim.ByCloud)
		case spec.Status == errorDeleting:
			c.failVolumeDelete(v)
		}
		v.updated = v.created
		return v, nil
	})
}

func (c *cloud) checkVolume(spec Volume) error {
	switch {
	case c.NoCinder:
		return errors.New("the cloud has no volumes")
	case !slices.Contains([]string{"", available, creating, deleting, volumeError, errorDeleting}, spec.Status):
		return fmt.Errorf("the status %q cannot be seeded", spec.Status)
	case spec.ReservedFor != "" && spec.AttachedTo != "", spec.Status != "" && spec.ReservedFor+spec.AttachedTo != "":
		return errors.New("it can have only one of Status, ReservedFor and AttachedTo")
	}
	return checkVolumeMetadata(spec.Metadata)
}
