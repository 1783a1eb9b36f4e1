package ratelimit_test

import (
	"context"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/internal/ratelimit"
)

type clock struct{ now time.Time }

func (c *clock) Now() time.Time { return c.now }

func (c *clock) Sleep(_ context.Context, d time.Duration) error {
	c.now = c.now.Add(d)
	return nil
}

// budgets has 20 tokens for reads, and 40 for writes.
var budgets = []ratelimit.Budget{{Key: "b", Burst: 40, PerSecond: 16}}

func newCall() (*ratelimit.Call, *clock) {
	c := &clock{time.Unix(1e9, 0)}
	return &ratelimit.Call{View: ratelimit.View{Limiter: &ratelimit.Limiter{}, Clock: c, Share: 1}, Progress: func() {}}, c
}

func TestThrottlingHalvesTheRateUntilItIsRegained(t *testing.T) {
	for name, c := range map[string]struct {
		answers   int
		gap, then time.Duration
		perSecond float64
	}{
		"never throttled":         {0, 0, 0, 16},
		"once":                    {1, 0, 0, 8},
		"many at the same moment": {5, 0, 0, 8},
		"twice":                   {2, time.Second, 0, 16 * 0.255},
		"again and again":         {20, time.Second, 0, 1},
		"half regained":           {1, 0, 25 * time.Second, 12},
		"regained":                {1, 0, time.Hour, 16},
	} {
		call, clock := newCall()
		call.Reserve(1, budgets)
		for range c.answers {
			clock.now = clock.now.Add(c.gap)
			call.Throttled()
		}
		clock.now = clock.now.Add(c.then)
		wait, ok := time.Duration(0), true
		for ok {
			wait, ok = call.Reserve(1, budgets)
		}
		if want := time.Duration(float64(time.Second) / c.perSecond); (wait - want).Abs() > time.Millisecond {
			t.Errorf("%s: a token takes %v, want %v", name, wait, want)
		}
	}
}

func TestPassesPayAheadAndGetBackWhatIsUnused(t *testing.T) {
	call, _ := newCall()
	admitted := func(fill float64) (passes []*ratelimit.Pass) {
		for pass := call.NewPass(); pass.Admit(budgets, fill, 3) == 0; pass = call.NewPass() {
			passes = append(passes, pass)
		}
		return passes
	}
	looks, others := admitted(0.5), admitted(0)
	if len(looks) != 4 || len(others) != 3 {
		t.Fatalf("%d looks and then %d others began", len(looks), len(others))
	}
	for _, pass := range append(looks, others...) {
		call.Charge(ratelimit.WithPass(t.Context(), pass), budgets[0])
		pass.End()
	}
	if again := admitted(0); len(again) != 5 {
		t.Errorf("%d passes began on the 13 tokens that are left", len(again))
	}
}
