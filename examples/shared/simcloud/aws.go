package simcloud

import (
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"slices"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/providers/aws"
)

const awsRole = "kubernetes.io/role/node"

type awsCloud struct {
	base
	client *ec2.Client
}

func connectAWS(config Config) (Cloud, error) {
	c := awsCloud{base: base{Config: config, owner: aws.CAPIOwner(config.Cluster, config.Namespace)}}
	if c.mcm() {
		c.owner = aws.MCMOwner(config.Cluster)
	}
	c.client = ec2.New(ec2.Options{
		Region: awssim.DefaultRegion, BaseEndpoint: &config.Endpoint, HTTPClient: &http.Client{},
		Credentials: awssdk.CredentialsProviderFunc(func(context.Context) (awssdk.Credentials, error) {
			return awssdk.Credentials{AccessKeyID: config.Token, SecretAccessKey: "dummy"}, nil
		}),
	})
	var err error
	c.provider, err = aws.New(aws.Config{Client: c.client})
	return c, err
}

func (c awsCloud) Machine(name string) cleanup.Machine {
	if c.mcm() {
		return aws.MCMMachine(c.owner, name, &aws.MCMSpec{})
	}
	return aws.CAPIMachine(c.owner, name, &aws.CAPISpec{})
}

func (c awsCloud) Create(ctx context.Context, name string, userData []byte, attempt cleanup.Attempt) (string, Wait, error) {
	all := merged(c.tags(awsRole), attempt.Tags)
	all["Name"] = name
	var tags []types.Tag
	// EC2 refuses a token that comes again with other parameters, so their order is fixed.
	for _, key := range slices.Sorted(maps.Keys(all)) {
		tags = append(tags, types.Tag{Key: &key, Value: new(all[key])})
	}
	input := &ec2.RunInstancesInput{
		ImageId: new("ami-0123456789abcdef0"), InstanceType: types.InstanceTypeM5Large, MinCount: new(int32(1)), MaxCount: new(int32(1)),
		UserData: new(base64.StdEncoding.EncodeToString(userData)),
		BlockDeviceMappings: []types.BlockDeviceMapping{
			{DeviceName: new("/dev/sda1"), Ebs: &types.EbsBlockDevice{VolumeSize: &c.DiskGB}},
			{DeviceName: new("/dev/sdf"), Ebs: &types.EbsBlockDevice{VolumeSize: new(int32(10))}},
		},
		TagSpecifications: []types.TagSpecification{
			{ResourceType: types.ResourceTypeInstance, Tags: tags},
			{ResourceType: types.ResourceTypeVolume, Tags: tags},
			{ResourceType: types.ResourceTypeNetworkInterface, Tags: tags},
		},
	}
	if attempt.Token != "" {
		input.ClientToken = &attempt.Token
	}
	launched, err := c.client.RunInstances(ctx, input)
	if err != nil {
		return "", nil, err
	}
	if len(launched.Instances) == 0 {
		return "", nil, errors.New("RunInstances returned no instance")
	}
	// EC2 has no operation to wait for.
	return c.providerID(launched.Instances[0]), func(context.Context) error { return nil }, nil
}

func (c awsCloud) VMs(ctx context.Context) (map[string]string, error) {
	vms := map[string]string{}
	pages := ec2.NewDescribeInstancesPaginator(c.client, &ec2.DescribeInstancesInput{Filters: []types.Filter{
		{Name: new("tag-key"), Values: slices.Collect(maps.Keys(c.owner.Tags))},
		{Name: new("instance-state-name"), Values: []string{"pending", "running", "stopping", "stopped"}},
	}})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, reservation := range page.Reservations {
			for _, instance := range reservation.Instances {
				index := func(key string) int {
					return slices.IndexFunc(instance.Tags, func(t types.Tag) bool { return awssdk.ToString(t.Key) == key })
				}
				if i := index("Name"); i >= 0 && index(awsRole) >= 0 {
					vms[c.providerID(instance)] = awssdk.ToString(instance.Tags[i].Value)
				}
			}
		}
	}
	return vms, nil
}

func (c awsCloud) providerID(instance types.Instance) string {
	place := awssim.DefaultRegion
	if !c.mcm() && instance.Placement != nil {
		place = awssdk.ToString(instance.Placement.AvailabilityZone)
	}
	return "aws:///" + place + "/" + awssdk.ToString(instance.InstanceId)
}
