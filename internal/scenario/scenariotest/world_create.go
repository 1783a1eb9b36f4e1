package scenariotest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/internal/scenario"
)

// unborn returns a machine that a driver is yet to create.
func (w *world) unborn(maker, name string) *machine {
	m := &machine{maker: maker}
	m.Machine = w.Machine(cluster, name)
	m.Machine.UID = maker
	w.locked(func() { w.made++ })
	return m
}

// enlist makes a machine live.
func (w *world) enlist(m *machine) {
	w.locked(func() {
		w.live[m.maker] = cleanup.Live{Name: m.Machine.Name, CloudName: m.Machine.Name, ProviderID: m.ProviderID}
	})
}

// signed returns the driver's create, which signs its work for the oracle.
func (w *world) signed(m *machine) cleanup.CreateFunc {
	return func(ctx context.Context, attempt cleanup.Attempt) (string, error) {
		signature, failed := w.oracle.Attempt(m.maker, m.Machine.Name)
		attempt.Tags = scenario.Merged(attempt.Tags, signature)
		providerID, err := w.Create(ctx, cluster, m.Machine.Name, attempt)
		if err != nil {
			// It may have failed because somebody deleted what it had made.
			w.check("when a create failed", w.oracle.Safe())
			failed()
		}
		return providerID, err
	}
}

// bringUp calls Create until the machine has a VM, which must then stay.
func (w *world) bringUp(dice *rand.Rand, engine *cleanup.Engine, m *machine) {
	for began := time.Now(); ; {
		creation, err := engine.Create(w.t.Context(), m.Machine, w.signed(m))
		if err == nil && creation.RetryAfter == 0 && w.oracle.Stands(m.maker) {
			m.ProviderID = creation.ProviderID
			return
		}
		if w.overdue(fmt.Sprintf("the create of %s (%s, %v)", m.maker, creation.Status, err), creation.Clearing) {
			return
		}
		w.requeue(dice, max(creation.RetryAfter, 3*time.Second), began)
	}
}

// succeed makes a new machine under the name of one that has gone.
func (w *world) succeed(dice *rand.Rand, engine *cleanup.Engine, gone *machine) {
	w.saw(nameReused)
	m := w.unborn(gone.maker+"-again", gone.spec.Name)
	w.enlist(m)
	w.bringUp(dice, engine, m)
	w.enlist(m)
}

// addInterruptedCreate has a process die in mid-create, and the machine deleted.
func (w *world) addInterruptedCreate(name string) {
	m := w.unborn(name, name)
	w.features[interruptedCreate] = true
	w.enlist(m)
	w.oracle.Condemn(m.maker)
	w.actors = append(w.actors, func(dice *rand.Rand) {
		ctx, crash := context.WithTimeout(w.t.Context(), between(dice, time.Second, 90*time.Second))
		defer crash()
		for engine := w.Engine(w.t); ctx.Err() == nil; {
			_, err := engine.Create(ctx, m.Machine, w.signed(m))
			m.Machine.LastCreate = time.Now()
			if err == nil && w.oracle.Stands(m.maker) {
				break
			}
			time.Sleep(between(dice, time.Second, 15*time.Second))
		}
		if _, done := w.tearDown(dice, m); done {
			w.checkAtRest(m)
		}
	})
}
