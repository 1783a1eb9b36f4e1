package providertest

import (
	"context"
	"crypto/rand"
	"runtime/pprof"
	"strings"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// slowDelete is long for a pass, and too short to count as stuck.
func slowDelete(t *trial) Fault {
	takes := t.Slow
	if stuck := t.provider().Scope().StuckAfter; stuck > 0 {
		takes = min(takes, stuck/2)
	}
	return Fault{Effect: Slow, Writes: true, Kind: graph.VM, Takes: takes}
}

// nonBlocking adds to the limit that every pass of every test is held to.
func nonBlocking(g group) {
	g.try("slow-delete", func(t *trial) {
		m := t.make(bare())
		t.fail(slowDelete(t))
		t.tearDown(t.engine(), m)
	})
	for _, effect := range []Effect{Throttle, Break} {
		g.try("no-retries/"+string(effect), func(t *trial) { doesNotRetry(t, effect) })
	}
	g.try("no-goroutine-left", func(t *trial) {
		if t.RealTime {
			t.Skip("a connection pool keeps goroutines of its own")
		}
		m := t.make(endangering(bare()))
		engine := t.engine()
		t.wantDone(t.drive(func() (result cleanup.Result, stop bool) {
			if left := goroutinesLeftBy(t, func(ctx context.Context) { result, _ = engine.Step(ctx, m.Machine) }); left != "" {
				t.Errorf("blocking: a pass left a goroutine behind:\n%s", left)
			}
			return result, false
		}))
		t.wantOnlyGone(m.Own)
	})
}

func doesNotRetry(t *trial, effect Effect) {
	m := t.make(cascading())
	vm := t.observed(m)[t.vmOf(m)]
	t.fail(Fault{Effect: effect, Writes: true})
	calls, start := t.record(), time.Now()
	t.provider().Apply(t.Context(), []cleanup.Action{{Verb: cleanup.Delete, Resource: vm}})
	writes := 0
	for _, call := range calls() {
		if call.Writes {
			writes++
		}
	}
	if took := time.Since(start); writes > 1 || took > t.PassLimit {
		t.Errorf("blocking: a refused delete was sent %d times in %v; switch the SDK's retries off", writes, took)
	}
}

// goroutinesLeftBy returns the stacks of what f started and did not end. A
// profiler label, which goroutines inherit, tells them from other tests'.
func goroutinesLeftBy(t *trial, f func(context.Context)) (stacks string) {
	label := rand.Text()
	pprof.Do(t.Context(), pprof.Labels("providertest", label), f)
	synctest.Wait()
	var profile strings.Builder
	t.must("the goroutine profile", pprof.Lookup("goroutine").WriteTo(&profile, 1))
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(stack, label) {
			stacks += stack + "\n"
		}
	}
	return stacks
}
