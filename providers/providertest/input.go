package providertest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
)

func badInput(g group) {
	cases := map[string]func(*cleanup.Machine){
		"no-name":                    func(m *cleanup.Machine) { m.Name = "" },
		"no-owner":                   func(m *cleanup.Machine) { m.Owner = cleanup.Owner{} },
		"malformed-provider-id":      func(m *cleanup.Machine) { m.ProviderID = "nonsense" },
		"another-clouds-provider-id": func(m *cleanup.Machine) { m.ProviderID = "providertest:///place/" + m.Name },
		// To ignore either of these would leak in silence.
		"unknown-convention": func(m *cleanup.Machine) { m.Owner.Convention = "providertest" },
		"unknown-kind":       func(m *cleanup.Machine) { m.Expect = []cleanup.Expected{{Kind: "providertest", Name: m.Name}} },
	}
	for _, what := range slices.Sorted(maps.Keys(cases)) {
		g.try(what, func(t *trial) {
			m := t.make(cascading())
			cases[what](&m.Machine)
			calls := t.record()
			for entry, err := range enter(t.Context(), t, m.Machine) {
				if !errors.Is(err, cleanup.ErrBadInput) {
					t.Errorf("bad input: %s returns %v, want ErrBadInput", entry, err)
				}
			}
			if made := calls(); len(made) > 0 {
				t.Errorf("bad input: calls were made: %v", made)
			}
			t.wantUntouched(m.Own)
		})
	}
}

// enter calls each of the engine's entries with a request that must fail.
func enter(ctx context.Context, t *trial, m cleanup.Machine) map[string]error {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, t.Patience)
	defer cancel()
	engine := t.engine()
	inspection, inspectErr := engine.Inspect(ctx, m)
	_, planErr := engine.Plan(ctx, m)
	stepped, stepErr := engine.Step(ctx, m)
	ran, runErr := engine.Run(ctx, m)
	if inspection.Status != "" || stepped.Done || ran.Done {
		t.Errorf("a request that must fail gives the status %q, and the results %v and %v", inspection.Status, stepped, ran)
	}
	return map[string]error{"Inspect": inspectErr, "Plan": planErr, "Step": stepErr, "Run": runErr}
}

func endedContext(g group) {
	ended := func(t *trial) context.Context {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		return ctx
	}
	g.try("engine", func(t *trial) {
		m := t.make(bare())
		for entry, err := range enter(ended(t), t, m.Machine) {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("ended context: %s returns %v", entry, err)
			}
		}
		t.wantOnlyGone(nil)
	})
	// The engine makes no call with an ended context, but one can end during a call.
	g.try("provider", func(t *trial) {
		m, provider := t.make(leftovers()), t.provider()
		for _, seen := range provider.Observe(ended(t), []cleanup.Query{t.query(m)}) {
			if seen.Err == nil && len(seen.Gaps) == 0 {
				t.Errorf("ended context: Observe reports no failure")
			}
		}
		observed := t.observed(m)
		for _, uid := range m.Own {
			for _, outcome := range provider.Apply(ended(t), []cleanup.Action{{Verb: cleanup.Delete, Resource: observed[uid]}}) {
				if outcome.Err == nil || cleanup.ClassOf(outcome.Err) == cleanup.NotFound {
					t.Errorf("ended context: the delete of %s gives %v", t.label(uid), outcome.Err)
				}
			}
		}
		t.wantOnlyGone(nil)
	})
	g.try("during-a-teardown", func(t *trial) {
		m, engine := t.make(bare()), t.engine()
		const allowed = time.Second
		ctx, cancel := context.WithTimeout(t.Context(), allowed)
		defer cancel()
		start := time.Now()
		result, err := engine.Run(ctx, m.Machine)
		if took := time.Since(start); took > 2*allowed || !result.Done && !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("ended context: given %v, Run took %v and returns %v", allowed, took, err)
		}
		t.tearDown(engine, m)
	})
}
