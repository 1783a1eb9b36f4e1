package openstacksim

import (
	"cmp"
	"errors"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// Evict stops or deletes a server whatever its lock, as an operator can. Like the other
// events from outside it is complete on return, cascades included.
func (s *Sim) Evict(serverID string, how cloudsim.Eviction) error {
	return s.stage.Change("evicting "+serverID, func(c *cloud) error {
		vm, err := c.servers.find(c, serverID)
		switch {
		case err != nil:
			return err
		case how == cloudsim.EvictDelete:
			c.finishDelete(vm, ending{by: cloudsim.ByCloud})
			return nil
		case how != cloudsim.EvictStop:
			return errors.New("there is no eviction " + string(how))
		}
		if err := cmp.Or(vm.refuseUnless("stop", active), vm.refuseBusy("stop")); err != nil {
			return err
		}
		c.setServer(vm, shutoff, "")
		return nil
	})
}

// AttachVolume attaches a volume now, as a CSI driver does, and returns it.
func (s *Sim) AttachVolume(serverID string, spec VolumeAttachment) (cloudsim.Resource, error) {
	return s.stage.Add("attaching a volume to "+serverID, spec.New.Age, func(c *cloud) (resource, error) {
		vm, err := c.servers.find(c, serverID)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(c.refuseVolumeChange(vm, "attach_volume"), c.checkAttachment(spec)); err != nil {
			return nil, err
		}
		v, _ := c.volumes.find(c, spec.ID)
		if spec.ID == "" {
			v = c.newVolume(spec.New, vm.id)
		}
		if err := c.refuseAttach(vm, v); err != nil {
			return nil, err
		}
		m := c.addMapping(vm, v, spec.DeleteOnTermination)
		c.connect(m.attachment, m.device, c.kernel.Now())
		return v, nil
	})
}

// AttachPort gives a server a port now, and returns it.
func (s *Sim) AttachPort(serverID string, spec PortAttachment) (cloudsim.Resource, error) {
	return s.stage.Add("attaching a port to "+serverID, spec.New.Age, func(c *cloud) (resource, error) {
		vm, err := c.servers.find(c, serverID)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(vm.refuseUnless("attach_interface", active, shutoff), vm.refuseBusy("attach_interface")); err != nil {
			return nil, err
		}
		var p *port
		if spec.ID == "" {
			p = c.newPort(spec.New, vm.id)
		} else if p, err = c.freePort(spec.ID); err != nil {
			return nil, err
		}
		c.bind(p, vm, !spec.ByNova)
		return p, nil
	})
}

// AssociateFloatingIP gives a floating IP to a port, taking it from whoever has it.
func (s *Sim) AssociateFloatingIP(floatingIPID, portID string) error {
	return s.stage.Change("associating "+floatingIPID, func(c *cloud) error {
		f, err := c.floatingIPs.find(c, floatingIPID)
		if err != nil {
			return err
		}
		p, err := c.portFor(f, portID)
		if err == nil {
			c.associate(f, p)
		}
		return err
	})
}

// Detach frees a floating IP of its port, or a port or a volume of its servers. It takes a UUID only.
func (s *Sim) Detach(id string) error {
	return s.stage.Change("detaching "+id, func(c *cloud) error {
		if f, exists := c.floatingIPs.Get(id); exists {
			c.associate(f, nil)
			return nil
		}
		if p, exists := c.ports.Get(id); exists {
			if !p.preserved {
				return errors.New("no server was given that port")
			}
			c.unbind(p)
			return nil
		}
		if v, exists := c.volumes.Get(id); exists {
			return c.detachAll(v)
		}
		return errors.New("no floating IP, port or volume has that UUID")
	})
}

func (c *cloud) detachAll(v *volume) error {
	for _, a := range v.attachments {
		if m := c.mappingOf(a); m != nil {
			vm, _ := c.servers.Get(a.serverID)
			if err := cmp.Or(m.refuseDetach(), c.refuseVolumeChange(vm, "detach_volume")); err != nil {
				return err
			}
		}
	}
	for _, a := range slices.Clone(v.attachments) {
		if m := c.mappingOf(a); m != nil {
			vm, _ := c.servers.Get(a.serverID)
			c.dropMapping(vm, m)
		}
		c.release(a)
	}
	return nil
}
