package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// readsCatchUp is when to look for the effect of a call that has done its work by the time that it answers.
const readsCatchUp = 2 * time.Second

// Apply implements [cleanup.Provider].
func (p *Provider) Apply(ctx context.Context, actions []cleanup.Action) []cleanup.Outcome {
	terminates := func(a cleanup.Action) bool {
		return a.Verb == cleanup.Delete && a.Resource.Kind == graph.VM && kindOfID(a.Resource.ID) == graph.VM && a.Force == actions[0].Force
	}
	if len(actions) > 0 && !slices.ContainsFunc(actions, func(a cleanup.Action) bool { return !terminates(a) }) {
		return p.terminateChecked(ctx, actions)
	}
	return facts.Map(actions, func(action cleanup.Action) cleanup.Outcome {
		outcome := cleanup.Outcome{Err: p.apply(ctx, action)}
		if kind := action.Resource.Kind; action.Verb == cleanup.Delete && (kind == graph.NIC || kind == graph.IP || kind == DedicatedHost) || action.Verb == cleanup.Mark {
			outcome.LookAfter = readsCatchUp
		}
		return outcome
	})
}

func (p *Provider) apply(ctx context.Context, action cleanup.Action) (err error) {
	id, kind := action.Resource.ID, action.Resource.Kind
	switch {
	case kindOfID(id) != kind:
		return facts.Unsupported(action)
	case action.Verb == cleanup.Delete && kind == graph.VM:
		return p.terminateChecked(ctx, []cleanup.Action{action})[0].Err
	}
	calls := 1
	switch action.Verb {
	case cleanup.Unprotect:
		calls = 2
	case cleanup.ClearCascade:
		calls = len(action.Held) // At most: volumes share one.
	}
	if err := cleanup.Reserve(ctx, calls, p.writeBudget(action.Verb, kind)); err != nil {
		return err
	}
	switch verb := action.Verb; {
	case verb == cleanup.Mark:
		err = p.mark(ctx, id, action.Tags)
	case verb == cleanup.Unprotect && kind == graph.VM:
		err = p.unprotect(ctx, id)
	case verb == cleanup.ClearCascade && kind == graph.VM:
		return p.clearCascade(ctx, action)
	case verb != cleanup.Delete:
		return facts.Unsupported(action)
	case kind == graph.Disk:
		_, err = p.client.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &id}, once)
	case kind == graph.NIC:
		_, err = p.client.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &id}, once)
	case kind == graph.IP:
		return p.release(ctx, action)
	case kind == DedicatedHost:
		return p.releaseHost(ctx, id)
	case kind == SpotRequest:
		_, err = p.client.CancelSpotInstanceRequests(ctx, &ec2.CancelSpotInstanceRequestsInput{SpotInstanceRequestIds: []string{id}}, once)
	}
	return classify(action.Verb, kind, err)
}

// release goes by a read of a moment ago. In a default VPC, EC2 would take the
// address from whoever has been given it since.
func (p *Provider) release(ctx context.Context, action cleanup.Action) error {
	id := action.Resource.ID
	address := recordIn(action.Memo, id)
	if address == nil || !action.JustRead {
		inv := p.newInventory()
		inv.fetch(ctx, []lookup{byID(id)})
		if err := cmp.Or(inv.answers[byID(id)].err, cleanup.Reserve(ctx, 0)); err != nil {
			return err
		}
		address = inv.records[id]
	}
	switch {
	case address == nil:
		return &cleanup.Error{Class: cleanup.NotFound, Message: "there was nothing to release"}
	case address.associated:
		return facts.Changed("it is associated")
	}
	_, err := p.client.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: &id, NetworkBorderGroup: address.borderGroup}, once)
	return classify(cleanup.Delete, graph.IP, err)
}

func (p *Provider) mark(ctx context.Context, id string, tags map[string]string) error {
	input := &ec2.CreateTagsInput{Resources: []string{id}}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		input.Tags = append(input.Tags, types.Tag{Key: &key, Value: compat.Ptr(tags[key])})
	}
	_, err := p.client.CreateTags(ctx, input, once)
	return err
}

// unprotect lifts both protections, as either refuses a termination, and a call changes only one.
func (p *Provider) unprotect(ctx context.Context, id string) error {
	off := &types.AttributeBooleanValue{Value: compat.Ptr(false)}
	for _, input := range []*ec2.ModifyInstanceAttributeInput{{InstanceId: &id, DisableApiTermination: off}, {InstanceId: &id, DisableApiStop: off}} {
		if _, err := p.client.ModifyInstanceAttribute(ctx, input, once); err != nil {
			return err
		}
	}
	return nil
}

func (p *Provider) clearCascade(ctx context.Context, action cleanup.Action) error {
	vm := action.Resource
	var devices []types.InstanceBlockDeviceMappingSpecification
	for _, held := range action.Held {
		i := slices.IndexFunc(held.Holds, func(h graph.Hold) bool { return h.Holder == vm.Ref })
		switch {
		case i < 0:
		case held.Kind == graph.Disk:
			devices = append(devices, types.InstanceBlockDeviceMappingSpecification{
				DeviceName: &held.Holds[i].Slot,
				Ebs:        &types.EbsInstanceBlockDeviceSpecification{VolumeId: &held.ID, DeleteOnTermination: compat.Ptr(false)},
			})
		default:
			if err := p.clearInterfaceCascade(ctx, vm.ID, held.ID); err != nil {
				return classify(action.Verb, graph.VM, err)
			}
		}
	}
	if len(devices) == 0 {
		return nil
	}
	_, err := p.client.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{InstanceId: &vm.ID, BlockDeviceMappings: devices}, once)
	return classify(action.Verb, graph.VM, err)
}

// clearInterfaceCascade takes the attachment's ID from the instance, which can
// be read even when interfaces are switched off.
func (p *Provider) clearInterfaceCascade(ctx context.Context, vm, nic string) error {
	cleanup.Charge(ctx, p.readBudget(graph.VM))
	out, err := p.client.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{vm}}, once)
	if err = cmp.Or(err, cleanup.Reserve(ctx, 0)); err != nil {
		return err
	}
	for _, reservation := range out.Reservations {
		for _, instance := range reservation.Instances {
			for _, attached := range instance.NetworkInterfaces {
				if facts.Value(attached.NetworkInterfaceId) != nic {
					continue
				}
				_, err = p.client.ModifyNetworkInterfaceAttribute(ctx, &ec2.ModifyNetworkInterfaceAttributeInput{
					NetworkInterfaceId: &nic,
					Attachment:         &types.NetworkInterfaceAttachmentChanges{AttachmentId: facts.Value(attached.Attachment).AttachmentId, DeleteOnTermination: compat.Ptr(false)},
				}, once)
				return err
			}
		}
	}
	return facts.Changed("the interface is no longer attached")
}
