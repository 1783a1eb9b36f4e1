package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

const (
	cluster = "shoot--dev--demo"
	speed   = 60
)

func clusterLabels() map[string]string { return map[string]string{"k8s-cluster-name": cluster} }

// instance is a machine as MCM makes it.
func instance(name string) gcpsim.Instance {
	return gcpsim.Instance{Name: name, Labels: clusterLabels(), NetworkTags: []string{"kubernetes-io-cluster-" + cluster}, Age: 72 * time.Hour}
}

func simulate(ctx context.Context, out io.Writer) error {
	clock := cloudsim.NewFastClock(speed)
	sim := gcpsim.New(gcpsim.Config{Config: cloudsim.Config{Clock: clock}})
	provider, err := gcp.New(ctx, simulatorConfig(sim))
	if err != nil {
		return err
	}
	defer func() { _ = provider.Close() }()
	fmt.Fprintf(out, "Simulated Compute Engine; times are the cloud's, at %d times real speed.\n", speed)
	if err := failedCreate(ctx, out, sim, provider, clock); err != nil {
		return err
	}

	for _, incident := range []struct {
		machine, story string
		stage          func(*gcpsim.Sim, string) error
	}{
		{"worker-a", "its insert is still running, so the instance gives 404", insertInFlight},
		{"worker-b", "it was preempted and reads TERMINATED, but still has its disk and its address", preempted},
		{"worker-c", "a persistent volume is attached to it with autoDelete", endangeredVolume},
	} {
		fmt.Fprintf(out, "\n%s: %s\n", incident.machine, incident.story)
		if err := incident.stage(sim, incident.machine); err != nil {
			return err
		}
		machine := gcp.MCMMachine(gcp.MCMOwner(cluster), incident.machine, nil)
		if err := tearDown(ctx, out, provider, machine, true, cleanup.WithClock(clock)); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "\nLeft in the cloud:", sim.Snapshot().Names())
	return nil
}

func insertInFlight(sim *gcpsim.Sim, name string) error {
	vm := instance(name)
	vm.Age, vm.State, vm.HiddenFor, vm.Remaining = 0, gcpsim.Provisioning, 40*time.Second, 40*time.Second
	_, err := sim.AddInstance(vm)
	return err
}

func preempted(sim *gcpsim.Sim, name string) error {
	vm := instance(name)
	vm.Spot, vm.State = true, gcpsim.Terminated
	_, vmErr := sim.AddInstance(vm)
	_, addressErr := sim.AddAddress(gcpsim.Address{Name: name, Labels: clusterLabels(), Holder: name})
	return errors.Join(vmErr, addressErr)
}

func endangeredVolume(sim *gcpsim.Sim, name string) error {
	volume := gcpsim.Disk{Name: "pvc-7f3a", Labels: clusterLabels(), Description: `{"storage.gke.io/created-by":"pd.csi.storage.gke.io"}`}
	_, vmErr := sim.AddInstance(instance(name))
	_, diskErr := sim.AttachDisk(name, gcpsim.DiskAttachment{New: volume, AutoDelete: true})
	return errors.Join(vmErr, diskErr)
}

// simulatorConfig points the SDK at the simulator, in process.
func simulatorConfig(sim *gcpsim.Sim) gcp.Config {
	return gcp.Config{Project: gcpsim.DefaultProject, Zone: gcpsim.DefaultZone, Options: []option.ClientOption{
		option.WithEndpoint(gcpsim.Endpoint),
		option.WithHTTPClient(&http.Client{Transport: sim}),
		option.WithoutAuthentication(),
	}}
}
