package aws

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// DedicatedHost is the kind of a Dedicated Host that was allocated for one machine. CAPA
// gives it none of the owner's tags, so one counts only if it is expected by its ID.
// The [Client] must then have DescribeHosts and ReleaseHosts, as *ec2.Client does.
const DedicatedHost graph.Kind = "dedicated-host"

type hostClient interface {
	ec2.DescribeHostsAPIClient
	ReleaseHosts(context.Context, *ec2.ReleaseHostsInput, ...func(*ec2.Options)) (*ec2.ReleaseHostsOutput, error)
}

func (p *Provider) hosts() (hostClient, error) {
	if client, ok := p.client.(hostClient); ok {
		return client, nil
	}
	return nil, &cleanup.Error{Class: cleanup.Invalid, Message: "the EC2 client lacks DescribeHosts or ReleaseHosts"}
}

// describeHosts makes a call for each, as no filter selects by ID and an unknown one fails a whole list.
func (p *Provider) describeHosts(ctx context.Context, ids []string) (records []*record, _ error) {
	client, err := p.hosts()
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		cleanup.Charge(ctx, p.readBudget(DedicatedHost))
		out, err := client.DescribeHosts(ctx, &ec2.DescribeHostsInput{HostIds: []string{id}}, once)
		if err = classify("", DedicatedHost, err); err != nil && cleanup.ClassOf(err) != cleanup.NotFound {
			return nil, err
		}
		records = append(records, facts.Map(facts.Value(out).Hosts, hostRecord)...)
	}
	return records, nil
}

func hostRecord(host types.Host) *record {
	r := newRecord(DedicatedHost, host.HostId, host.Tags, string(host.State), nil)
	r.Created = facts.Value(host.AllocationTime)
	if host.State == types.AllocationStateReleased || host.State == types.AllocationStateReleasedPermanentFailure {
		r.State = graph.Gone
		return r
	}
	r.heldBy = facts.Map(host.Instances, func(i types.HostInstance) link { return link{id: facts.Value(i.InstanceId)} })
	return r
}

// placeOnHost has a host wait for an instance that it does not list, such as a stopped one.
func (t *trace) placeOnHost(vm *member) {
	if host := t.members[vm.host]; host != nil && host.State.Exists() && vm.State.Exists() {
		facts.Hold(t.Get(host.Ref), graph.Hold{Holder: vm.Ref})
	}
}

// releaseHost finds a refusal inside an answer with status 200.
func (p *Provider) releaseHost(ctx context.Context, id string) error {
	client, err := p.hosts()
	if err != nil {
		return err
	}
	out, err := client.ReleaseHosts(ctx, &ec2.ReleaseHostsInput{HostIds: []string{id}}, once)
	if err == nil && len(out.Unsuccessful) > 0 && !slices.Contains(out.Successful, id) {
		refusal := facts.Value(out.Unsuccessful[0].Error)
		err = &smithy.GenericAPIError{Code: strings.TrimPrefix(facts.Value(refusal.Code), "Client."), Message: facts.Value(refusal.Message)}
	}
	return classify(cleanup.Delete, DedicatedHost, err)
}
