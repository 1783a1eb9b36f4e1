package simcloud

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/attributestags"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

const openStackRole = "kubernetes.io-role-node"

type openStackCloud struct {
	base
	nova, neutron *gophercloud.ServiceClient
}

func connectOpenStack(config Config) (_ Cloud, err error) {
	c := openStackCloud{base: base{Config: config, owner: openstack.CAPIOwner(config.Cluster, config.Namespace)}}
	if c.mcm() {
		c.owner = openstack.MCMOwner(config.Cluster)
	}
	signedIn := &gophercloud.ProviderClient{TokenID: config.Token}
	client := func(path string) *gophercloud.ServiceClient {
		return &gophercloud.ServiceClient{ProviderClient: signedIn, Endpoint: strings.TrimSuffix(config.Endpoint, "/") + path}
	}
	c.nova, c.neutron = client(openstacksim.ComputePath), client(openstacksim.NetworkPath)
	c.neutron.ResourceBase = c.neutron.Endpoint + "v2.0/"
	c.provider, err = openstack.New(openstack.Config{
		Compute: c.nova, Network: c.neutron, Volume: client(openstacksim.VolumePath), ProjectID: openstacksim.Project, Region: openstacksim.Region,
	})
	return c, err
}

func (c openStackCloud) Machine(name string) cleanup.Machine {
	if c.mcm() {
		return openstack.MCMMachine(c.owner, name)
	}
	return openstack.CAPIMachine(c.owner, name, nil)
}

// Create has Nova make both volumes, and under MCM the port too.
func (c openStackCloud) Create(ctx context.Context, name string, userData []byte, attempt cleanup.Attempt) (_ string, _ Wait, err error) {
	network := servers.Network{UUID: openstacksim.Network}
	if c.Convention == cleanup.CAPI {
		if network.Port, err = c.port(ctx, name+"-0", attempt); err != nil {
			return "", nil, err
		}
	}
	server, err := servers.Create(ctx, c.nova, servers.CreateOpts{
		Name: name, FlavorRef: "small", UserData: userData, Metadata: merged(c.tags(openStackRole), attempt.Tags), Networks: []servers.Network{network},
		BlockDevice: []servers.BlockDevice{
			{SourceType: servers.SourceImage, UUID: openstacksim.Image, DestinationType: servers.DestinationVolume, VolumeSize: int(c.DiskGB), DeleteOnTermination: true},
			{SourceType: servers.SourceBlank, BootIndex: -1, DestinationType: servers.DestinationVolume, VolumeSize: 10, DeleteOnTermination: true},
		},
	}, nil).Extract()
	if err != nil {
		return "", nil, err
	}
	return c.providerID(server.ID), func(ctx context.Context) error { return c.awaitActive(ctx, server.ID) }, nil
}

// port takes up the one that an earlier try has left, or makes one as CAPO does.
func (c openStackCloud) port(ctx context.Context, name string, attempt cleanup.Attempt) (string, error) {
	if at := slices.IndexFunc(attempt.Reusable, func(r graph.Resource) bool { return r.Kind == graph.NIC && r.Name == name }); at >= 0 {
		return attempt.Reusable[at].ID, nil
	}
	port, err := ports.Create(ctx, c.neutron, ports.CreateOpts{
		Name: name, NetworkID: openstacksim.Network, Description: "Created by cluster-api-provider-openstack cluster " + c.Cluster,
	}).Extract()
	if err != nil {
		return "", err
	}
	if tags := openstack.Tags(attempt.Tags); len(tags) > 0 {
		err = attributestags.ReplaceAll(ctx, c.neutron, "ports", port.ID, attributestags.ReplaceAllOpts{Tags: tags}).Err
	}
	return port.ID, err
}

func (c openStackCloud) awaitActive(ctx context.Context, id string) error {
	for {
		switch server, err := servers.Get(ctx, c.nova, id).Extract(); {
		case err != nil || server.Status == "ACTIVE":
			return err
		case server.Status == "ERROR":
			return errors.New(server.Fault.Message)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func (c openStackCloud) VMs(ctx context.Context) (map[string]string, error) {
	pages, err := servers.List(c.nova, nil).AllPages(ctx)
	if err != nil {
		return nil, err
	}
	all, err := servers.ExtractServers(pages)
	vms := map[string]string{}
	for _, server := range all {
		for key := range c.owner.Tags {
			if server.Metadata[key] != "" && server.Metadata[openStackRole] != "" {
				vms[c.providerID(server.ID)] = server.Name
			}
		}
	}
	return vms, err
}

func (c openStackCloud) providerID(id string) string {
	if c.mcm() {
		return "openstack:///" + openstacksim.Region + "/" + id
	}
	return "openstack:///" + id
}
