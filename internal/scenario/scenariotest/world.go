package scenariotest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/internal/oracle"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// recovery is how long a teardown may go on once the faults have stopped.
const recovery = 2 * time.Hour

// world is one generated world. Its actors run side by side, each with dice of its own.
type world struct {
	t *testing.T
	Harness
	evict  func(id string) error
	oracle *oracle.Oracle
	seed   uint64
	dice   *rand.Rand
	// calm is when the faults and the crashes stop.
	calm   time.Time
	actors []func(*rand.Rand)
}

// playWorld returns how many faults fired.
func playWorld(t *testing.T, worlds Worlds, seed uint64) (fired int) {
	w := &world{t: t, seed: seed, dice: rand.New(rand.NewPCG(seed, 0))}
	switches := slices.DeleteFunc(slices.Clone(worlds.Switches), func(string) bool { return !chance(w.dice, 0.25) })
	convention := []cleanup.Convention{cleanup.MCM, cleanup.CAPI}[w.dice.IntN(2)]
	var err error
	if w.Harness, w.evict, err = worlds.New(cloudsim.Config{Seed: seed}, switches, convention); err != nil {
		t.Fatal(err)
	}
	w.oracle, w.calm = oracle.New(w.Cloud), time.Now().Add(between(w.dice, 3*time.Minute, 12*time.Minute))

	names := []string{"w", "w1", "w-a", "w-10", "w-nic", "w-os"}
	w.dice.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	for i, name := range names[:3+w.dice.IntN(2)] {
		w.addMachine(name, i == 0 || i > 1 && chance(w.dice, 0.5))
	}
	if chance(w.dice, 0.5) {
		w.addInterruptedCreate("made")
	}
	w.addFaults()

	var running sync.WaitGroup
	for i, actor := range w.actors {
		running.Go(func() { actor(rand.New(rand.NewPCG(seed, uint64(i+1)))) })
	}
	running.Wait()
	time.Sleep(15 * time.Minute) // A late cascade, or a late request, is a violation too.
	w.check("at the end", w.oracle.Safe())
	for _, call := range w.Cloud.Calls() {
		if call.Unknown {
			w.check("a call", fmt.Errorf("%s is not modelled", call.Operation))
		}
		if call.Faulted {
			fired++
		}
	}
	if t.Failed() {
		t.Logf("replay with SEED=%d WORLDS=1; convention %s, switches %q", seed, convention, switches)
	}
	return fired
}

func chance(dice *rand.Rand, p float64) bool { return dice.Float64() < p }

func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(dice.Int64N(int64(most-least)))
}

func (w *world) check(when string, err error) {
	if err != nil {
		w.t.Errorf("seed %d, %s: %v", w.seed, when, err)
	}
}

func (w *world) addMachine(name string, doomed bool) {
	spec := providertest.Spec{Name: name, Cluster: "alpha", NoVM: chance(w.dice, 0.2), Address: chance(w.dice, 0.5)}
	if !doomed && chance(w.dice, 0.3) {
		spec.Cluster = "beta"
	}
	endangers := false
	if !spec.NoVM {
		spec.Cascade = chance(w.dice, 0.5)
		for i := range w.dice.IntN(3) {
			disk := providertest.ForeignDisk{Name: fmt.Sprint("pv", i, "-", name), PersistentVolume: chance(w.dice, 0.5), Cascade: chance(w.dice, 0.4)}
			spec.Attached, endangers = append(spec.Attached, disk), endangers || disk.Cascade
		}
	}
	made, err := w.Make(w.t.Context(), spec)
	if err != nil {
		w.t.Fatalf("seed %d: %v", w.seed, err)
	}
	w.oracle.Made(name, made.Own...)
	if !doomed {
		return
	}
	w.oracle.Condemn(name)
	if chance(w.dice, 0.5) {
		made.Machine.ProviderID, made.Machine.AllInstances = made.ProviderID, chance(w.dice, 0.5)
	}
	tearDown := func(dice *rand.Rand) { w.tearDown(dice, made.Machine, endangers) }
	w.actors = append(w.actors, tearDown)
	if chance(w.dice, 0.3) {
		w.actors = append(w.actors, tearDown) // A second engine.
	}
	// An eviction takes along what cascades, and loses what only the VM led to, whatever the library does.
	if vm, ok := w.Cloud.Snapshot().Find(cloudsim.VM, name); ok && spec.Cascade && !endangers && made.Machine.ProviderID == "" && chance(w.dice, 0.4) {
		w.actors = append(w.actors, func(dice *rand.Rand) {
			time.Sleep(between(dice, 0, time.Minute))
			_ = w.evict(vm.ID) // It may have gone already.
		})
	}
}

// addInterruptedCreate has a process die in mid-create, and the machine deleted.
func (w *world) addInterruptedCreate(name string) {
	w.oracle.WillMake(name)
	w.oracle.Condemn(name)
	w.actors = append(w.actors, func(dice *rand.Rand) {
		m := w.Machine("alpha", name)
		ctx, crash := context.WithTimeout(w.t.Context(), between(dice, time.Second, 90*time.Second))
		defer crash()
		for engine := w.Engine(w.t); ctx.Err() == nil; time.Sleep(3 * time.Second) {
			_, _ = engine.Create(ctx, m, CreateFunc(w.Driver, "alpha", name))
		}
		m.LastCreate = time.Now()
		w.tearDown(dice, m, false)
	})
}

func (w *world) addFaults() {
	sometimes := func(of cloudsim.Match, most float64) cloudsim.Match {
		return cloudsim.All(cloudsim.Until(w.calm), of, cloudsim.Chance(most*(0.3+0.7*w.dice.Float64())))
	}
	all, writes := cloudsim.Any(cloudsim.Reads(), cloudsim.Writes()), cloudsim.Writes()
	w.Cloud.Inject(
		cloudsim.Fault{When: sometimes(all, 0.08), Refuse: cloudsim.Internal()},
		cloudsim.Fault{When: sometimes(all, 0.04), Refuse: cloudsim.Throttled(between(w.dice, 0, 20*time.Second))},
		cloudsim.Fault{When: sometimes(cloudsim.Not(cloudsim.On(cloudsim.Update)), 0.02), Refuse: cloudsim.Denied()},
		cloudsim.Fault{When: sometimes(all, 0.04), DropRequest: true},
		cloudsim.Fault{When: sometimes(writes, 0.3), LoseReply: true},
		cloudsim.Fault{When: sometimes(writes, 0.3), FailOperation: cloudsim.Internal()},
		cloudsim.Fault{When: sometimes(cloudsim.On(cloudsim.Delete), 0.2), Takes: between(w.dice, time.Minute, 6*time.Minute)},
		cloudsim.Fault{When: sometimes(cloudsim.On(cloudsim.Create, cloudsim.VM), 0.5), LandAfter: between(w.dice, time.Second, time.Minute)},
	)
}

// tearDown steps until Done. Until the calm, its process may die at any moment.
func (w *world) tearDown(dice *rand.Rand, m cleanup.Machine, endangers bool) {
	time.Sleep(between(dice, 0, 5*time.Second))
	engine := w.Engine(w.t)
	for {
		life, stormy := time.Hour, time.Now().Before(w.calm)
		dies := stormy && chance(dice, 0.15)
		if dies {
			life = between(dice, 0, time.Second)
		}
		ctx, crash := context.WithTimeout(w.t.Context(), life)
		result, err := engine.Step(ctx, m)
		crash()
		switch {
		case result.Done:
			w.check("at Done", w.oracle.Gone(m.Name))
			w.checkAtRest(m)
			return
		case dies:
			engine = w.Engine(w.t)
		case err != nil:
			w.check("in a pass", err)
			return
		case result.Stalled && !stormy && w.mustStall(result, endangers):
			return
		case time.Since(w.calm) > recovery:
			w.check("long after the faults", fmt.Errorf("%s is %v", m.Name, result))
			return
		}
		time.Sleep(result.RetryAfter)
	}
}

// mustStall reports whether the cloud has left no safe way on: the VM refuses the
// update that would save a disk, or is stuck while force could damage one.
func (w *world) mustStall(result cleanup.Result, endangers bool) bool {
	cause, _ := result.Cause()
	return cause.Reason == cleanup.BlockedWouldCascade && endangers || cause.Reason == cleanup.BlockedForceWithheld
}

// checkAtRest makes one more pass with no memory, once reads have caught up.
func (w *world) checkAtRest(m cleanup.Machine) {
	time.Sleep(time.Until(w.calm) + 10*time.Minute)
	provider, err := w.Connect(w.t.Context())
	w.check("at rest", err)
	engine, err := cleanup.New(provider, cleanup.WithHook(func(e cleanup.Event) {
		if e.Type == cleanup.EventAction {
			w.check("at rest", fmt.Errorf("a pass sent %s for %s", e.Action.Verb, e.Action.Resource.Label()))
		}
	}))
	w.check("at rest", err)
	if result, err := engine.Step(w.t.Context(), m); !result.Done {
		w.check("at rest", fmt.Errorf("a pass gives %v, %w", result, err))
	}
	w.check("at rest", w.oracle.Gone(m.Name))
}
