package pressure_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/graph"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/providers/azure"
)

func TestAKeepTagThatComesDuringASlowRead(t *testing.T) {
	for _, name := range []string{"m1", "m1-0-data-disk"} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cloud := azureCloud{azuresim.New(azuresim.Config{})}
				must(cloud.AddNIC(azuresim.NIC{Name: "m1-nic", Tags: azureTags(), Age: day}))
				must(cloud.AddVM(azuresim.VM{
					Name: "m1", Tags: azureTags(), Age: day, NICs: []azuresim.Ref{{Name: "m1-nic"}},
					OSDisk: azuresim.VMDisk{Name: "m1-os-disk"}, DataDisks: []azuresim.VMDisk{{Name: "m1-0-data-disk", Cascade: true}},
				}))
				engine, m := cloud.engine(), azure.MCMMachine(azure.MCMOwner("c"), "m1", &azure.MCMSpec{DataDisks: []azure.MCMDataDisk{{}}})
				var kept graph.Resource
				for _, r := range must(engine.Inspect(t.Context(), m)).Graph.Resources() {
					if r.Name == name {
						kept = r
					}
				}
				person := must(azure.New(azurescenarios.Config(cloud.Sim)))
				var once sync.Once
				cloud.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.Reads(), cloudsim.Target("m1-os-disk")), After: func() {
					once.Do(func() {
						time.Sleep(2 * time.Second)
						person.Apply(t.Context(), []cleanup.Action{{Verb: cleanup.Mark, Resource: kept, Tags: map[string]string{cleanup.TagKeep: "1"}}})
						time.Sleep(45 * time.Second)
					})
				}})
				stepUntil(t, engine, m, never)
				time.Sleep(10 * time.Minute)
				if _, left := cloud.Snapshot().Find(cloudsim.Kind(kept.Kind), name); !left {
					t.Error("it was deleted")
				}
			})
		})
	}
}

func TestSlowFailuresStarveNoOtherDelete(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud, m := azureCloud{azuresim.New(azuresim.Config{})}, azure.MCMMachine(azure.MCMOwner("c"), "m1", nil)
		for i := range 3 {
			m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.Disk, Name: must(cloud.AddDisk(azuresim.Disk{Name: fmt.Sprint("d", i), Tags: azureTags(), Age: day})).Name})
		}
		failing := cloudsim.All(cloudsim.On(cloudsim.Delete), cloudsim.Not(cloudsim.Target("d2")))
		cloud.Inject(cloudsim.Fault{When: failing, Refuse: cloudsim.Internal(), Before: func() { time.Sleep(30 * time.Second) }})
		engine := cloud.engine(cleanup.WithParallelism(1))
		for range 5 {
			must(engine.Step(t.Context(), m))
			time.Sleep(time.Minute)
		}
		if _, left := cloud.Snapshot().Find(cloudsim.Disk, "d2"); left {
			t.Error("the sound disk is left")
		}
	})
}
