package azure

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

const maxTags = 50

// clearVMCascade sends each list that it changes whole, as an entry left out
// would be detached, and only if the VM is still as it was read.
func (p *Provider) clearVMCascade(ctx context.Context, id resourceID, action cleanup.Action) error {
	response, err := p.vms.Get(ctx, id.group, id.name, nil)
	if err != nil {
		return err
	}
	current := facts.Value(response.Properties)
	if facts.Value(current.VMID) != action.Resource.UID {
		return facts.Changed("another VM has its name")
	}
	var storage armcompute.StorageProfile
	var update armcompute.VirtualMachineProperties

	detach, disks := armcompute.DiskDeleteOptionTypesDetach, facts.Value(current.StorageProfile)
	if os := disks.OSDisk; os != nil {
		if disk, _ := diskID(id, os.Name, os.ManagedDisk); saves(action, disk) {
			storage.OSDisk = &armcompute.OSDisk{DeleteOption: &detach}
			update.StorageProfile = &storage
		}
	}
	for _, entry := range disks.DataDisks {
		if disk, _ := diskID(id, facts.Value(entry).Name, facts.Value(entry).ManagedDisk); saves(action, disk) {
			entry.DeleteOption, storage.DataDisks = &detach, disks.DataDisks
			update.StorageProfile = &storage
		}
	}
	nics := facts.Value(current.NetworkProfile).NetworkInterfaces
	for _, entry := range nics {
		if saves(action, facts.Value(facts.Value(entry).ID)) {
			entry.Properties = new(facts.Value(entry.Properties))
			entry.Properties.DeleteOption = new(armcompute.DeleteOptionsDetach)
			update.NetworkProfile = &armcompute.NetworkProfile{NetworkInterfaces: nics}
		}
	}
	if update.StorageProfile == nil && update.NetworkProfile == nil {
		return facts.Changed("what was to be saved is no longer attached")
	}
	_, err = p.vms.BeginUpdate(ctx, id.group, id.name,
		armcompute.VirtualMachineUpdate{Properties: &update, Tags: withClearingTag(response.Tags)},
		&armcompute.VirtualMachinesClientBeginUpdateOptions{IfMatch: response.Etag})
	return err
}

// clearNICCascade writes the NIC back whole, since its PATCH takes only tags.
func (p *Provider) clearNICCascade(ctx context.Context, id resourceID, action cleanup.Action) error {
	response, err := p.nics.Get(ctx, id.group, id.name, nil)
	if err != nil {
		return err
	}
	nic := response.Interface
	if facts.Value(facts.Value(nic.Properties).ResourceGUID) != action.Resource.UID {
		return facts.Changed("another NIC has its name")
	}
	for _, ip := range publicIPs(nic) {
		if saves(action, facts.Value(ip.ID)) {
			ip.Properties = new(facts.Value(ip.Properties))
			ip.Properties.DeleteOption = new(armnetwork.DeleteOptionsDetach)
		}
	}
	nic.Tags = withClearingTag(nic.Tags)
	// Without the condition, this PUT would bring back a NIC that has just been deleted.
	ctx = policy.WithHTTPHeader(ctx, http.Header{"If-Match": {facts.Value(nic.Etag)}})
	_, err = p.nics.BeginCreateOrUpdate(ctx, id.group, id.name, nic, nil)
	return err
}

func saves(action cleanup.Action, id string) bool {
	return id != "" && slices.ContainsFunc(action.Held, func(r graph.Resource) bool { return strings.EqualFold(r.ID, id) })
}

func withClearingTag(tags map[string]*string) map[string]*string {
	if len(tags) >= maxTags {
		return tags
	}
	tagged := map[string]*string{tagClearing: new("v1")}
	maps.Copy(tagged, tags)
	return tagged
}
