package azure_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/azure"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestConformance(t *testing.T) { scenariotest.Conform(t, harness) }

func harness(convention cleanup.Convention) scenariotest.Harness {
	return harnessOn(azuresim.New(azuresim.Config{}), convention)
}

func harnessOn(sim *azuresim.Sim, convention cleanup.Convention) scenariotest.Harness {
	return scenariotest.Harness{
		Driver:  scenarios.Driver{Sim: sim, Clock: cloudsim.NewFastClock(1), Convention: convention},
		Cloud:   sim,
		Connect: func(context.Context) (cleanup.Provider, error) { return azure.New(scenarios.Config(sim)) },
		Seed: func(spec providertest.Spec) (cleanup.Machine, string, error) {
			return seedSpec(sim, convention, spec, false)
		},
	}
}

func seedSpec(sim *azuresim.Sim, convention cleanup.Convention, spec providertest.Spec, failed bool) (cleanup.Machine, string, error) {
	const age = 24 * time.Hour
	name := spec.Name
	m := azure.MCMMachine(azure.MCMOwner(spec.Cluster), name, &azure.MCMSpec{DataDisks: []azure.MCMDataDisk{{}}})
	key, value, osDisk, dataDisk := "kubernetes.io-cluster-"+spec.Cluster, "1", name+"-os-disk", name+"-0-data-disk"
	providerID := "azure:///" + azuresim.DefaultLocation + "/" + name
	if convention == cleanup.CAPI {
		m = azure.CAPIMachine(azure.CAPIOwner(spec.Cluster), name, &azure.CAPISpec{DataDisks: []string{"etcd"}, PublicIP: spec.Address})
		key, value, osDisk, dataDisk = "sigs.k8s.io_cluster-api-provider-azure_cluster_"+spec.Cluster, "owned", name+"_OSDisk", name+"_etcd"
		providerID = "azure:///subscriptions/" + azuresim.DefaultSubscription + "/resourceGroups/" + strings.ToLower(azuresim.DefaultResourceGroup) +
			"/providers/Microsoft.Compute/virtualMachines/" + name
	} else if spec.Address {
		m.Expect = append(m.Expect, cleanup.Expected{Kind: "ip", Name: "pip-" + name}) // MCM makes none.
	}

	var errs scenario.Errors
	tags := map[string]string{key: value}
	if convention == cleanup.MCM {
		tags["kubernetes.io-role-node"] = "1"
	}
	nic := azuresim.NIC{Name: name + "-nic", Tags: tags, Age: age}
	if spec.Address {
		errs.Made(sim.AddPublicIP(azuresim.PublicIP{Name: "pip-" + name, Tags: tags, Age: age}))
		nic.PublicIPs = []azuresim.Ref{{Name: "pip-" + name, Cascade: spec.Cascade}}
	}
	errs.Made(sim.AddNIC(nic))
	if spec.NoVM {
		if convention == cleanup.CAPI { // A disk has the tags of the VM that made it.
			tags = scenario.Merged(tags, map[string]string{"Name": name})
		}
		errs.Made(sim.AddDisk(azuresim.Disk{Name: dataDisk, Tags: tags, Age: age}))
		return m, "", errs.Err()
	}
	errs.Made(sim.AddVM(azuresim.VM{
		Name: name, Tags: tags, Age: age,
		// Nothing can be attached to a VM whose delete has failed.
		Failed: failed, MarkedForDeletion: failed && len(spec.Attached) == 0,
		NICs:      []azuresim.Ref{{Name: nic.Name, Cascade: spec.Cascade}},
		OSDisk:    azuresim.VMDisk{Name: osDisk, Cascade: spec.Cascade},
		DataDisks: []azuresim.VMDisk{{Name: dataDisk, Cascade: spec.Cascade}},
	}))
	for i, foreign := range spec.Attached {
		disk := azuresim.Disk{Name: foreign.Name, Age: time.Hour}
		if foreign.PersistentVolume {
			disk.Tags = map[string]string{key: value, "k8s-azure-created-by": "kubernetes-azure-dd"}
		}
		errs.Made(sim.AddDisk(disk))
		errs.Made(sim.AttachDisk(name, azuresim.DiskAttachment{ID: disk.Name, LUN: i + 1, Cascade: foreign.Cascade}))
	}
	return m, providerID, errs.Err()
}
