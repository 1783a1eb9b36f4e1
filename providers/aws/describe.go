package aws

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

const (
	// maxFilterValues is well under EC2's limit, which reports put at 199 or 200.
	maxFilterValues = 100
	maxFilterLength = 255
)

// escape makes a filter value match only itself.
func escape(value string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`).Replace(value)
}

func filter(name string, values ...string) types.Filter {
	return types.Filter{Name: &name, Values: facts.Map(values, escape)}
}

// idFilter is the filter that selects by ID. Unlike a list of IDs, it does not
// fail the whole call for one that is unknown.
func idFilter(kind graph.Kind) string {
	return map[graph.Kind]string{
		graph.VM: "instance-id", graph.Disk: "volume-id", graph.NIC: "network-interface-id",
		graph.IP: "allocation-id", SpotRequest: "spot-instance-request-id",
	}[kind]
}

// describe returns all that matches. There is always a filter, as without one
// EC2 returns the whole region.
func (p *Provider) describe(ctx context.Context, kind graph.Kind, first types.Filter, more ...types.Filter) ([]*record, error) {
	filters := append([]types.Filter{first}, more...)
	var all []*record
	var token *string
	for range facts.MaxPages {
		records, next, err := p.page(ctx, kind, filters, token)
		if err != nil {
			return nil, classify("", "", err)
		}
		// A page may be empty and still have a successor.
		if all, token = append(all, records...), next; facts.Value(token) == "" {
			return all, nil
		}
	}
	return nil, facts.TooManyPages()
}

func (p *Provider) page(ctx context.Context, kind graph.Kind, filters []types.Filter, token *string) ([]*record, *string, error) {
	// What a service manages is hidden by default, and hidden is not gone.
	managed := new(true)
	switch kind {
	case graph.VM:
		return p.instances(ctx, &ec2.DescribeInstancesInput{Filters: filters, NextToken: token, IncludeManagedResources: managed})
	case graph.Disk:
		out, err := p.client.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{Filters: filters, NextToken: token, IncludeManagedResources: managed}, once)
		return facts.Map(facts.Value(out).Volumes, volumeRecord), facts.Value(out).NextToken, err
	case graph.NIC:
		out, err := p.client.DescribeNetworkInterfaces(ctx, &ec2.DescribeNetworkInterfacesInput{Filters: filters, NextToken: token, IncludeManagedResources: managed}, once)
		return facts.Map(facts.Value(out).NetworkInterfaces, interfaceRecord), facts.Value(out).NextToken, err
	case graph.IP:
		out, err := p.client.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: filters}, once)
		return facts.Map(facts.Value(out).Addresses, addressRecord), nil, err
	}
	out, err := p.client.DescribeSpotInstanceRequests(ctx, &ec2.DescribeSpotInstanceRequestsInput{Filters: filters, NextToken: token}, once)
	return facts.Map(facts.Value(out).SpotInstanceRequests, spotRecord), facts.Value(out).NextToken, err
}

func (p *Provider) instances(ctx context.Context, input *ec2.DescribeInstancesInput) (records []*record, next *string, err error) {
	out, err := p.client.DescribeInstances(ctx, input, once)
	for _, reservation := range facts.Value(out).Reservations {
		records = append(records, facts.Map(reservation.Instances, instanceRecord)...)
	}
	return records, facts.Value(out).NextToken, err
}
