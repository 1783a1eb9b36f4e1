package importers

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	awsscenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	gcpscenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	openstackscenarios "github.com/machinegraph/machinegraph/internal/scenario/openstack"
	"github.com/machinegraph/machinegraph/providers/aws"
	"github.com/machinegraph/machinegraph/providers/azure"
	"github.com/machinegraph/machinegraph/providers/gcp"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// seeders make an old machine with some data disks, and a request for it.
var seeders = map[string]func(t *testing.T, disks int) (cloudsim.Cloud, capi.Request){
	"AWS": func(_ *testing.T, disks int) (cloudsim.Cloud, capi.Request) {
		sim, owner := awssim.New(awssim.Config{}), aws.CAPIOwner(clusterName, "ns")
		spec := awssim.Instance{Name: "m1", Tags: owner.Tags, Age: time.Hour}
		for range 1 + disks {
			spec.Volumes = append(spec.Volumes, awssim.VolumeAttachment{New: awssim.Volume{Name: "m1", Tags: owner.Tags}, DeleteOnTermination: true})
		}
		must(sim.AddInstance(spec))
		return sim, capi.Request{Provider: must(aws.New(awsscenarios.Config(sim))), Machine: aws.CAPIMachine(owner, "m1", &aws.CAPISpec{MachineName: "m"})}
	},
	"Azure": func(_ *testing.T, disks int) (cloudsim.Cloud, capi.Request) {
		sim, owner, spec := azuresim.New(azuresim.Config{}), azure.CAPIOwner(clusterName), &azure.CAPISpec{}
		must(sim.AddNIC(azuresim.NIC{Name: "m1-nic", Tags: owner.Tags, Age: time.Hour}))
		vm := azuresim.VM{Name: "m1", Tags: owner.Tags, Age: time.Hour, NICs: []azuresim.Ref{{Name: "m1-nic"}}, OSDisk: azuresim.VMDisk{Name: "m1_OSDisk"}}
		for i := range disks {
			spec.DataDisks, vm.DataDisks = append(spec.DataDisks, fmt.Sprint(i)), append(vm.DataDisks, azuresim.VMDisk{Name: fmt.Sprint("m1_", i), LUN: i})
		}
		must(sim.AddVM(vm))
		return sim, capi.Request{Provider: must(azure.New(azurescenarios.Config(sim))), Machine: azure.CAPIMachine(owner, "m1", spec)}
	},
	"GCP": func(t *testing.T, disks int) (cloudsim.Cloud, capi.Request) {
		sim, owner := gcpsim.New(gcpsim.Config{}), gcp.CAPIOwner(clusterName)
		spec := gcpsim.Instance{Name: "m1", Labels: owner.Tags, Age: time.Hour}
		for range 1 + disks {
			spec.Disks = append(spec.Disks, gcpsim.DiskAttachment{AutoDelete: true})
		}
		must(sim.AddInstance(spec))
		return sim, capi.Request{Provider: must(gcp.New(t.Context(), gcpscenarios.Config(sim))), Machine: gcp.CAPIMachine(owner, "m1", &gcp.CAPISpec{})}
	},
	"OpenStack": func(_ *testing.T, disks int) (cloudsim.Cloud, capi.Request) {
		sim, server, spec := openstacksim.New(openstacksim.Config{}), openstackscenarios.CAPIServer(clusterName, "m1"), &openstack.CAPISpec{}
		server.Volumes = server.Volumes[:1]
		for i := range disks {
			volume := openstacksim.Volume{Name: fmt.Sprint("m1-d", i), Description: "Additional block device for m1"}
			spec.BlockDevices, server.Volumes = append(spec.BlockDevices, fmt.Sprint("d", i)), append(server.Volumes, openstacksim.VolumeAttachment{New: volume})
		}
		must(sim.AddServer(server))
		return sim, capi.Request{Provider: must(openstack.New(openstackscenarios.Config(sim))), Machine: openstack.CAPIMachine(openstack.CAPIOwner(clusterName, "ns"), "m1", spec)}
	},
}

func noCreate(context.Context, cleanup.Attempt) (string, error) { return "", errors.New("it exists") }

func TestAHealthyMachineCostsOneCall(t *testing.T) {
	for cloud, seed := range seeders {
		t.Run(cloud, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sim, request := seed(t, 2)
				request.Machine.ProviderID = must(must(capi.NewLifecycle(capi.Settings{})).Create(t.Context(), request, noCreate)).ProviderID
				before := len(sim.Calls())
				outcome := must(must(capi.NewLifecycle(capi.Settings{})).Create(t.Context(), request, noCreate))
				if calls := sim.Calls()[before:]; !outcome.Done || len(calls) != 1 {
					t.Errorf("got %+v by the calls %+v", outcome, calls)
				}
			})
		})
	}
}

// The controller also resyncs, more often than any does.
func TestABlockedMachineCostsLittle(t *testing.T) {
	for cloud, seed := range seeders {
		for _, disks := range []int{1, 16} {
			for what, denied := range map[string]cloudsim.Match{"deletes": cloudsim.On(cloudsim.Delete), "all": nil, "disks": cloudsim.Reads(cloudsim.Disk)} {
				t.Run(fmt.Sprintf("%s/%d disks/%s", cloud, disks, what), func(t *testing.T) {
					limit := 1500
					if cloud == "OpenStack" && disks == 16 && what == "disks" {
						limit = 2000 // Cinder is searched for one name at a time. docs/cluster-api.md states this miss.
					}
					synctest.Test(t, func(t *testing.T) {
						sim, request := seed(t, disks)
						sim.Inject(cloudsim.Fault{When: denied, Refuse: cloudsim.Denied()})
						lifecycle, outcome := must(capi.NewLifecycle(capi.Settings{})), capi.Outcome{}
						for end := time.Now().Add(24 * time.Hour); time.Now().Before(end); time.Sleep(min(outcome.RetryAfter, time.Minute)) {
							if outcome = must(lifecycle.Delete(t.Context(), request)); outcome.Done {
								t.Fatal("it is done")
							}
						}
						if t.Log(len(sim.Calls()), "calls"); outcome.Reason != capi.ReasonDeletionBlocked || len(sim.Calls()) > limit {
							t.Errorf("it ended as %s: %s", outcome.Reason, outcome.Message)
						}
					})
				})
			}
		}
	}
}
