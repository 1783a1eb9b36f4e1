package azure

import (
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

func vmRecord(id resourceID, read document[armcompute.VirtualMachine]) record {
	vm := read.model
	properties := facts.Value(vm.Properties)
	r := newRecord(id, vm.Name, vm.Tags, facts.Value(properties.ProvisioningState))
	r.UID, r.Created, r.location = facts.Value(properties.VMID), facts.Value(properties.TimeCreated), facts.Value(vm.Location)
	r.GraceSeconds = int64(gracePeriod(properties.ScheduledEventsProfile) / time.Second)

	// A Flexible scale set manages its members only in name: they go by the ordinary call.
	if !strings.Contains(strings.ToLower(read.managedBy), "/virtualmachinescalesets/") {
		r.Evidence.ManagedBy = read.managedBy
	}
	r.inScaleSet = properties.VirtualMachineScaleSet != nil
	for _, nic := range facts.Value(properties.NetworkProfile).NetworkInterfaces {
		if nic != nil {
			r.link(facts.Value(nic.ID), graph.NIC, link{cascade: cascades(facts.Value(nic.Properties).DeleteOption)})
		}
	}
	storage := facts.Value(properties.StorageProfile)
	r.osType = string(facts.Value(facts.Value(storage.OSDisk).OSType))
	// An ephemeral OS disk has a name, but is no resource.
	if os := storage.OSDisk; os != nil && os.DiffDiskSettings == nil {
		r.linkDisk(os.Name, os.ManagedDisk, os.Vhd, link{cascade: cascades(os.DeleteOption), implicit: implicit(os.CreateOption)})
	}
	for _, disk := range storage.DataDisks {
		if disk == nil {
			continue
		}
		r.linkDisk(disk.Name, disk.ManagedDisk, disk.Vhd, link{cascade: cascades(disk.DeleteOption), implicit: implicit(disk.CreateOption), lun: disk.Lun})
		// The unfinished update is that detach, which can hang for good.
		r.Updating = r.Updating && !facts.Value(disk.ToBeDetached)
	}
	return r
}

// neverCameUp tells a create that failed from a later operation that did. A VM
// whose guest was not provisioned has power, and is no more use. Other codes
// show nothing: a start fails for lack of capacity just as a create does.
func neverCameUp(view armcompute.VirtualMachineInstanceView) bool {
	powered := false
	for _, status := range view.Statuses {
		code := strings.ToLower(facts.Value(facts.Value(status).Code))
		if strings.HasPrefix(code, "provisioningstate/failed/") && strings.Contains(code, "osprovisioning") {
			return true
		}
		powered = powered || strings.HasPrefix(code, "powerstate/") && code != "powerstate/starting"
	}
	return len(view.Statuses) > 0 && !powered
}

func implicit(option *armcompute.DiskCreateOptionTypes) bool {
	return option != nil && !strings.EqualFold(string(*option), string(armcompute.DiskCreateOptionTypesAttach))
}

func (r *record) linkDisk(name *string, managed *armcompute.ManagedDiskParameters, vhd *armcompute.VirtualHardDisk, l link) {
	switch id, ok := diskID(r.id, name, managed); {
	case vhd != nil:
		r.notes = append(r.notes, "the unmanaged disk "+facts.Value(name)+" is a blob in a storage account, and is not looked at")
	case ok:
		l.byNameOnly = facts.Value(managed).ID == nil
		r.link(id, graph.Disk, l)
	}
}

// diskID falls back on the name, which is all that a VM in Creating gives.
func diskID(vm resourceID, name *string, managed *armcompute.ManagedDiskParameters) (string, bool) {
	if id := facts.Value(managed).ID; id != nil {
		return *id, true
	}
	vm.kind, vm.name = graph.Disk, facts.Value(name)
	return vm.String(), vm.name != ""
}

// gracePeriod is how long the terminate notification may hold a delete up.
func gracePeriod(events *armcompute.ScheduledEventsProfile) time.Duration {
	notification := facts.Value(facts.Value(events).TerminateNotificationProfile)
	if !facts.Value(notification.Enable) {
		return 0
	}
	if notification.NotBeforeTimeout == nil {
		return 5 * time.Minute
	}
	grace, err := time.ParseDuration(strings.TrimPrefix(strings.ToLower(*notification.NotBeforeTimeout), "pt"))
	if err != nil {
		return 15 * time.Minute // The longest that Azure allows, so as not to force too soon.
	}
	return grace
}

func diskRecord(id resourceID, disk armcompute.Disk) record {
	properties := facts.Value(disk.Properties)
	r := newRecord(id, disk.Name, disk.Tags, facts.Value(properties.ProvisioningState))
	r.UID, r.Created = facts.Value(properties.UniqueID), facts.Value(properties.TimeCreated)
	r.SizeGiB = int64(facts.Value(properties.DiskSizeGB))
	r.Evidence.CopyOf = copyOf(facts.Value(properties.CreationData))
	r.addHolder(disk.ManagedBy)
	for _, holder := range disk.ManagedByExtended {
		r.addHolder(holder)
	}
	for _, share := range properties.ShareInfo {
		r.addHolder(facts.Value(share).VMURI)
	}
	switch facts.Value(properties.DiskState) {
	case armcompute.DiskStateActiveSAS, armcompute.DiskStateActiveSASFrozen, armcompute.DiskStateActiveUpload:
		r.Obstacle = "somebody is exporting or uploading it; when they have finished, revoke its SAS"
	}
	return r
}
