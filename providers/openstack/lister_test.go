package openstack_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

// sweep runs one that must be done.
func (f *fixture) sweep(owner cleanup.Owner, live ...cleanup.Live) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Hour)
	defer cancel()
	result, err := f.engine().Sweep(ctx, owner, func(context.Context) ([]cleanup.Live, error) { return live, nil }, cleanup.SweepAllowNoneLive())
	if err != nil || !result.Done {
		f.t.Errorf("the sweep gives %+v, %v", result, err)
	}
}

func TestEveryPageIsRead(t *testing.T) {
	inFixture(t, sim.Config{PageSize: 2}, func(f *fixture) {
		for i := range 5 {
			f.id(f.AddServer(mcmServer("worker")))
			f.id(f.AddServer(mcmServer(fmt.Sprint("orphan-", i))))
		}
		if result := f.run(mcmWorker()); !result.Done || len(f.everything()) != 15 {
			t.Errorf("the teardown ends %v, and leaves %q", result, f.Snapshot().Names())
		}
		f.sweep(mcmWorker().Owner)
		f.wantLeft()
	})
}

func TestALargeSweepKeepsToItsBudget(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		for i := range 200 {
			f.id(f.AddPort(sim.Port{Name: fmt.Sprint("orphan-", i), Tags: classPortTags(), Age: time.Hour}))
		}
		start := time.Now()
		result, err := f.engine(cleanup.WithRateShare(0.1)).Sweep(f.t.Context(), mcmWorker().Owner,
			func(context.Context) ([]cleanup.Live, error) { return nil, nil }, cleanup.SweepAllowNoneLive(), cleanup.SweepMaxOrphans(200))
		// A tenth of the reads and writes of three services is 45 a second.
		if rate := float64(len(f.Calls())) / time.Since(start).Seconds(); err != nil || !result.Done || rate > 45 {
			t.Errorf("the sweep makes %.0f calls a second, and gives %v, %v", rate, result.Done, err)
		}
		f.wantLeft()
	})
}

func TestASweepTakesPartsThatNameAServerWhichIsGone(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddVolume(sim.Volume{Name: "a", Metadata: classTags(), Age: time.Hour, AttachedTo: sim.Image}))
		f.id(f.AddPort(sim.Port{Name: "b", Tags: classPortTags(), Age: time.Hour, DeviceOwner: "compute:nova", DeviceID: sim.Image}))
		f.sweep(mcmWorker().Owner)
		f.wantLeft()
	})
}

func TestASweepTakesNoSubportOrCopyForAMachine(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(mcmServer("worker")))
		f.id(f.AddTrunk(sim.Trunk{Port: "worker", Subports: []string{f.id(f.AddPort(sim.Port{Name: "pod", Tags: classPortTags(), Age: time.Hour}))}}))
		f.id(f.AddVolume(sim.Volume{Name: "former", Metadata: classTags(), Age: time.Hour, FromSnapshot: true}))
		all := f.everything()
		f.sweep(mcmWorker().Owner, cleanup.Live{Name: "worker"})
		f.wantLeft(all...)
	})
}

func TestASweepOfCAPOsMachinesSparesTheBastion(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(capoServer("ours", "ours-bastion")))
		f.id(f.AddServer(capoServer("theirs", "worker-1")))
		live := cleanup.Live{Name: "machine", ProviderID: "openstack:///" + f.id(f.AddServer(capoServer("ours", "worker")))}
		staying := f.everything()
		f.id(f.AddServer(capoServer("ours", "worker-1")))
		f.id(f.AddPort(capoPort("ours", "stillborn-0")))
		f.id(f.AddVolume(capoRoot("stillborn")))
		f.sweep(capiWorker(nil).Owner, live)
		f.wantLeft(staying...)
	})
}
