package azuresim

import (
	"github.com/machinegraph/machinegraph/cloudsim"
)

// Evict deletes or deallocates a VM at once, as Azure does to a spot VM with the
// eviction policy Delete or Deallocate. See [Switches.EvictionDeletesOwnDisks].
func (s *Sim) Evict(vmNameOrID string, how cloudsim.Eviction) error {
	return s.change("evicting "+vmNameOrID, func(c *cloud) *problem {
		v, p := c.findVM(vmNameOrID)
		switch {
		case p != nil:
			return p
		case how == cloudsim.EvictStop: // spot-vms.md
			v.deallocated = true
			v.touch()
		case how != cloudsim.EvictDelete:
			return invalid("evictionPolicy", "There is no eviction '%s'.", how)
		default:
			c.removeVM(v, ending{by: cloudsim.ByCloud, evicted: true})
		}
		return nil
	})
}

// DiskAttachment gives a VM a data disk that exists.
type DiskAttachment struct {
	// ID is the disk's name or ID.
	ID  string
	LUN int
	// Cascade sets deleteOption to Delete.
	Cascade bool
}

// AttachDisk attaches a disk to a VM at once, as a CSI driver does long after
// the VM was made, and returns the disk. The VM gets a new ETag.
func (s *Sim) AttachDisk(vmNameOrID string, spec DiskAttachment) (attached cloudsim.Resource, err error) {
	err = s.change("attaching "+spec.ID+" to "+vmNameOrID, func(c *cloud) *problem {
		v, p := c.findVM(vmNameOrID)
		if p != nil {
			return p
		}
		if v.marked {
			return markedForDeletion("Update VM", v)
		}
		wanted, p := c.planAttachDetach(v, attachDetachBody{Attach: []diskToAttach{
			{DiskID: c.qualify(cloudsim.Disk, "", spec.ID), LUN: &spec.LUN, DeleteOption: optionFor(spec.Cascade)},
		}})
		if p != nil {
			return p
		}
		wanted.disks[len(wanted.disks)-1].attaching = false
		c.hold(v, wanted)
		v.touch()
		id, _ := parseReference(cloudsim.Disk, c.qualify(cloudsim.Disk, "", spec.ID))
		d, _ := lookup[*disk](c, id) // The plan has found it.
		attached = describe(d)
		return nil
	})
	return attached, err
}

func (c *cloud) findVM(nameOrID string) (*vm, *problem) {
	id, p := parseReference(cloudsim.VM, c.qualify(cloudsim.VM, "", nameOrID))
	if p != nil {
		return nil, p
	}
	v, ok := lookup[*vm](c, id)
	if !ok {
		return nil, c.notFound(id)
	}
	return v, nil
}
