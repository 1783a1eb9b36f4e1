package bench_test

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/internal/bench"
)

// The rows are tests only because virtual time needs one. A row fails if a
// promise is broken, never for missing its target.
var printTable = flag.Bool("table", false, "run the benchmarks, and print their table")

const fastest = 50 * time.Millisecond

var roundTrips = []time.Duration{fastest, 500 * time.Millisecond, 2 * time.Second}

// setting is where a benchmark runs.
type setting struct {
	cloud     bench.Cloud
	roundTrip time.Duration
}

func (s setting) work(machines int, shapes ...bench.Shape) bench.Work {
	return bench.Work{Cloud: s.cloud, RoundTrip: s.roundTrip, Seed: 1, Shapes: shapes, Machines: machines}
}

type benchmark struct {
	// name is what ROWS picks it by.
	name    string
	measure func(*testing.T, setting) []row
	// only names the one cloud that it applies to.
	only string
	// limited is set if it needs a cloud with rate limits.
	limited bool
	// alone is set if it measures this process, which no other may then share.
	alone bool
}

func benchmarks() []benchmark {
	return []benchmark{
		{name: "machine", measure: oneMachine},
		{name: "reserved", measure: reservedNIC, only: "Azure"},
		{name: "gone", measure: alreadyGone},
		{name: "sweep", measure: sweep},
		{name: "workers", measure: workers},
		{name: "failing", measure: troubledSweep(bench.Failing, "2% of calls failing")},
		{name: "hanging", measure: troubledSweep(bench.Hanging, "1% of calls hanging")},
		{name: "neighbour", measure: neighbour, limited: true},
		{name: "batches", measure: batches, only: "AWS"},
		{name: "scale", measure: scale, alone: true},
		{name: "twins", measure: twins, only: "AWS", alone: true},
	}
}

// table has a section for each benchmark in each setting. It is printed when all have ended.
var table []*section

func TestMain(m *testing.M) {
	status := m.Run()
	if *printTable {
		if measuresCPU {
			fmt.Fprintf(os.Stderr, "it took %.0f s of CPU\n", processCPU().Seconds())
		}
		render(os.Stdout, table)
	}
	os.Exit(status)
}

func TestTable(t *testing.T) {
	if !*printTable {
		t.Skip("`make bench` runs it")
	}
	for _, cloud := range bench.Clouds() {
		for _, b := range slices.DeleteFunc(benchmarks(), func(b benchmark) bool {
			return b.only != "" && b.only != cloud.Name || b.limited && !hasLimits(t, cloud)
		}) {
			for _, roundTrip := range roundTrips {
				t.Run(fmt.Sprint(cloud.Name, "/", b.name, "/", roundTrip), func(t *testing.T) {
					s := &section{setting{cloud, roundTrip}, []row{{work: b.name, measured: "failed"}}} // A failure still counts.
					table = append(table, s)
					if !b.alone {
						t.Parallel() // It waits here until those that run alone have ended.
					}
					s.rows = b.measure(t, s.setting)
				})
			}
		}
	}
	debug.SetGCPercent(400) // What is still to run is judged in simulated time, so memory can buy speed.
}
