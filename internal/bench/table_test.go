package bench_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/internal/bench"
)

// The rows are tests only because virtual time needs one. A row fails if a
// teardown goes wrong, never for missing its target.
var printTable = flag.Bool("table", false, "run the benchmarks, and print their table")

type row struct {
	cloud, work               string
	measured, floor, baseline string
	target                    string
	reached                   bool
}

// table is written by one row at a time, and read when all have ended.
var table []row

func TestMain(m *testing.M) {
	status := m.Run()
	if *printTable {
		fmt.Println("\n| Cloud | Work | Measured | Floor | Baseline | Target | Reached |\n|---|---|---|---|---|---|---|")
		reached := 0
		for _, r := range table {
			verdict := "no"
			if r.reached {
				verdict, reached = "yes", reached+1
			}
			fmt.Printf("| %s | %s | %s | %s | %s | %s | %s |\n", r.cloud, r.work, r.measured, r.floor, r.baseline, r.target, verdict)
		}
		fmt.Printf("\nreached %d of %d\n", reached, len(table))
	}
	os.Exit(status)
}

func TestTable(t *testing.T) {
	if !*printTable {
		t.Skip("`make bench` runs it")
	}
	for _, cloud := range bench.Clouds() {
		for _, rows := range []struct {
			name    string
			measure func(*testing.T, bench.Cloud) []row
		}{
			{"one", oneMachine}, {"reserved", reservedNIC}, {"gone", alreadyGone}, {"shutdown", longShutdown},
			{"sweep", sweeps}, {"workers", workers}, {"batches", batches}, {"scale", scale},
		} {
			t.Run(cloud.Name+"/"+rows.name, func(t *testing.T) {
				defer func() {
					if t.Failed() { // It still counts.
						table = append(table, row{cloud: cloud.Name, work: rows.name, measured: "failed"})
					}
				}()
				for _, r := range rows.measure(t, cloud) {
					r.cloud = cloud.Name
					table = append(table, r)
				}
			})
		}
	}
}

// simulated runs f on virtual time.
func simulated[T any](t *testing.T, f func(context.Context) (T, error)) (result T) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()
		var err error
		if result, err = f(ctx); err != nil {
			t.Fatalf("%.2000v", err)
		}
	})
	return result
}

// usage stages the work, and measures one way to tear it down.
func usage(t *testing.T, work bench.Work, tearDown func(context.Context, bench.Fleet) error) bench.Usage {
	t.Helper()
	return simulated(t, func(ctx context.Context) (bench.Usage, error) {
		fleet, err := work.Stage(bench.Setup{})
		if err != nil {
			return bench.Usage{}, err
		}
		return bench.Measure(fleet, func() error { return tearDown(ctx, fleet) })
	})
}

func byStep(ctx context.Context, fleet bench.Fleet) error {
	engine, err := fleet.Engine()
	if err != nil {
		return err
	}
	return fleet.Step(ctx, engine)
}

func bySweep(ctx context.Context, fleet bench.Fleet) error {
	engine, err := fleet.Engine()
	if err != nil {
		return err
	}
	return fleet.Sweep(ctx, engine, func() {})
}

func byBaseline(ctx context.Context, fleet bench.Fleet) error { return fleet.Baseline(ctx) }
