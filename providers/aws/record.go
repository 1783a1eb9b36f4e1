package aws

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// record is one resource as a Describe call shows it.
type record struct {
	graph.Resource
	// holds lists what it has attached, and heldBy what has it attached.
	holds, heldBy []link
	// madeFor is the instance or the trunk whose ID it bears, if any.
	madeFor string

	zone        string    // of an instance
	host        string    // of an instance
	token       string    // of an instance
	spotRequest string    // of an instance
	persistent  bool      // of a spot request
	changed     time.Time // of a spot request
	trunk       bool      // of an interface
	// addressed lists the interfaces, its own or itself, that have an Elastic IP.
	addressed []string

	// Of an address:
	associated  bool
	borderGroup *string
}

// link is one end of an attachment.
type link struct {
	id      string
	slot    string
	cascade bool
	since   time.Time
}

func newRecord(kind graph.Kind, id *string, tags []types.Tag, state string, operator *types.OperatorResponse) *record {
	r := &record{Resource: graph.Resource{Ref: graph.Ref{Kind: kind, ID: facts.Value(id)}, UID: facts.Value(id), State: graph.Present, CloudState: state}}
	for _, tag := range tags {
		if r.Tags == nil {
			r.Tags = make(map[string]string, len(tags))
		}
		r.Tags[facts.Value(tag.Key)] = facts.Value(tag.Value)
	}
	r.Name = r.Tags[tagName]
	if facts.Value(facts.Value(operator).Managed) {
		r.Evidence.ManagedBy = cmp.Or(facts.Value(operator.Principal), "an AWS service")
	}
	return r
}

var transitionTime = regexp.MustCompile(`\((\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) (?:GMT|UTC)\)`)

func instanceRecord(instance types.Instance) *record {
	state := facts.Value(instance.State).Name
	r := newRecord(graph.VM, instance.InstanceId, instance.Tags, string(state), instance.Operator)
	r.zone, r.spotRequest = facts.Value(facts.Value(instance.Placement).AvailabilityZone), facts.Value(instance.SpotInstanceRequestId)
	r.host = facts.Value(facts.Value(instance.Placement).HostId)
	r.Created, r.token = facts.Value(instance.LaunchTime), facts.Value(instance.ClientToken)
	switch state {
	case types.InstanceStateNamePending:
		r.State = graph.Creating
	case types.InstanceStateNameShuttingDown:
		r.State = graph.Deleting
		if match := transitionTime.FindStringSubmatch(facts.Value(instance.StateTransitionReason)); match != nil {
			r.DeleteStarted, _ = time.Parse(time.DateTime, match[1])
		}
	case types.InstanceStateNameTerminated:
		r.State = graph.Gone
		return r // Whatever it still lists is no longer its own.
	}
	for _, device := range instance.BlockDeviceMappings {
		if ebs := device.Ebs; ebs != nil && ebs.Status != types.AttachmentStatusDetached {
			r.holds = append(r.holds, link{facts.Value(ebs.VolumeId), facts.Value(device.DeviceName), facts.Value(ebs.DeleteOnTermination), facts.Value(ebs.AttachTime)})
		}
	}
	for _, nic := range instance.NetworkInterfaces {
		attachment := facts.Value(nic.Attachment)
		l := link{facts.Value(nic.NetworkInterfaceId), interfaceSlot(attachment.DeviceIndex), facts.Value(attachment.DeleteOnTermination), facts.Value(attachment.AttachTime)}
		r.holds = append(r.holds, l)
		// The launch time moves with each start; the primary interface's does not.
		if facts.Value(attachment.DeviceIndex) == 0 && !l.since.IsZero() && l.since.Before(r.Created) {
			r.Created = l.since
		}
		if hasElasticIP(nic) {
			r.addressed = append(r.addressed, l.id)
		}
	}
	return r
}

// hasElasticIP looks at every private address, as Association is only the primary one's.
func hasElasticIP(nic types.InstanceNetworkInterface) bool {
	elastic := func(a *types.InstanceNetworkInterfaceAssociation) bool {
		return a != nil && facts.Value(a.IpOwnerId) != "amazon"
	}
	return elastic(nic.Association) || slices.ContainsFunc(nic.PrivateIpAddresses, func(a types.InstancePrivateIpAddress) bool { return elastic(a.Association) })
}

func interfaceSlot(index *int32) string { return fmt.Sprintf("eth%d", facts.Value(index)) }

func volumeRecord(volume types.Volume) *record {
	r := newRecord(graph.Disk, volume.VolumeId, volume.Tags, string(volume.State), volume.Operator)
	r.Created, r.SizeGiB = facts.Value(volume.CreateTime), int64(facts.Value(volume.Size))
	r.State = cmp.Or(map[types.VolumeState]graph.State{
		types.VolumeStateCreating: graph.Creating, types.VolumeStateError: graph.Failed,
		types.VolumeStateDeleting: graph.Deleting, types.VolumeStateDeleted: graph.Gone,
	}[volume.State], graph.Present)
	for _, a := range volume.Attachments {
		switch {
		case a.State == types.VolumeAttachmentStateDetached:
		case a.InstanceId == nil:
			r.Evidence.ManagedBy = cmp.Or(facts.Value(a.AssociatedResource), facts.Value(a.InstanceOwningService), "an AWS service")
		default:
			r.heldBy = append(r.heldBy, link{*a.InstanceId, facts.Value(a.Device), facts.Value(a.DeleteOnTermination), facts.Value(a.AttachTime)})
		}
	}
	return r
}

func interfaceRecord(nic types.NetworkInterface) *record {
	r := newRecord(graph.NIC, nic.NetworkInterfaceId, nic.TagSet, string(nic.Status), nic.Operator)
	r.madeFor, r.trunk = madeFor(facts.Value(nic.Description), r.Tags), nic.InterfaceType == types.NetworkInterfaceTypeTrunk
	attachment := facts.Value(nic.Attachment)
	attached := nic.Attachment != nil && attachment.Status != types.AttachmentStatusDetached
	switch {
	case facts.Value(nic.RequesterManaged), attached && facts.Value(attachment.InstanceId) == "":
		r.Evidence.ManagedBy = cmp.Or(facts.Value(nic.RequesterId), "an AWS service")
	case attached:
		r.heldBy = []link{{*attachment.InstanceId, interfaceSlot(attachment.DeviceIndex), facts.Value(attachment.DeleteOnTermination), facts.Value(attachment.AttachTime)}}
	// The branch of a trunk is in use with no attachment.
	case nic.Attachment == nil && nic.Status == types.NetworkInterfaceStatusInUse && r.madeFor != "":
		r.heldBy = []link{{id: r.madeFor}}
	case nic.Attachment == nil && nic.Status == types.NetworkInterfaceStatusInUse:
		r.Evidence.ManagedBy = "a trunk interface or an AWS service"
	}
	elastic := func(a *types.NetworkInterfaceAssociation) bool { return facts.Value(a).AllocationId != nil }
	if elastic(nic.Association) || slices.ContainsFunc(nic.PrivateIpAddresses, func(a types.NetworkInterfacePrivateIpAddress) bool { return elastic(a.Association) }) {
		r.addressed = []string{r.ID}
	}
	return r
}

func addressRecord(address types.Address) *record {
	r := newRecord(graph.IP, address.AllocationId, address.Tags, "", nil)
	r.Name = cmp.Or(r.Name, facts.Value(address.PublicIp))
	r.Evidence.ManagedBy = string(address.ServiceManaged)
	r.associated, r.borderGroup = facts.Value(address.AssociationId) != "", address.NetworkBorderGroup
	r.madeFor = instanceID(facts.After(r.Tags[tagCAPIRole], capiAddressRole))
	if holder := cmp.Or(facts.Value(address.NetworkInterfaceId), facts.Value(address.InstanceId)); holder != "" {
		// The slot lets a caller keep an address by its number.
		r.heldBy = []link{{id: holder, slot: facts.Value(address.PublicIp)}}
	}
	return r
}

func spotRecord(request types.SpotInstanceRequest) *record {
	r := newRecord(SpotRequest, request.SpotInstanceRequestId, request.Tags, string(request.State), nil)
	r.Created, r.madeFor = facts.Value(request.CreateTime), facts.Value(request.InstanceId)
	r.changed = facts.Value(facts.Value(request.Status).UpdateTime)
	r.persistent = request.Type == types.SpotInstanceTypePersistent
	if !r.persistent || slices.Contains([]string{"cancelled", "closed", "failed"}, strings.ToLower(string(request.State))) {
		r.State = graph.Gone
	}
	return r
}

func instanceID(text string) string {
	if kindOfID(text) != graph.VM {
		return ""
	}
	return text
}
