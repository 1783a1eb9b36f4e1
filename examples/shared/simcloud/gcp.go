package simcloud

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

const project, zone = gcpsim.DefaultProject, gcpsim.DefaultZone

const gcpRole = "kubernetes-io-role-node"

type gcpCloud struct {
	base
	instances *compute.InstancesClient
}

func connectGCP(ctx context.Context, config Config) (Cloud, error) {
	c := gcpCloud{base: base{Config: config, owner: gcp.CAPIOwner(config.Cluster)}}
	if c.mcm() {
		c.owner = gcp.MCMOwner(config.Cluster)
	}
	options := []option.ClientOption{option.WithEndpoint(config.Endpoint), option.WithHTTPClient(&http.Client{}), option.WithoutAuthentication()}
	var errs [2]error
	c.instances, errs[0] = compute.NewInstancesRESTClient(ctx, options...)
	c.provider, errs[1] = gcp.New(ctx, gcp.Config{Project: project, Zone: zone, Options: options})
	return c, errors.Join(errs[:]...)
}

func (c gcpCloud) Machine(name string) cleanup.Machine {
	if c.mcm() {
		return gcp.MCMMachine(c.owner, name, &gcp.MCMSpec{Disks: make([]gcp.MCMDisk, 2)})
	}
	return gcp.CAPIMachine(c.owner, name, &gcp.CAPISpec{})
}

func (c gcpCloud) Create(ctx context.Context, name string, userData []byte, attempt cleanup.Attempt) (string, Wait, error) {
	labels, networkTags := c.tags(gcpRole), []string(nil)
	if c.mcm() {
		labels, networkTags = map[string]string{"k8s-cluster-name": c.Cluster}, slices.Sorted(maps.Keys(labels))
	}
	labels = merged(labels, attempt.Tags)
	request := &computepb.InsertInstanceRequest{Project: project, Zone: zone, InstanceResource: &computepb.Instance{
		Name: &name, Labels: labels, Tags: &computepb.Tags{Items: networkTags},
		Metadata:          &computepb.Metadata{Items: []*computepb.Items{{Key: new("user-data"), Value: new(string(userData))}}},
		NetworkInterfaces: []*computepb.NetworkInterface{{}},
		Disks: []*computepb.AttachedDisk{
			{Boot: new(true), AutoDelete: new(true), InitializeParams: &computepb.AttachedDiskInitializeParams{Labels: labels, DiskSizeGb: new(int64(c.DiskGB))}},
			{AutoDelete: new(true), InitializeParams: &computepb.AttachedDiskInitializeParams{Labels: labels, DiskSizeGb: new(int64(10))}},
		},
	}}
	if attempt.Token != "" {
		request.RequestId = &attempt.Token
	}
	operation, err := c.instances.Insert(ctx, request)
	if err != nil {
		return "", nil, err
	}
	return c.providerID(name), func(ctx context.Context) error { return operation.Wait(ctx) }, nil
}

func (c gcpCloud) VMs(ctx context.Context) (map[string]string, error) {
	vms := map[string]string{}
	for instance, err := range c.instances.List(ctx, &computepb.ListInstancesRequest{Project: project, Zone: zone}).All() {
		if err != nil {
			return nil, err
		}
		for key := range c.owner.Tags {
			if tags := instance.GetTags().GetItems(); slices.Contains(tags, key) && slices.Contains(tags, gcpRole) {
				vms[c.providerID(instance.GetName())] = instance.GetName()
			}
		}
	}
	return vms, nil
}

func (c gcpCloud) providerID(name string) string {
	if c.mcm() {
		return "gce:///" + project + "/" + zone + "/" + name
	}
	return "gce://" + project + "/" + zone + "/" + name
}
