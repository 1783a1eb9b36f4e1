package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// failedCreate has a server find no host once, creates the machine all the same, and tears it down.
func failedCreate(ctx context.Context, out io.Writer, sim *openstacksim.Sim, provider cleanup.Provider, clock cleanup.Clock) error {
	const name = "worker-new"
	fmt.Fprintf(out, "\n%s: its server finds no host and stays in ERROR, with the root volume reserved; that would fail every retry\n", name)
	sim.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Create, cloudsim.VM), cloudsim.Attempt(1)), FailOperation: cloudsim.NoCapacity()})
	machine := openstack.MCMMachine(openstack.MCMOwner(cluster), name)
	if err := createWithRetry(ctx, out, provider, clock, machine, func(ctx context.Context, attempt cleanup.Attempt) (string, error) {
		return create(ctx, simulatorConfig(sim), clock, name, attempt)
	}); err != nil {
		return err
	}
	return tearDown(ctx, out, provider, machine, true, cleanup.WithClock(clock))
}

// createWithRetry calls Create as a controller would, until the machine exists.
func createWithRetry(ctx context.Context, out io.Writer, provider cleanup.Provider, clock cleanup.Clock, machine cleanup.Machine, create cleanup.CreateFunc) error {
	engine, err := cleanup.New(provider, cleanup.WithClock(clock), cleanup.WithHook(narrate(out)))
	if err != nil {
		return err
	}
	for failures := 0; failures < 3; {
		creation, err := engine.Create(ctx, machine, create)
		switch {
		case err != nil && creation.Called:
			failures++
			fmt.Fprintf(out, "  the create failed: %.110s\n", strings.Join(strings.Fields(err.Error()), " "))
			creation.RetryAfter = 20 * time.Second
		case err != nil || creation.Clearing.Stalled:
			return errors.Join(errors.New(creation.Clearing.String()), err)
		case creation.Called, creation.RetryAfter == 0:
			fmt.Fprintln(out, "  created", creation.ProviderID)
			return nil
		}
		if err := clock.Sleep(ctx, creation.RetryAfter); err != nil {
			return err
		}
	}
	return errors.New("the create keeps failing")
}

// create is a driver's own. All that it owes the engine is the tags.
func create(ctx context.Context, config openstack.Config, clock cleanup.Clock, name string, attempt cleanup.Attempt) (string, error) {
	metadata := clusterTags()
	maps.Copy(metadata, attempt.Tags)
	root, err := rootVolume(ctx, config, clock, volumes.CreateOpts{Name: name, Size: 20, ImageID: openstacksim.Image, Metadata: metadata}, attempt)
	if err != nil {
		return "", err
	}
	server, err := servers.Create(ctx, config.Compute, servers.CreateOpts{
		Name: name, FlavorRef: "small", Metadata: metadata, Networks: []servers.Network{{UUID: openstacksim.Network}},
		BlockDevice: []servers.BlockDevice{{UUID: root, SourceType: servers.SourceVolume, DestinationType: servers.DestinationVolume}},
	}, nil).Extract()
	for err == nil && server.Status != "ACTIVE" {
		if server.Status == "ERROR" {
			return "", errors.New(server.Fault.Message)
		}
		if err = clock.Sleep(ctx, 5*time.Second); err == nil {
			server, err = servers.Get(ctx, config.Compute, server.ID).Extract()
		}
	}
	if err != nil {
		return "", err
	}
	return "openstack:///" + config.Region + "/" + server.ID, nil
}

// rootVolume takes up the one that an earlier try has left, or makes one.
func rootVolume(ctx context.Context, config openstack.Config, clock cleanup.Clock, spec volumes.CreateOpts, attempt cleanup.Attempt) (id string, _ error) {
	if at := slices.IndexFunc(attempt.Reusable, func(r graph.Resource) bool { return r.Kind == graph.Disk }); at >= 0 {
		return attempt.Reusable[at].ID, nil
	}
	volume, err := volumes.Create(ctx, config.Volume, spec, nil).Extract()
	for err == nil && (volume.Status == "creating" || volume.Status == "downloading") {
		if err = clock.Sleep(ctx, 2*time.Second); err == nil {
			volume, err = volumes.Get(ctx, config.Volume, volume.ID).Extract()
		}
	}
	if err != nil {
		return "", err
	}
	return volume.ID, nil
}
