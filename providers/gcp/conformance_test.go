package gcp_test

import (
	"context"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/scenario"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/gcp"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestConformance(t *testing.T) { scenariotest.Conform(t, harness) }

func harness(convention cleanup.Convention) scenariotest.Harness {
	return harnessOn(gcpsim.New(gcpsim.Config{}), convention)
}

func harnessOn(sim *gcpsim.Sim, convention cleanup.Convention) scenariotest.Harness {
	return scenariotest.Harness{
		Driver:  scenarios.Driver{Sim: sim, Clock: cloudsim.NewFastClock(1), Convention: convention},
		Cloud:   sim,
		Connect: func(ctx context.Context) (cleanup.Provider, error) { return gcp.New(ctx, scenarios.Config(sim)) },
		Seed: func(spec providertest.Spec) (cleanup.Machine, string, error) {
			return seedSpec(sim, convention, spec, false)
		},
	}
}

func seedSpec(sim *gcpsim.Sim, convention cleanup.Convention, spec providertest.Spec, failed bool) (m cleanup.Machine, providerID string, err error) {
	const age = 24 * time.Hour
	name, scheme := spec.Name, "gce:///"
	m = gcp.MCMMachine(gcp.MCMOwner(spec.Cluster), name, &gcp.MCMSpec{})
	labels, networkTags := map[string]string{"k8s-cluster-name": spec.Cluster}, []string{"kubernetes-io-cluster-" + spec.Cluster, "kubernetes-io-role-node"}
	diskLabels := labels
	if convention == cleanup.CAPI {
		m, scheme = gcp.CAPIMachine(gcp.CAPIOwner(spec.Cluster), name, &gcp.CAPISpec{}), "gce://"
		labels, networkTags, diskLabels = map[string]string{"capg-cluster-" + spec.Cluster: "owned"}, []string{spec.Cluster}, nil
	}

	var errs scenario.Errors
	address := gcpsim.Address{Name: name, Labels: labels, Age: age}
	if spec.NoVM {
		errs.Made(sim.AddDisk(gcpsim.Disk{Name: name, Labels: labels, Age: age, SourceImage: "projects/p/global/images/i"}))
	} else {
		disk := gcpsim.DiskAttachment{New: gcpsim.Disk{Labels: diskLabels}, AutoDelete: spec.Cascade}
		instance := gcpsim.Instance{Name: name, Labels: labels, NetworkTags: networkTags, Age: age, Disks: []gcpsim.DiskAttachment{disk, disk}}
		if failed { // Nothing can be attached to an instance under repair.
			instance.State = gcpsim.Repairing
			if len(spec.Attached) > 0 {
				instance.State = gcpsim.Terminated
			}
		}
		errs.Made(sim.AddInstance(instance))
		if !spec.Cascade { // It would count as retained.
			m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.Disk, Name: name + "-1"})
		}
		address.Holder, providerID = name, scheme+gcpsim.DefaultProject+"/"+gcpsim.DefaultZone+"/"+name
	}
	if spec.Address {
		errs.Made(sim.AddAddress(address))
		m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.IP, Name: name})
	}
	for _, foreign := range spec.Attached {
		disk := gcpsim.Disk{Name: foreign.Name, Age: time.Hour}
		if foreign.PersistentVolume {
			disk.Labels, disk.Description = labels, `{"storage.gke.io/created-by":"pd.csi.storage.gke.io"}`
		}
		errs.Made(sim.AttachDisk(name, gcpsim.DiskAttachment{ID: errs.Made(sim.AddDisk(disk)).ID, AutoDelete: foreign.Cascade}))
	}
	return m, providerID, errs.Err()
}
