package providertest

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
)

func stateless(g group) {
	for _, s := range shapes() {
		g.try("every-pass-is-the-first/"+s.name, func(t *trial) {
			m := t.make(s.Spec)
			t.wantDone(t.drive(func() (cleanup.Result, bool) { return t.step(t.engine(), m), false }))
			t.wantOnlyGone(m.Own)
		})
	}
	crashing, stride := []shape{{"bare", endangering(bare())}}, 5
	if !testing.Short() {
		stride = 1
		crashing = append(crashing, shape{"cascading", endangering(cascading())}, shape{"leftovers", leftovers()})
	}
	for _, s := range crashing {
		calls := 0
		g.within(g.t, func(t *trial) { calls = crashAt(t, s.Spec, &crash{}) })
		for n := 0; n < calls; n += stride {
			g.try(fmt.Sprintf("crash/%s/before-call-%d", s.name, n+1), func(t *trial) { crashAt(t, s.Spec, &crash{at: n + 1}) })
			g.try(fmt.Sprintf("crash/%s/after-call-%d", s.name, n+1), func(t *trial) { crashAt(t, s.Spec, &crash{at: n + 1, after: true}) })
		}
	}
}

// crashAt loses an engine, lets a new one finish, and returns how many provider calls the first made.
func crashAt(t *trial, spec Spec, c *crash) int {
	m := withID(t.make(spec))
	ctx, cancel := t.patiently()
	defer cancel()
	c.Provider, c.die = t.provider(), cancel
	// One call at a time, so that there is an instant between any two.
	if result, _ := t.engineOn(c, cleanup.WithParallelism(1)).Run(ctx, m.Machine); result.Done {
		t.wantGone(m.Own, "when the result is Done")
	}
	// After one call is before the next, so each instant is tried with a quick restart and a slow one.
	if c.after {
		time.Sleep(t.Quiet)
	}
	t.tearDown(t.engine(), m)
	return int(c.calls.Load())
}

// crash is a provider whose process dies at one of its calls.
type crash struct {
	cleanup.Provider
	at    int
	after bool
	die   func()
	calls atomic.Int64
}

func (c *crash) Observe(ctx context.Context, queries []cleanup.Query) []cleanup.Observation {
	return mortal(ctx, c, c.Provider.Observe, queries, cleanup.Observation{Err: context.Canceled})
}

func (c *crash) Apply(ctx context.Context, actions []cleanup.Action) []cleanup.Outcome {
	return mortal(ctx, c, c.Provider.Apply, actions, cleanup.Outcome{Err: context.Canceled})
}

func mortal[Q, A any](ctx context.Context, c *crash, call func(context.Context, []Q) []A, requests []Q, lost A) []A {
	if int(c.calls.Add(1)) != c.at {
		return call(ctx, requests)
	}
	if c.after {
		call(ctx, requests)
	}
	c.die()
	return slices.Repeat([]A{lost}, len(requests))
}
