package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/providers/azure"
)

const (
	cluster = "shoot--dev--demo"
	speed   = 60
)

func clusterTags() map[string]string {
	return map[string]string{"kubernetes.io-cluster-" + cluster: "1", "kubernetes.io-role-node": "1"}
}

func simulate(ctx context.Context, out io.Writer) error {
	clock := cloudsim.NewFastClock(speed)
	sim := azuresim.New(azuresim.Config{Config: cloudsim.Config{Clock: clock}})
	provider, err := azure.New(simulatorConfig(sim))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Simulated Azure; times are the cloud's, at %d times real speed.\n", speed)
	if err := failedCreate(ctx, out, sim, provider, clock); err != nil {
		return err
	}

	for _, incident := range []struct {
		machine, story string
		stage          func(*azuresim.Sim, string) error
	}{
		{"worker-a", "its VM is Failed and refuses every update, and nothing is set to cascade", failedVM},
		{"worker-b", "its create was refused, so there is no VM, and Azure has reserved the NIC", refusedCreate},
		{"worker-c", "its VM is Failed too, but has a persistent volume, so it is not forced", failedVMWithVolume},
	} {
		fmt.Fprintf(out, "\n%s: %s\n", incident.machine, incident.story)
		if err := incident.stage(sim, incident.machine); err != nil {
			return err
		}
		machine := azure.MCMMachine(azure.MCMOwner(cluster), incident.machine, &azure.MCMSpec{DataDisks: []azure.MCMDataDisk{{LUN: 0}}})
		if err := tearDown(ctx, out, provider, machine, true, cleanup.WithClock(clock)); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "\nLeft in the cloud:", sim.Snapshot().Names())
	return nil
}

func failedVM(sim *azuresim.Sim, name string) error { return addFailedVM(sim, name) }

func failedVMWithVolume(sim *azuresim.Sim, name string) error {
	volume, err := sim.AddDisk(azuresim.Disk{Name: "pvc-7f3a", Tags: map[string]string{"k8s-azure-created-by": "kubernetes-azure-dd"}})
	if err != nil {
		return err
	}
	return addFailedVM(sim, name, azuresim.VMDisk{Name: volume.Name, Attach: true, LUN: 1})
}

func addFailedVM(sim *azuresim.Sim, name string, more ...azuresim.VMDisk) error {
	_, nicErr := sim.AddNIC(azuresim.NIC{Name: name + "-nic", Tags: clusterTags()})
	_, vmErr := sim.AddVM(azuresim.VM{
		Name: name, Tags: clusterTags(), Age: 72 * time.Hour, Failed: true, MarkedForDeletion: true,
		NICs:      []azuresim.Ref{{Name: name + "-nic"}},
		OSDisk:    azuresim.VMDisk{Name: name + "-os-disk"},
		DataDisks: append(more, azuresim.VMDisk{Name: name + "-0-data-disk"}),
	})
	return errors.Join(nicErr, vmErr)
}

func refusedCreate(sim *azuresim.Sim, name string) error {
	_, nicErr := sim.AddNIC(azuresim.NIC{Name: name + "-nic", Tags: clusterTags(), ReservedFor: name})
	_, diskErr := sim.AddDisk(azuresim.Disk{Name: name + "-0-data-disk", Tags: clusterTags()})
	return errors.Join(nicErr, diskErr)
}

// simulatorConfig points the SDK at the simulator, in process.
func simulatorConfig(sim *azuresim.Sim) azure.Config {
	return azure.Config{
		Subscription:  azuresim.DefaultSubscription,
		ResourceGroup: azuresim.DefaultResourceGroup,
		Credential:    dummyCredential{},
		ClientOptions: &arm.ClientOptions{ClientOptions: policy.ClientOptions{
			Transport: &http.Client{Transport: sim},
			Cloud: cloud.Configuration{Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
				cloud.ResourceManager: {Endpoint: azuresim.Endpoint, Audience: azuresim.Endpoint},
			}},
		}},
	}
}

type dummyCredential struct{}

func (dummyCredential) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "dummy", ExpiresOn: time.Now().Add(time.Hour)}, nil
}
