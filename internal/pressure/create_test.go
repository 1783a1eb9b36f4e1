package pressure_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
)

func TestACreateWhoseReplyIsLostKeepsItsDisk(t *testing.T) {
	for name, restarts := range map[string]bool{"one engine": false, "after a restart": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				config := azuresim.Config{Switches: azuresim.Switches{AttachingDiskReadsFree: true}}
				config.Staleness.ReadMissesNew, config.Latencies.CreateDisk = cloudsim.Exactly(4*time.Second), cloudsim.Exactly(6*time.Second)
				cloud := azureCloud{azuresim.New(config)}
				cloud.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Create, cloudsim.VM), cloudsim.Attempt(1)), LoseReply: true})
				driver := azurescenarios.Driver{Sim: cloud.Sim, Clock: cloudsim.NewFastClock(1), Convention: cleanup.MCM}
				create := scenariotest.CreateFunc(driver, "c", "m1")
				engine, m := cloud.engine(), driver.Machine("c", "m1")
				if _, err := engine.Create(t.Context(), m, create); err == nil {
					t.Fatal("the reply was not lost")
				}
				if restarts {
					engine = cloud.engine()
				}
				must(scenariotest.Create(t, engine, m, create))
				time.Sleep(10 * time.Minute)
				scenariotest.WantLeft(t, cloud, "vm/m1", "nic/m1-nic", "disk/m1-os-disk", "disk/m1-0-data-disk")
				// The same names would be left if the disk had been deleted, and the VM that this failed made again.
				for _, removed := range cloud.Snapshot().Removed {
					t.Errorf("%s %s was deleted", removed.Kind, removed.Name)
				}
			})
		})
	}
}

func TestAFailedVMIsClearedOnASlowCloud(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := azureCloud{azuresim.New(azuresim.Config{})}
		cloud.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Create, cloudsim.VM), cloudsim.Attempt(1)), FailOperation: cloudsim.NoCapacity()})
		driver := azurescenarios.Driver{Sim: cloud.Sim, Clock: cloudsim.NewFastClock(1), Convention: cleanup.MCM}
		engine, m, create := cloud.engine(), driver.Machine("c", "m1"), scenariotest.CreateFunc(driver, "c", "m1")
		if _, err := engine.Create(t.Context(), m, create); err == nil {
			t.Fatal("the first create did not fail")
		}
		time.Sleep(5 * time.Minute)
		cloud.Inject(cloudsim.Fault{When: cloudsim.Reads(azuresim.AnyKind), Before: func() { time.Sleep(4 * time.Second) }})
		if creation := must(scenariotest.Create(t, engine, m, create)); !creation.Called {
			t.Errorf("the VM that never came up was left, and is %v", creation.Status)
		}
	})
}
