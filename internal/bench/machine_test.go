package bench_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/internal/bench"
	"github.com/machinegraph/machinegraph/internal/scenario"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
)

var seeds = flag.Int("seeds", 300, "how many simulators each one-machine row is measured on")

func single(cloud bench.Cloud, seed int, shape bench.Shape) bench.Work {
	return bench.Work{Cloud: cloud, Seed: uint64(seed + 1), Shapes: []bench.Shape{shape}, Machines: 1}
}

func oneMachine(t *testing.T, cloud bench.Cloud) (rows []row) {
	for _, shape := range []bench.Shape{{Cascade: true}, {}, {Failed: true, Cascade: true}, {Failed: true}} {
		var ours, baseline bench.Usage
		var floor time.Duration
		most := 0
		for seed := range *seeds {
			work := single(cloud, seed, shape)
			u, b := usage(t, work, byStep), usage(t, work, byBaseline)
			ours.Time, ours.Calls, most = ours.Time+u.Time, ours.Calls+u.Calls, max(most, u.Calls)
			baseline.Time, baseline.Calls = baseline.Time+b.Time, baseline.Calls+b.Calls
			floor += simulated(t, work.Floor)
		}
		state, cascade := "healthy", "not cascading"
		if shape.Failed {
			state = map[bool]string{true: "Failed", false: "stopped"}[cloud.Name == "Azure"]
		}
		if shape.Cascade {
			cascade = "cascading"
		}
		ratio, n := ours.Time.Seconds()/floor.Seconds(), float64(*seeds)
		rows = append(rows, row{
			work:     fmt.Sprintf("One machine, %s, %s", state, cascade),
			measured: fmt.Sprintf("%.1f s (%.2f x), %.1f calls (worst %d)", ours.Time.Seconds()/n, ratio, float64(ours.Calls)/n, most),
			floor:    fmt.Sprintf("%.1f s", floor.Seconds()/n),
			baseline: fmt.Sprintf("%.1f s, %.0f calls", baseline.Time.Seconds()/n, float64(baseline.Calls)/n),
			target:   "1.15 x, 40 calls",
			reached:  ratio <= 1.15 && ours.Calls <= 40**seeds,
		})
	}
	return rows
}

// reservedNIC begins at a different moment of the reservation with each seed.
func reservedNIC(t *testing.T, cloud bench.Cloud) []row {
	if cloud.Name != "Azure" {
		return nil
	}
	all := azurescenarios.All()
	story := all[slices.IndexFunc(all, func(s scenario.Scenario) bool { return s.Name == "nic-reserved-after-refused-create" })]
	var worst time.Duration
	for seed := range *seeds {
		worst = max(worst, simulated(t, func(ctx context.Context) (time.Duration, error) {
			stage, err := story.Build(scenario.Setup{Config: cloudsim.Config{Seed: uint64(seed + 1)}})
			if err != nil {
				return 0, err
			}
			calls := stage.Cloud.Calls()
			end := calls[len(calls)-1].Time.Add(180 * time.Second) // The last call is the refused create.
			time.Sleep(time.Duration(seed) * 170 * time.Second / time.Duration(*seeds))
			engine, err := cleanup.New(stage.Provider)
			if err != nil {
				return 0, err
			}
			if _, err := bench.Measure(stage.Cloud, func() error { _, err := engine.Run(ctx, stage.Machine); return err }); err != nil {
				return 0, err
			}
			for _, call := range stage.Cloud.Calls() {
				if call.Verb == cloudsim.Delete && call.Kind == cloudsim.NIC && call.Code == "" && !call.Time.Before(end) {
					return call.Time.Sub(end), nil
				}
			}
			return 0, errors.New("no delete was accepted after the reservation")
		}))
	}
	return []row{{
		work: "NIC reserved", measured: fmt.Sprintf("accepted at most %.1f s after its end", worst.Seconds()),
		target: "15 s", reached: worst <= 15*time.Second,
	}}
}

func alreadyGone(t *testing.T, cloud bench.Cloud) []row {
	return simulated(t, func(ctx context.Context) ([]row, error) {
		fleet, err := single(cloud, 0, bench.Shape{}).Stage(bench.Setup{})
		if err != nil {
			return nil, err
		}
		if err := fleet.Baseline(ctx); err != nil {
			return nil, err
		}
		time.Sleep(10 * time.Minute)
		engine, err := fleet.Engine()
		if err != nil {
			return nil, err
		}
		var result cleanup.Result
		u, err := bench.Measure(fleet, func() (err error) {
			result, err = engine.Step(ctx, fleet.Machines[0])
			return err
		})
		kinds, names := fleet.Kinds(), 1+len(fleet.Machines[0].Expect)
		return []row{{
			work:     "Machine already gone",
			measured: fmt.Sprintf("%s in one pass, %d writes, %d reads", result, u.Writes, u.Calls-u.Writes),
			target:   fmt.Sprintf("no write, %d reads (%d kinds, %d names)", kinds+names, kinds, names),
			reached:  result.Done && u.Writes == 0 && u.Calls <= kinds+names,
		}}, err
	})
}

func longShutdown(t *testing.T, cloud bench.Cloud) []row {
	var latest time.Duration
	most := 0
	for seed := range *seeds {
		// Around 17 minutes, so that no one poll is always the one that sees it.
		takes := 17*time.Minute + time.Duration(seed-*seeds/2)*time.Minute/time.Duration(*seeds)
		u := usage(t, single(cloud, seed, bench.Shape{Cascade: true}), func(ctx context.Context, fleet bench.Fleet) error {
			fleet.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM), Takes: takes})
			var noticed time.Time
			// Azure's and GCP's own limit is 10 minutes, after which force would end the wait.
			engine, err := fleet.Engine(cleanup.WithStuckAfter(20*time.Minute), cleanup.WithHook(func(e cleanup.Event) {
				waits := slices.ContainsFunc(e.Result.Remaining, func(item cleanup.Item) bool { return item.Kind == "vm" })
				if e.Type == cleanup.EventPass && !waits && noticed.IsZero() {
					noticed = e.Time
				}
			}))
			if err != nil {
				return err
			}
			err = fleet.Step(ctx, engine)
			for _, removal := range fleet.Snapshot().Removed {
				if removal.Kind == cloudsim.VM {
					latest = max(latest, noticed.Sub(removal.Time))
				}
			}
			return err
		})
		most = max(most, u.Calls)
	}
	return []row{{
		work: "17 minute shutdown", measured: fmt.Sprintf("at most %d calls, noticed within %.0f s", most, latest.Seconds()),
		target: "60 calls, 60 s", reached: most <= 60 && latest <= time.Minute,
	}}
}
