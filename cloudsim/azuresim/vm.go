package azuresim

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// The ways in which a disk comes to be on a VM.
const (
	fromImage = "FromImage"
	empty     = "Empty"
	attach    = "Attach"
)

const forceDetach = "ForceDetach"

type vm struct {
	record
	attachments
	settings       vmSettings
	image          imageReference
	zones          []string
	identity, plan json.RawMessage

	provisioned   bool // a create has succeeded
	diskIDsShown  bool // a create has run to its end
	deallocated   bool
	marked        bool // for deletion
	forceDetached bool
	lastFailure   *problem

	maintenanceControl bool
}

// attachments is what a VM holds.
type attachments struct {
	disks []diskLink // the OS disk first
	nics  []nicLink
}

func (a attachments) clone() attachments {
	return attachments{disks: slices.Clone(a.disks), nics: slices.Clone(a.nics)}
}

type diskLink struct {
	id armID
	// disk is nil while an implicit disk has not been made, and for an ephemeral one.
	disk         *disk
	isOS         bool
	osType       string
	lun          int
	createOption string
	caching      string
	storageType  string
	sizeGB       int
	option       deleteOption
	ephemeral    bool

	attaching bool
	detach    detachState
}

type detachState struct {
	pending bool
	forced  bool
	stuck   bool // only force ends it
}

type nicLink struct {
	nic     *nic
	primary *bool
	option  deleteOption // empty if it was never set
}

func (l nicLink) isPrimary() bool { return l.primary != nil && *l.primary }

// diskLink returns the link to d, or nil.
func (a attachments) diskLink(d *disk) *diskLink {
	if i := slices.IndexFunc(a.disks, func(l diskLink) bool { return l.disk == d }); i >= 0 {
		return &a.disks[i]
	}
	return nil
}

// nicLink returns the link to n, or nil.
func (a attachments) nicLink(n *nic) *nicLink {
	if i := slices.IndexFunc(a.nics, func(l nicLink) bool { return l.nic == n }); i >= 0 {
		return &a.nics[i]
	}
	return nil
}

// defaultOption is Detach, but Delete in a Flexible scale set: delete.md.
func (v *vm) defaultOption() deleteOption { return optionFor(v.settings.ScaleSet != nil) }

func (v *vm) holders() []cloudsim.Holder { return nil }

func (v *vm) body(c *cloud) any { return c.vmBody(v) }

func (c *cloud) vmBody(v *vm) vmBody {
	body := vmBody{
		envelope: c.envelope(&v.record),
		Zones:    v.zones,
		Identity: v.identity,
		Plan:     v.plan,
		Properties: vmProperties{
			vmSettings:        v.settings,
			ProvisioningState: v.state,
			VMID:              v.uid,
			StorageProfile:    c.storageProfile(v),
			TimeCreated:       timestamp(v.created),
		},
	}
	if v.settings.ScaleSet != nil {
		body.ManagedBy = v.settings.ScaleSet.ID
	}
	if os := v.settings.OSProfile; os != nil {
		body.Properties.OSProfile = &osProfile{ComputerName: os.ComputerName, AdminUsername: os.AdminUsername}
	}
	network := &body.Properties.NetworkProfile
	for _, l := range v.nics {
		network.NetworkInterfaces = append(network.NetworkInterfaces, nicEntry{
			ID:         c.spell(&v.record, l.nic.id),
			Properties: nicEntryProperties{Primary: l.primary, DeleteOption: l.option},
		})
	}
	return body
}

func (c *cloud) storageProfile(v *vm) storageProfile {
	profile := storageProfile{ImageReference: v.image, DataDisks: []diskEntry{}}
	for _, l := range v.disks {
		entry := l.entry()
		// In the recordings a Creating VM names its OS disk but gives no ID.
		if v.diskIDsShown || l.createOption == attach {
			entry.ManagedDisk.ID = c.spell(&v.record, l.id)
		}
		if l.isOS {
			profile.OSDisk = &entry
		} else {
			profile.DataDisks = append(profile.DataDisks, entry)
		}
	}
	return profile
}

func (l diskLink) entry() diskEntry {
	entry := diskEntry{
		Name:         l.id.name,
		CreateOption: l.createOption,
		Caching:      l.caching,
		ManagedDisk:  managedDisk{StorageAccountType: l.storageType},
		DeleteOption: l.option,
		DiskSizeGB:   l.sizeGB,
	}
	if l.isOS {
		entry.OSType = cmp.Or(l.osType, "Linux")
	} else {
		entry.LUN, entry.ToBeDetached = &l.lun, &l.detach.pending
	}
	if l.ephemeral {
		entry.DiffDiskSettings = &diffDiskSettings{Option: "Local", Placement: "CacheDisk"}
	}
	if l.detach.forced {
		entry.DetachOption = forceDetach
	}
	return entry
}
