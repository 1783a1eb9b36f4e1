// Package aws is the [cleanup.Provider] for Amazon EC2: instances, network
// interfaces, EBS volumes, Elastic IPs, persistent spot requests and Dedicated Hosts.
//
// It takes the caller's own client, and never looks for credentials.
package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// SpotRequest is the kind of a persistent spot request, which would launch a
// new instance if it were not cancelled first.
const SpotRequest graph.Kind = "spot-request"

// Client is the part of *ec2.Client that the provider uses. It never gains
// a method: a later release uses a further call only if the client has it.
type Client interface {
	ec2.DescribeInstancesAPIClient
	ec2.DescribeVolumesAPIClient
	ec2.DescribeNetworkInterfacesAPIClient
	ec2.DescribeSpotInstanceRequestsAPIClient
	DescribeAddresses(context.Context, *ec2.DescribeAddressesInput, ...func(*ec2.Options)) (*ec2.DescribeAddressesOutput, error)

	TerminateInstances(context.Context, *ec2.TerminateInstancesInput, ...func(*ec2.Options)) (*ec2.TerminateInstancesOutput, error)
	DeleteVolume(context.Context, *ec2.DeleteVolumeInput, ...func(*ec2.Options)) (*ec2.DeleteVolumeOutput, error)
	DeleteNetworkInterface(context.Context, *ec2.DeleteNetworkInterfaceInput, ...func(*ec2.Options)) (*ec2.DeleteNetworkInterfaceOutput, error)
	ReleaseAddress(context.Context, *ec2.ReleaseAddressInput, ...func(*ec2.Options)) (*ec2.ReleaseAddressOutput, error)
	CancelSpotInstanceRequests(context.Context, *ec2.CancelSpotInstanceRequestsInput, ...func(*ec2.Options)) (*ec2.CancelSpotInstanceRequestsOutput, error)

	CreateTags(context.Context, *ec2.CreateTagsInput, ...func(*ec2.Options)) (*ec2.CreateTagsOutput, error)
	ModifyInstanceAttribute(context.Context, *ec2.ModifyInstanceAttributeInput, ...func(*ec2.Options)) (*ec2.ModifyInstanceAttributeOutput, error)
	ModifyNetworkInterfaceAttribute(context.Context, *ec2.ModifyNetworkInterfaceAttributeInput, ...func(*ec2.Options)) (*ec2.ModifyNetworkInterfaceAttributeOutput, error)
}

// Config says where machines are and how to reach them.
type Config struct {
	// Client's retryer is replaced on each call by one that never retries.
	Client Client
	// Region is the client's. It may be left out for an *ec2.Client.
	Region string
	// Account keeps the engine's memory of several accounts apart. It is any
	// text that is no secret, and may be left out if there is only one.
	Account string
}

// Provider reaches the machines of one region. Make it with [New].
type Provider struct {
	client          Client
	region, account string
}

var _ cleanup.Provider = (*Provider)(nil)

// New returns a provider. It does no I/O.
func New(config Config) (*Provider, error) {
	region, err := config.region()
	if err != nil {
		return nil, fmt.Errorf("%w: aws: %w", cleanup.ErrBadInput, err)
	}
	return &Provider{client: config.Client, region: region, account: config.Account}, nil
}

func (c Config) region() (string, error) {
	var clients string
	switch client, isSDKs := c.Client.(*ec2.Client); {
	case c.Client == nil, isSDKs && client == nil:
		return "", errors.New("no client")
	case isSDKs:
		clients = client.Options().Region
	}
	switch region := cmp.Or(c.Region, clients); {
	case region == "":
		return "", errors.New("no region")
	case clients != "" && clients != region:
		// In the wrong region everything reads as gone.
		return "", fmt.Errorf("the region is %s, and the client's is %s", region, clients)
	default:
		return region, nil
	}
}

// Scope implements [cleanup.Provider].
func (p *Provider) Scope() cleanup.Scope {
	if p == nil || p.client == nil {
		return cleanup.Scope{} // The engine refuses it.
	}
	return cleanup.Scope{
		Key: p.key(),
		// https://docs.aws.amazon.com/ec2/latest/devguide/eventual-consistency.html
		Settle: 5 * time.Minute,
		// A sound metal instance has taken 17: kubernetes-sigs/aws-ebs-csi-driver#2818.
		StuckAfter:    20 * time.Minute,
		Batch:         maxFilterValues,
		BatchDeletes:  []graph.Kind{graph.VM},
		ReadBudgets:   facts.Map([]graph.Kind{graph.VM, graph.Disk, graph.NIC, graph.IP, SpotRequest}, p.readBudget),
		UnlistedKinds: []graph.Kind{DedicatedHost},
		Twins:         true,
		Tombstones:    true,
	}
}

func (p *Provider) key() string { return "aws " + p.account + " " + p.region }
