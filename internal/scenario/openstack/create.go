package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/attributestags"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// Driver makes the root volume by a call of its own, and then the server. Under Cluster
// API it makes the port first; under MCM it leaves that to Nova. Like the stock drivers,
// it takes up what an earlier try has left.
type Driver struct {
	Sim        http.RoundTripper
	Clock      cloudsim.Clock
	Convention cleanup.Convention
}

// Machine implements [scenario.Driver].
func (d Driver) Machine(cluster, name string) cleanup.Machine {
	if d.Convention == cleanup.CAPI {
		return openstack.CAPIMachine(openstack.CAPIOwner(cluster, ""), name, nil)
	}
	return openstack.MCMMachine(openstack.MCMOwner(cluster), name)
}

// Create implements [scenario.Driver].
func (d Driver) Create(ctx context.Context, cluster, name string, attempt cleanup.Attempt) (providerID string, err error) {
	metadata, network, scheme := scenario.Merged(MCMMetadata(cluster), attempt.Tags), servers.Network{UUID: openstacksim.Network}, "openstack:///"+openstacksim.Region+"/"
	root := volumes.CreateOpts{Name: name, Size: 20, ImageID: openstacksim.Image, Metadata: metadata}
	if d.Convention == cleanup.CAPI {
		metadata, scheme = attempt.Tags, "openstack:///"
		root.Name, root.Description, root.Metadata = name+"-root", "Root volume for "+name, metadata
		if network.Port, err = d.port(ctx, cluster, name+"-0", attempt); err != nil {
			return "", err
		}
	}
	volume, err := d.volume(ctx, root, attempt)
	if err != nil {
		return "", err
	}
	nova := Config(d.Sim).Compute
	server, err := servers.Create(ctx, nova, servers.CreateOpts{
		Name: name, FlavorRef: "small", Metadata: metadata, Networks: []servers.Network{network},
		BlockDevice: []servers.BlockDevice{{
			UUID: volume, SourceType: servers.SourceVolume, DestinationType: servers.DestinationVolume, DeleteOnTermination: d.Convention == cleanup.CAPI,
		}},
	}, nil).Extract()
	if err != nil {
		return "", err
	}
	err = scenario.Await(ctx, d.Clock, func() (bool, error) {
		now, err := servers.Get(ctx, nova, server.ID).Extract()
		if err == nil && now.Status == "ERROR" {
			err = fmt.Errorf("the server is in ERROR: %s", now.Fault.Message)
		}
		return err == nil && now.Status == "ACTIVE", err
	})
	if err != nil {
		return "", err
	}
	return scheme + server.ID, nil
}

func reusable(attempt cleanup.Attempt, kind graph.Kind, name string) (id string) {
	if at := slices.IndexFunc(attempt.Reusable, func(r graph.Resource) bool { return r.Kind == kind && r.Name == name }); at >= 0 {
		return attempt.Reusable[at].ID
	}
	return ""
}

// port takes two calls, as Neutron accepts no tags in a create.
func (d Driver) port(ctx context.Context, cluster, name string, attempt cleanup.Attempt) (string, error) {
	neutron, id := Config(d.Sim).Network, reusable(attempt, graph.NIC, name)
	if id == "" {
		port, err := ports.Create(ctx, neutron, ports.CreateOpts{Name: name, NetworkID: openstacksim.Network, Description: CAPIDescription(cluster)}).Extract()
		if err != nil {
			return "", err
		}
		id = port.ID
	}
	if len(attempt.Tags) == 0 {
		return id, nil
	}
	return id, attributestags.ReplaceAll(ctx, neutron, "ports", id, attributestags.ReplaceAllOpts{Tags: openstack.Tags(attempt.Tags)}).Err
}

func (d Driver) volume(ctx context.Context, spec volumes.CreateOpts, attempt cleanup.Attempt) (string, error) {
	cinder, id := Config(d.Sim).Volume, reusable(attempt, graph.Disk, spec.Name)
	if id == "" {
		volume, err := volumes.Create(ctx, cinder, spec, nil).Extract()
		if err != nil {
			return "", err
		}
		id = volume.ID
	}
	return id, scenario.Await(ctx, d.Clock, func() (bool, error) {
		now, err := volumes.Get(ctx, cinder, id).Extract()
		if err == nil && now.Status != "creating" && now.Status != "available" {
			err = fmt.Errorf("the volume is %s", now.Status)
		}
		return err == nil && now.Status == "available", err
	})
}
