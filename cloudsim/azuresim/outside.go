package azuresim

import (
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// Evict takes a VM away at once, as Azure does to a spot VM with the eviction
// policy Delete. A VM that was created with the policy Deallocate is
// deallocated instead. See [Switches.EvictionDeletesOwnDisks].
func (s *Sim) Evict(vmNameOrID string) error {
	return s.change("evicting "+vmNameOrID, func(c *cloud) *problem {
		v, p := c.findVM(vmNameOrID)
		switch {
		case p != nil:
			return p
		case strings.EqualFold(v.settings.EvictionPolicy, "Deallocate"): // spot-vms.md
			v.deallocated = true
			v.touch()
		default:
			c.removeVM(v, ending{by: cloudsim.ByCloud, evicted: true})
		}
		return nil
	})
}

// AttachDisk attaches a disk to a VM at once, as a CSI driver does long after
// the VM was made. The VM gets a new ETag.
func (s *Sim) AttachDisk(vmNameOrID, diskNameOrID string, lun int, cascade bool) error {
	return s.change("attaching "+diskNameOrID+" to "+vmNameOrID, func(c *cloud) *problem {
		v, p := c.findVM(vmNameOrID)
		if p != nil {
			return p
		}
		if v.marked {
			return markedForDeletion("Update VM", v)
		}
		wanted, p := c.planAttachDetach(v, attachDetachBody{Attach: []diskToAttach{
			{DiskID: c.qualify(cloudsim.Disk, "", diskNameOrID), LUN: &lun, DeleteOption: optionFor(cascade)},
		}})
		if p != nil {
			return p
		}
		wanted.disks[len(wanted.disks)-1].attaching = false
		c.hold(v, wanted)
		v.touch()
		return nil
	})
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
