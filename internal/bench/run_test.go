package bench_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/internal/bench"
)

// ample is the deadline of what is not judged by its time.
const ample = 12 * time.Hour

// simulated runs f on virtual time.
func simulated[T any](t *testing.T, f func(context.Context) (T, error)) (result T) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*ample)
		defer cancel()
		var err error
		if result, err = f(ctx); err != nil {
			t.Fatalf("%.2000v", err)
		}
	})
	return result
}

func usage(t *testing.T, work bench.Work, deadline time.Duration, way bench.Way) bench.Usage {
	t.Helper()
	return simulated(t, func(ctx context.Context) (bench.Usage, error) { return work.Run(ctx, deadline, way) })
}

func hasLimits(t *testing.T, cloud bench.Cloud) bool {
	t.Helper()
	site, err := cloud.New(bench.Setup{})
	if err != nil {
		t.Fatal(err)
	}
	return len(site.ReadLimits()) > 0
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
	return fleet.Sweep(ctx, engine)
}

func byBaseline(ctx context.Context, fleet bench.Fleet) error { return fleet.Baseline(ctx) }

// baselineOf fails the row if the baseline does not finish, as there is then nothing to compare with.
func baselineOf(t *testing.T, work bench.Work) bench.Usage {
	t.Helper()
	u := usage(t, work, ample, byBaseline)
	if u.Unfinished != nil {
		t.Fatalf("the baseline: %.2000v", u.Unfinished)
	}
	return u
}

var floors memo[time.Duration]

func floorOf(t *testing.T, work bench.Work) time.Duration {
	t.Helper()
	// The floor's calls take no time and never fail, so many rows have the same.
	if work.RoundTrip = 0; work.Trouble != bench.Neighbour {
		work.Trouble = bench.Quiet
	}
	return floors.of(work, func() time.Duration { return simulated(t, work.Floor) })
}

// memo keeps what several rows need, so that it is measured once whichever of them are picked.
type memo[T any] struct{ entries sync.Map }

type entry[T any] struct {
	sync.Mutex
	value T
	known bool
}

func (m *memo[T]) of(work bench.Work, measure func() T) T {
	stored, _ := m.entries.LoadOrStore(fmt.Sprintf("%+v", work), &entry[T]{})
	e := stored.(*entry[T])
	e.Lock()
	defer e.Unlock()
	if !e.known {
		e.value, e.known = measure(), true
	}
	return e.value
}
