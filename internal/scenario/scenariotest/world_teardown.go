package scenariotest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// addTeardown has a seeded machine deleted, and may have its name taken again.
func (w *world) addTeardown(m *machine) {
	w.oracle.Condemn(m.maker)
	if m.twinned || chance(w.dice, 0.5) {
		m.Machine.ProviderID, m.Machine.AllInstances = m.ProviderID, !m.twinned && chance(w.dice, 0.5)
	}
	narrowed := w.Twins && m.Machine.ProviderID != "" && !m.Machine.AllInstances
	reused, second := !m.twinned && (!m.copied || !w.Twins) && chance(w.dice, 0.1), chance(w.dice, 0.15)
	m.contested = reused
	w.actors = append(w.actors, func(dice *rand.Rand) {
		engine, done := w.tearDown(dice, m)
		if done && reused && !m.unmarkable.Load() {
			w.succeed(dice, pick(dice, engine, w.Engine(w.t)), m)
		}
		// By its name alone, a further teardown would mean the successor.
		if done && (!reused || narrowed) {
			w.checkAtRest(m)
		}
	})
	if second && (!reused || narrowed) {
		w.features[twoEngines] = true
		m.forgotten.Store(true)
		w.actors = append(w.actors, func(dice *rand.Rand) { w.tearDown(dice, m) })
	}
	if !m.spec.Cascade && !m.spec.NoVM && !reused && !m.twinned && chance(w.dice, 0.4) {
		m.hosts, m.contested = true, true
		w.actors = append(w.actors, func(dice *rand.Rand) { w.keepLate(dice, m) })
	}
	if m.evictable() && !reused && chance(w.dice, 0.6) {
		m.contested = true
		w.actors = append(w.actors, func(dice *rand.Rand) {
			time.Sleep(between(dice, 0, time.Minute))
			for w.storm.short(time.Now()) { // It could leave nothing to delete, and so no call to fail.
				time.Sleep(5 * time.Second)
			}
			if w.Outsider.Evict(m.vm) == nil { // It may have gone already.
				w.saw(eviction)
			}
		})
	}
}

// evictable is false if an eviction would take a kept disk along, or lose what only the VM leads to, whatever the library does.
func (m *machine) evictable() bool {
	return m.spec.Cascade && !m.endangers && m.Machine.ProviderID == ""
}

// tearDown steps until Done, and returns the engine that got there.
func (w *world) tearDown(dice *rand.Rand, m *machine) (engine *cleanup.Engine, done bool) {
	time.Sleep(between(dice, 0, 5*time.Second))
	engine = w.Engine(w.t)
	for began := time.Now(); ; {
		var result cleanup.Result
		var err error
		stormy := w.storm.raging()
		died := w.storm.mortal(w.t.Context(), dice, time.Second, func(ctx context.Context) { result, err = engine.Step(ctx, m.Machine) })
		switch {
		case result.Done:
			w.spareUnvouched(m, result)
			w.check("at Done", w.gone(m))
			w.locked(func() { delete(w.live, m.maker) })
			return engine, true
		case died:
			w.saw(crash)
			m.forgotten.Store(true)
			engine = w.Engine(w.t)
		case err != nil:
			w.check("in a pass", err)
			return engine, false
		case result.Stalled && !stormy && w.mustStall(m, result):
			w.saw(stall)
			return engine, false
		case w.overdue(m.maker, result):
			return engine, false
		}
		w.requeue(dice, result.RetryAfter, began)
	}
}

// gone is the oracle's verdict, but for the stated limit on marks that the cloud refuses.
func (w *world) gone(m *machine) error {
	if err := w.oracle.Gone(m.maker); err == nil || !m.forgotten.Load() || !w.oracle.ExcuseUnmarkable(m.maker, cleanup.TagMachine, refusedMarks) {
		return err
	}
	m.unmarkable.Store(true)
	w.saw(markRefused)
	return w.oracle.Gone(m.maker)
}

// mustStall reports whether the cloud has left no safe way on: the VM refuses the
// update that would save a disk, or is stuck while force could damage one or does nothing.
// The change during the slow call can be a reason too.
func (w *world) mustStall(m *machine, result cleanup.Result) bool {
	cause, _ := result.Cause()
	return cause.Reason == cleanup.BlockedWouldCascade && m.endangers || cause.Reason == cleanup.BlockedForceWithheld && m.hosts ||
		cause.Reason == cleanup.BlockedOverdue && cause.Kind == graph.VM && w.ForceFails || w.slow.explains(m, result)
}

// checkAtRest makes one more pass with no memory, once reads have caught up.
func (w *world) checkAtRest(m *machine) {
	time.Sleep(max(time.Until(w.storm.calm), 0) + 10*time.Minute)
	provider, err := w.Connect(w.t.Context())
	w.check("at rest", err)
	engine, err := cleanup.New(provider, cleanup.WithHook(func(e cleanup.Event) {
		if e.Type == cleanup.EventAction {
			w.check("at rest", fmt.Errorf("a pass sent %s for %s", e.Action.Verb, e.Action.Resource.Label()))
		}
	}))
	w.check("at rest", err)
	if result, err := engine.Step(w.t.Context(), m.Machine); !result.Done {
		w.check("at rest", errors.Join(fmt.Errorf("a pass gives %v", result), err))
	}
	w.check("at rest", w.oracle.Gone(m.maker))
}
