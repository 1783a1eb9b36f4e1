package aws_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/graph"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	"github.com/machinegraph/machinegraph/providers/aws"
)

// onSecondaryIP shows each Elastic IP on a secondary private address, which the simulator does not model.
type onSecondaryIP struct{ aws.Client }

func (c onSecondaryIP) DescribeInstances(ctx context.Context, in *ec2.DescribeInstancesInput, options ...func(*ec2.Options)) (*ec2.DescribeInstancesOutput, error) {
	out, err := c.Client.DescribeInstances(ctx, in, options...)
	if err != nil {
		return nil, err
	}
	for _, reservation := range out.Reservations {
		for i := range reservation.Instances[0].NetworkInterfaces {
			nic := &reservation.Instances[0].NetworkInterfaces[i]
			nic.PrivateIpAddresses, nic.Association = []types.InstancePrivateIpAddress{{}, {Association: nic.Association}}, nil
		}
	}
	return out, nil
}

func (c onSecondaryIP) DescribeNetworkInterfaces(ctx context.Context, in *ec2.DescribeNetworkInterfacesInput, options ...func(*ec2.Options)) (*ec2.DescribeNetworkInterfacesOutput, error) {
	out, err := c.Client.DescribeNetworkInterfaces(ctx, in, options...)
	if err != nil {
		return nil, err
	}
	for i := range out.NetworkInterfaces {
		nic := &out.NetworkInterfaces[i]
		nic.PrivateIpAddresses, nic.Association = []types.NetworkInterfacePrivateIpAddress{{}, {Association: nic.Association}}, nil
	}
	return out, nil
}

func TestAddressOnASecondaryIPIsSeen(t *testing.T) {
	for _, skip := range [][]graph.Kind{nil, {graph.NIC}} {
		synctest.Test(t, func(t *testing.T) {
			sim := awssim.New(awssim.Config{})
			must(sim.AddAddress(awssim.Address{Name: "ingress", Holder: addInstance(sim, "m1").ID}))
			provider := must(aws.New(aws.Config{Client: onSecondaryIP{scenarios.Client(sim)}, Region: awssim.DefaultRegion}))
			seen := provider.Observe(t.Context(), []cleanup.Query{{Machine: machine(), Skip: skip}})[0]
			for _, r := range seen.Graph.Resources() {
				if r.Kind == graph.IP {
					return
				}
			}
			t.Errorf("with %v switched off, no address is in %+v", skip, seen.Graph.Resources())
		})
	}
}
