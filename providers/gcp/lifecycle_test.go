package gcp_test

import (
	"context"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

type lifecycleWorld struct {
	*gcpsim.Sim
	scenariotest.Harness
	scenario.Errors
}

func lifecycle(t *testing.T, test func(*testing.T, *lifecycleWorld)) {
	scenariotest.EachSwitch(t, scenarios.Switches(), func(t *testing.T, on []string) {
		w, config := &lifecycleWorld{}, gcpsim.Config{PageSize: 2}
		w.Check(scenario.SwitchOn(&config.Switches, on))
		w.Sim = gcpsim.New(config)
		w.Harness = scenariotest.Harness{
			Cloud: w.Sim, Driver: scenarios.Driver{Sim: w.Sim, Clock: cloudsim.NewFastClock(1), Convention: cleanup.MCM},
			Connect: func(ctx context.Context) (cleanup.Provider, error) { return gcp.New(ctx, scenarios.Config(w.Sim)) },
		}
		if test(t, w); w.Err() != nil {
			t.Error(w.Err())
		}
	})
}

// openshift/installer#10586: a request ID that is used again replays its failure.
func TestRetryGetsANewRequestID(t *testing.T) {
	for name, faults := range map[string][]cloudsim.Fault{
		"operations-listed":     nil,
		"operations-not-listed": {{When: cloudsim.On(cloudsim.List, cloudsim.Operation), Refuse: cloudsim.Denied()}},
	} {
		t.Run(name, func(t *testing.T) {
			lifecycle(t, func(t *testing.T, w *lifecycleWorld) {
				w.Inject(faults...)
				repair := w.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Create, cloudsim.VM), FailOperation: cloudsim.NoCapacity()})
				m, create := w.Machine("c", "m1"), scenariotest.CreateFunc(w.Driver, "c", "m1")
				if _, err := scenariotest.Create(t, w.Engine(t), m, create); err == nil {
					t.Fatal("the first insert succeeded")
				}
				repair()
				time.Sleep(time.Minute)
				_, err := scenariotest.Create(t, w.Engine(t), m, create)
				w.Check(err)
				scenariotest.WantLeft(t, w.Sim, "vm/m1", "disk/m1")
			})
		})
	}
}

// mitchellh/vagrant-google#112
func TestForeignDiskOfTheSameNameIsNotCleared(t *testing.T) {
	lifecycle(t, func(t *testing.T, w *lifecycleWorld) {
		w.Made(w.AddDisk(gcpsim.Disk{Name: "m1", Age: time.Hour}))
		creation, err := scenariotest.Create(t, w.Engine(t), w.Machine("c", "m1"), scenariotest.CreateFunc(w.Driver, "c", "m1"))
		if err == nil || len(creation.Clearing.Kept) != 1 || len(w.Snapshot().Removed) > 0 {
			t.Errorf("got %+v, %v", creation, err)
		}
	})
}

// JetBrains/teamcity-google-agent#14: a preempted instance is only stopped.
func TestSweep(t *testing.T) {
	lifecycle(t, func(t *testing.T, w *lifecycleWorld) {
		labels := map[string]string{"k8s-cluster-name": "c"}
		instance := func(name, zone string, tags ...string) {
			w.Made(w.AddInstance(gcpsim.Instance{Name: name, Zone: zone, Labels: labels, NetworkTags: append(tags, "kubernetes-io-cluster-c"), Age: time.Hour}))
		}
		instance("bastion", "")
		instance("other-zone", gcpsim.DefaultRegion+"-d", "kubernetes-io-role-node")
		w.Made(w.AddDisk(gcpsim.Disk{Name: "static-pv", Labels: labels, Age: time.Hour}))
		w.Made(w.AddDisk(gcpsim.Disk{Name: "pending-1", Labels: labels, Age: time.Hour, SourceImage: "projects/p/global/images/i"}))
		w.Made(w.AddAddress(gcpsim.Address{Name: "nat", Labels: labels, Age: time.Hour}))
		want := w.Snapshot().Names()
		instance("preempted", "", "kubernetes-io-role-node")
		w.Check(w.Evict("preempted", cloudsim.EvictStop))
		w.Made(w.AddDisk(gcpsim.Disk{Name: "stillborn", Labels: labels, Age: time.Hour, SourceImage: "projects/p/global/images/i"}))

		elsewhere := "gce:///" + gcpsim.DefaultProject + "/" + gcpsim.DefaultRegion + "-d/other-zone"
		w.SweepTwice(t, gcp.MCMOwner("c"), []cleanup.Live{{ProviderID: elsewhere}, {Name: "pending"}}, cleanup.SweepNothingRetained(), cleanup.SweepAllowNoneLive())
		scenariotest.WantLeft(t, w.Sim, want...)
	})
}

func TestSecondDiskIsNotANeighboursBootDisk(t *testing.T) {
	lifecycle(t, func(t *testing.T, w *lifecycleWorld) {
		w.Made(w.AddDisk(gcpsim.Disk{Name: "db-1", Labels: map[string]string{"k8s-cluster-name": "c", "name": "pool"}, Age: time.Hour}))
		for _, name := range []string{"db-1", "db"} {
			if result, err := w.Engine(t).Run(t.Context(), w.Machine("c", name)); err != nil || !result.Done || len(result.Kept) != 1 {
				t.Errorf("machine %s: %v, %v", name, result, err)
			}
		}
		scenariotest.WantLeft(t, w.Sim, "disk/db-1")
		w.SweepTwice(t, gcp.MCMOwner("c"), nil, cleanup.SweepAllowNoneLive(), cleanup.SweepNothingRetained())
		scenariotest.WantLeft(t, w.Sim)
	})
}

func TestAttachedDiskWithAnAmbiguousNameStillGoes(t *testing.T) {
	lifecycle(t, func(t *testing.T, w *lifecycleWorld) {
		boot := gcpsim.DiskAttachment{New: gcpsim.Disk{Labels: map[string]string{"k8s-cluster-name": "c"}}}
		w.Made(w.AddInstance(gcpsim.Instance{Name: "db-1", NetworkTags: []string{"kubernetes-io-cluster-c"}, Age: time.Hour, Disks: []gcpsim.DiskAttachment{boot}}))
		_, err := w.Engine(t).Run(t.Context(), w.Machine("c", "db-1"))
		w.Check(err)
		scenariotest.WantLeft(t, w.Sim)
	})
}
