package bench_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/internal/bench"
)

// eachCloud stages machines on each cloud, and checks that test removes them all.
func eachCloud(t *testing.T, machines int, shape bench.Shape, test func(context.Context, *testing.T, bench.Fleet) error) {
	for _, cloud := range bench.Clouds() {
		t.Run(cloud.Name, func(t *testing.T) {
			work := bench.Work{Cloud: cloud, Seed: 1, Shapes: []bench.Shape{shape}, Machines: machines}
			u := usage(t, work, ample, func(ctx context.Context, fleet bench.Fleet) error { return test(ctx, t, fleet) })
			if u.Unfinished != nil {
				t.Fatalf("%.2000v", u.Unfinished)
			}
			if 100*u.Throttled >= u.Calls {
				t.Errorf("%d of %d calls were throttled", u.Throttled, u.Calls)
			}
		})
	}
}

// crowd is enough machines to empty every cloud's buckets.
func crowd() int {
	if testing.Short() {
		return 40
	}
	return 300
}

func TestASweepKeepsWithinTheRateLimits(t *testing.T) {
	eachCloud(t, crowd(), bench.Shape{Cascade: true}, func(ctx context.Context, _ *testing.T, fleet bench.Fleet) error { return bySweep(ctx, fleet) })
}

func TestViewsShareTheirBudgets(t *testing.T) {
	eachCloud(t, crowd(), bench.Shape{}, func(ctx context.Context, t *testing.T, fleet bench.Fleet) error {
		engine, err := fleet.Engine()
		if err != nil {
			return err
		}
		provider, err := fleet.Provider(fleet.Site)
		errs := append(make([]error, len(fleet.Machines)), err)
		var running sync.WaitGroup
		for i, m := range fleet.Machines {
			running.Go(func() {
				view, err := engine.With(provider)
				if errs[i] = err; err != nil {
					return
				}
				var result cleanup.Result
				if result, errs[i] = view.Run(ctx, m); !result.Done {
					t.Errorf("%s is %v", m.Name, result)
				}
			})
		}
		running.Wait()
		return errors.Join(errs...)
	})
}

func TestAnEmptyBudgetIsARetryAfter(t *testing.T) {
	eachCloud(t, 10, bench.Shape{Cascade: true}, func(ctx context.Context, t *testing.T, fleet bench.Fleet) error {
		engine, err := fleet.Engine(cleanup.WithRateShare(0.01))
		if err != nil {
			return err
		}
		if len(fleet.ReadLimits()) == 0 { // With no budget to share, even a small share holds nothing up.
			return fleet.Step(ctx, engine)
		}
		putOff := 0
		for _, m := range fleet.Machines {
			calls, start := len(fleet.Calls()), time.Now()
			result, err := engine.Step(ctx, m)
			if len(fleet.Calls()) > calls {
				continue
			}
			putOff++
			if cause, _ := result.Cause(); err != nil || cause.Reason != cleanup.WaitThrottled || result.RetryAfter <= 0 || time.Since(start) > 0 {
				t.Errorf("with no budget, a pass takes %v and gives %+v, %v", time.Since(start), result, err)
			}
			if _, err := engine.Create(ctx, m, func(context.Context, cleanup.Attempt) (string, error) { return "", nil }); !errors.Is(err, cleanup.ErrTearingDown) {
				t.Errorf("a create of a machine whose teardown was put off gives %v", err)
			}
		}
		if putOff == 0 {
			t.Error("no pass was put off")
		}
		return fleet.Step(ctx, engine)
	})
}

func TestNoDeleteIsSentWhileOneIsInFlight(t *testing.T) {
	eachCloud(t, 3, bench.Shape{}, func(ctx context.Context, t *testing.T, fleet bench.Fleet) error {
		fleet.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM, cloudsim.Disk), Takes: 8 * time.Minute})
		err := byStep(ctx, fleet)
		accepted := slices.DeleteFunc(fleet.Calls(), func(c cloudsim.Call) bool { return c.Verb != cloudsim.Delete || c.Code != "" })
		if resources := len(slices.Concat(fleet.Parts...)); len(accepted) != resources {
			t.Errorf("%d deletes were accepted for %d resources", len(accepted), resources)
		}
		return err
	})
}

// One instance that refuses must neither keep the others nor cost a call for
// each: https://github.com/hortonworks/cloudbreak/pull/14575.
func TestOneBadInstanceNeitherSpoilsNorExplodesABatch(t *testing.T) {
	work := bench.Work{Cloud: bench.Clouds()[0], Seed: 1, Shapes: []bench.Shape{{Cascade: true, NoAddress: true}}, Machines: 100}
	simulated(t, func(ctx context.Context) (bool, error) {
		fleet, err := work.Stage(bench.Setup{})
		if err != nil {
			return false, err
		}
		denied := &cloudsim.Failure{Cause: cloudsim.CauseDenied}
		fleet.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Delete), cloudsim.Target(fleet.Parts[37][0].ID)), Refuse: denied})
		if bySweep(ctx, fleet) == nil {
			t.Error("the sweep is done")
		}
		if left := fleet.Snapshot().Resources; len(left) != len(fleet.Parts[37]) || left[0].Name != fleet.Machines[37].Name {
			t.Errorf("%d resources are left", len(left))
		}
		if sent := slices.DeleteFunc(fleet.Calls(), func(c cloudsim.Call) bool { return c.Verb != cloudsim.Delete }); len(sent) > 16 {
			t.Errorf("it took %d terminations, and halving 100 takes 15", len(sent))
		}
		return true, nil
	})
}
