package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

const (
	cluster = "shoot--dev--demo"
	speed   = 30
)

func clusterTags() map[string]string {
	return map[string]string{"kubernetes.io-cluster-" + cluster: "1", "kubernetes.io-role-node": "1"}
}

// server is a machine as MCM makes it. Its port and its root volume have its name, and neither goes with it.
func server(name string) openstacksim.Server {
	return openstacksim.Server{
		Name: name, Metadata: clusterTags(), Age: 72 * time.Hour,
		Ports:   []openstacksim.PortAttachment{{New: openstacksim.Port{Name: name, Tags: openstack.Tags(clusterTags())}}},
		Volumes: []openstacksim.VolumeAttachment{{New: openstacksim.Volume{Name: name, Metadata: clusterTags(), Bootable: true}}},
	}
}

func simulate(ctx context.Context, out io.Writer) error {
	clock := cloudsim.NewFastClock(speed)
	sim := openstacksim.New(openstacksim.Config{Config: cloudsim.Config{Clock: clock}})
	provider, err := openstack.New(simulatorConfig(sim))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Simulated OpenStack; times are the cloud's, at %d times real speed.\n", speed)
	if err := failedCreate(ctx, out, sim, provider, clock); err != nil {
		return err
	}

	for _, incident := range []struct {
		machine, story string
		stage          func(*openstacksim.Sim, string) error
	}{
		{"worker-a", "it has a trunk and a floating IP, and its first delete is accepted and then fails", failingDelete},
		{"worker-b", "a persistent volume is attached to it with delete_on_termination", endangeredVolume},
		{"worker-c", "somebody else's port and volume have its name, which is all that the stock drivers go by", namesakes},
	} {
		fmt.Fprintf(out, "\n%s: %s\n", incident.machine, incident.story)
		if err := incident.stage(sim, incident.machine); err != nil {
			return err
		}
		machine := openstack.MCMMachine(openstack.MCMOwner(cluster), incident.machine)
		if err := tearDown(ctx, out, provider, machine, true, cleanup.WithClock(clock)); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "\nLeft in the cloud:", sim.Snapshot().Names())
	return nil
}

func failingDelete(sim *openstacksim.Sim, name string) error {
	tags := openstack.Tags(clusterTags())
	_, serverErr := sim.AddServer(server(name))
	_, subportErr := sim.AddPort(openstacksim.Port{Name: "vlan-100", Tags: tags})
	_, trunkErr := sim.AddTrunk(openstacksim.Trunk{Name: name, Port: name, Subports: []string{"vlan-100"}})
	_, addressErr := sim.AddFloatingIP(openstacksim.FloatingIP{Address: "203.0.113.7", Description: name, Tags: tags, Port: name})
	first := cloudsim.All(cloudsim.On(cloudsim.Delete, cloudsim.VM), cloudsim.Target(name), cloudsim.Attempt(1))
	sim.Inject(cloudsim.Fault{When: first, FailOperation: cloudsim.Internal()})
	return errors.Join(serverErr, subportErr, trunkErr, addressErr)
}

func endangeredVolume(sim *openstacksim.Sim, name string) error {
	volume := openstacksim.Volume{Name: "pvc-7f3a", Metadata: map[string]string{"cinder.csi.openstack.org/cluster": cluster}}
	_, serverErr := sim.AddServer(server(name))
	_, volumeErr := sim.AttachVolume(name, openstacksim.VolumeAttachment{New: volume, DeleteOnTermination: true})
	return errors.Join(serverErr, volumeErr)
}

func namesakes(sim *openstacksim.Sim, name string) error {
	_, serverErr := sim.AddServer(server(name))
	_, portErr := sim.AddPort(openstacksim.Port{Name: name})
	_, volumeErr := sim.AddVolume(openstacksim.Volume{Name: name})
	return errors.Join(serverErr, portErr, volumeErr)
}

// simulatorConfig points gophercloud at the simulator, in process.
func simulatorConfig(sim *openstacksim.Sim) openstack.Config {
	client := &gophercloud.ProviderClient{HTTPClient: http.Client{Transport: sim}}
	const base = openstacksim.Endpoint
	return openstack.Config{
		Compute:   &gophercloud.ServiceClient{ProviderClient: client, Endpoint: base + openstacksim.ComputePath},
		Network:   &gophercloud.ServiceClient{ProviderClient: client, Endpoint: base + openstacksim.NetworkPath, ResourceBase: base + openstacksim.NetworkPath + "v2.0/"},
		Volume:    &gophercloud.ServiceClient{ProviderClient: client, Endpoint: base + openstacksim.VolumePath},
		ProjectID: openstacksim.Project, Region: openstacksim.Region,
	}
}
