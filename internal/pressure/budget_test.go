package pressure_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/providers/azure"
)

// beside tears a machine down while others keep the engine busy, and returns how long that took.
func beside(t *testing.T, cloud azureCloud, engine *cleanup.Engine, others int, work func(ctx context.Context, i int) time.Duration) time.Duration {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	for i := range others {
		running.Go(func() {
			for ctx.Err() == nil {
				time.Sleep(work(ctx, i))
			}
		})
	}
	time.Sleep(3 * time.Minute)
	start := time.Now()
	if result, err := engine.Run(ctx, cloud.machine("good")); !result.Done {
		t.Errorf("it is %v, %v", result, err)
	}
	if _, left := cloud.Snapshot().Find(cloudsim.NIC, "good-nic"); left {
		t.Error("its NIC is left")
	}
	return time.Since(start)
}

func TestBlockedMachinesStarveNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := azureCloud{azuresim.New(azuresim.Config{})}
		engine := cloud.engine(cleanup.WithRateShare(0.1))
		var blocked []cleanup.Machine
		for i := range 30 {
			blocked = append(blocked, cloud.machine(nameOf(i), cleanup.TagKeep))
		}
		took := beside(t, cloud, engine, len(blocked), func(ctx context.Context, i int) time.Duration {
			result, _ := engine.Step(ctx, blocked[i])
			return result.RetryAfter
		})
		// It takes longer if a look has given way for as long as it may.
		if took > 2*time.Minute {
			t.Errorf("it took %v", took)
		}
	})
}

func TestInspectionsStarveNoTeardown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := azureCloud{azuresim.New(azuresim.Config{})}
		engine, live := cloud.engine(cleanup.WithRateShare(0.02)), cloud.machine("live")
		beside(t, cloud, engine, 1, func(ctx context.Context, _ int) time.Duration {
			_, _ = engine.Inspect(ctx, live)
			return 6 * time.Second
		})
	})
}

func TestLongListingsStarveNoTeardown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := azureCloud{azuresim.New(azuresim.Config{Config: cloudsim.Config{RoundTrip: cloudsim.Instant()}, PageSize: 1})}
		for i := range 60 {
			cloud.machine(nameOf(i))
		}
		engine := cloud.engine(cleanup.WithRateShare(0.05))
		beside(t, cloud, engine, 2, func(ctx context.Context, _ int) time.Duration {
			_, _ = engine.List(ctx, azure.MCMOwner("c"))
			return 10 * time.Second
		})
	})
}

func TestAMarkThatWaitsForTheBudgetIsNeitherRefusedNorOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := awsCloud{awssim.New(awssim.Config{})}
		for i := range 15 {
			cloud.instance(nameOf(i), 2)
		}
		var keep []string
		for _, r := range cloud.Snapshot().Resources {
			if r.Kind == cloudsim.Disk {
				keep = append(keep, r.ID)
			}
		}
		// 30 marks at one in 50 s outlast every limit.
		sweepAll(t, cloud.engine(cleanup.WithRateShare(0.002)), cleanup.SweepKeep(keep...))
		time.Sleep(2 * time.Hour)
		sweepAll(t, cloud.engine(), cleanup.SweepNothingRetained())
		if left := len(cloud.Snapshot().Resources); left != len(keep) {
			t.Errorf("%d resources are left, of %d kept disks", left, len(keep))
		}
	})
}

func TestASweepOfMoreThanItHasUnderWay(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 1,100 machines")
	}
	synctest.Test(t, func(t *testing.T) {
		cloud := awsCloud{awssim.New(awssim.Config{})}
		for i := range 1100 {
			cloud.instance(nameOf(i), 0)
		}
		sweepAll(t, cloud.engine())
		if left := cloud.Snapshot().Names(); len(left) > 0 {
			t.Errorf("%d resources are left", len(left))
		}
	})
}

func TestALongListingKeepsToTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := azureCloud{azuresim.New(azuresim.Config{Config: cloudsim.Config{RoundTrip: cloudsim.Instant()}, PageSize: 1})}
		for i := range 100 {
			cloud.machine(nameOf(i))
		}
		if listed, err := cloud.engine().List(t.Context(), azure.MCMOwner("c")); len(listed) != 100 {
			t.Errorf("%d machines are listed: %v", len(listed), err)
		}
	})
}
