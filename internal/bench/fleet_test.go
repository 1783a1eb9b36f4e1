package bench_test

import (
	"fmt"
	"testing"

	"github.com/machinegraph/machinegraph/internal/bench"
)

const fleetSize = 1000

func describe(u bench.Usage) string {
	return fmt.Sprintf("%.0f s, %d calls, %.2f%% throttled", u.Time.Seconds(), u.Calls, 100*float64(u.Throttled)/float64(u.Calls))
}

func fleetOf(cloud bench.Cloud, shapes ...bench.Shape) bench.Work {
	return bench.Work{Cloud: cloud, Seed: 1, Shapes: shapes, Machines: fleetSize}
}

func sweeps(t *testing.T, cloud bench.Cloud) []row {
	rows := []row{sweep(t, "1,000 cascading machines in one Sweep", fleetOf(cloud, bench.Shape{Cascade: true}))}
	// On the other clouds a sweep keeps a disk that does not cascade.
	if cloud.Name == "Azure" {
		rows = append(rows, sweep(t, "1,000 machines in one Sweep, not cascading", fleetOf(cloud, bench.Shape{})))
	}
	return rows
}

func sweep(t *testing.T, name string, work bench.Work) row {
	ours, floor := usage(t, work, bySweep), simulated(t, work.Floor)
	ratio := ours.Time.Seconds() / floor.Seconds()
	return row{
		work: name, measured: fmt.Sprintf("%s (%.2f x)", describe(ours), ratio),
		floor: fmt.Sprintf("%.0f s", floor.Seconds()), baseline: describe(usage(t, work, byBaseline)),
		target: "1.5 x, under 1%", reached: ratio <= 1.5 && 100*ours.Throttled < ours.Calls,
	}
}

func workers(t *testing.T, cloud bench.Cloud) []row {
	work := fleetOf(cloud, bench.Shape{Cascade: true}, bench.Shape{})
	ours, baseline := usage(t, work, byStep), usage(t, work, byBaseline)
	return []row{{
		work: "1,000 machines by 50 workers, half cascading", measured: describe(ours),
		floor: fmt.Sprintf("%.0f s", simulated(t, work.Floor).Seconds()), baseline: describe(baseline),
		target: "the baseline, under 1%", reached: ours.Time < baseline.Time && 100*ours.Throttled < ours.Calls,
	}}
}

func batches(t *testing.T, cloud bench.Cloud) []row {
	if cloud.Name != "AWS" {
		return nil
	}
	work := fleetOf(cloud, bench.Shape{Cascade: true, NoAddress: true})
	ours, baseline := usage(t, work, bySweep), usage(t, work, byBaseline)
	each := func(u bench.Usage) string {
		return fmt.Sprintf("%.2f calls a machine, %.0f s", float64(u.Calls)/fleetSize, u.Time.Seconds())
	}
	return []row{{
		work: "Sweep of 1,000, cascading, no address", measured: each(ours), baseline: each(baseline),
		floor: fmt.Sprintf("%.0f s", simulated(t, work.Floor).Seconds()), target: "0.5 calls", reached: 2*ours.Calls <= fleetSize,
	}}
}
