package providertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func sweeps(g group) {
	for _, marked := range []bool{true, false} {
		g.try(fmt.Sprint("list/marked-", marked), func(t *trial) { lists(newFleet(t, marked)) })
		g.try(fmt.Sprint("orphans-go/marked-", marked), func(t *trial) { orphansGo(newFleet(t, marked)) })
	}
	g.try("dry-run", func(t *trial) {
		f := newFleet(t, true)
		time.Sleep(f.MinAge)
		result, err := f.sweep(f.live, cleanup.SweepDryRun())
		i := slices.IndexFunc(result.Orphans, func(o cleanup.Orphan) bool { return o.Machine.Name == "worker-1" })
		if err != nil || result.Done || i < 0 || len(result.Orphans[i].Plan.Steps) == 0 {
			t.Errorf("a dry run gives %+v, %v", result, err)
		}
		f.wantUnchanged()
	})
	g.try("refusals", func(t *trial) { refusals(newFleet(t, true)) })
	for _, kind := range []graph.Kind{graph.VM, graph.Disk} {
		g.try("partial-listing/"+string(kind), func(t *trial) {
			f := newFleet(t, true)
			time.Sleep(f.MinAge)
			defer t.fail(Fault{Effect: Break, Kind: kind})()
			if listed, err := t.engine().List(t.Context(), f.owner); err == nil || len(listed) > 0 {
				t.Errorf("List gives %d machines, %v", len(listed), err)
			}
			if result, err := f.sweep(f.live); err == nil || result.Done {
				t.Errorf("Sweep gives %+v, %v", result, err)
			}
			f.wantUnchanged()
		})
	}
	g.try("machine-being-created-is-spared", func(t *trial) { sparesNewMachine(newFleet(t, true)) })
	g.try("name-taken-again-after-the-listing", func(t *trial) { nameTakenAgain(newFleet(t, true)) })
	g.try("one-failure-stops-no-other", func(t *trial) { carriesOn(newFleet(t, true)) })
}

// fleet is a live machine, an orphan whose name begins like it, the leftovers of
// a third, and another cluster's machine.
type fleet struct {
	*trial
	owner                            cleanup.Owner
	live                             cleanup.Live
	orphanID                         string
	kept, orphan, leftovers, foreign []string
}

// unmarked is the driver of a fleet that was made without the engine.
type unmarked struct{ Creator }

func (u unmarked) Create(ctx context.Context, cluster, name string, _ cleanup.Attempt) (string, error) {
	return u.Creator.Create(ctx, cluster, name, cleanup.Attempt{})
}

func newFleet(t *trial, marked bool) *fleet {
	birth := func(cluster, name string) *birth {
		b := t.birth(cluster, name)
		if !marked {
			b.creator = unmarked{b.creator}
		}
		return b
	}
	f := &fleet{trial: t, owner: birth("alpha", "worker").machine.Owner, live: cleanup.Live{Name: "worker"}}
	if _, err := t.engine().List(t.Context(), f.owner); err != nil {
		t.must("List", err)
	}
	f.live.ProviderID, f.kept = birth("alpha", "worker").succeed()
	f.orphanID, f.orphan = birth("alpha", "worker-1").succeed()
	f.leftovers = birth("alpha", "stillborn").abort(RefuseCreate)
	_, f.foreign = birth("beta", "stranger").succeed()
	return f
}

func (f *fleet) sweepOn(engine *cleanup.Engine, live cleanup.LiveFunc, options ...cleanup.SweepOption) (cleanup.SweepResult, error) {
	ctx, cancel := f.patiently()
	defer cancel()
	return engine.Sweep(ctx, f.owner, live, append([]cleanup.SweepOption{cleanup.SweepMinAge(f.MinAge), cleanup.SweepNothingRetained()}, options...)...)
}

func lives(live ...cleanup.Live) cleanup.LiveFunc {
	return func(context.Context) ([]cleanup.Live, error) { return live, nil }
}

func (f *fleet) sweep(live cleanup.Live, options ...cleanup.SweepOption) (cleanup.SweepResult, error) {
	return f.sweepOn(f.engine(), lives(live), options...)
}

func (f *fleet) wantUnchanged() {
	f.Helper()
	f.wantUntouched(slices.Concat(f.kept, f.orphan, f.leftovers, f.foreign))
}

func lists(f *fleet) {
	listed, err := f.engine().List(f.Context(), f.owner)
	f.must("List", err)
	var got []string
	for _, l := range listed {
		got = append(got, l.Machine.Name)
		for _, vm := range l.VMs {
			got = append(got, vm.ProviderID)
		}
	}
	if want := []string{"stillborn", "worker", f.live.ProviderID, "worker-1", f.orphanID}; !slices.Equal(got, want) {
		f.Errorf("List gives %q, want %q", got, want)
	}
	f.wantUnchanged()
}

func orphansGo(f *fleet) {
	// The Machine's name is not its VM's: only the provider ID says that it is live.
	live := cleanup.Live{Name: "machine-x7k2p", ProviderID: f.live.ProviderID}
	if f.owner.Convention != cleanup.CAPI {
		live = cleanup.Live{Name: "WORKER"}
	}
	result, err := f.sweep(live)
	if err != nil || len(result.Orphans) > 0 || len(result.Spared) != 2 || result.Live != 1 {
		f.Errorf("a sweep of young machines gives %+v, %v", result, err)
	}
	f.wantSurvivors(nil)

	time.Sleep(f.MinAge)
	if result, err = f.sweep(live); err != nil || !result.Done || len(result.Orphans) != 2 {
		f.Errorf("the next sweep, by another process, gives %+v, %v", result, err)
	}
	f.wantGone(slices.Concat(f.orphan, f.leftovers), "when the sweep is Done")
	f.wantOnlyGone(slices.Concat(f.orphan, f.leftovers))
	f.wantUntouched(slices.Concat(f.kept, f.foreign))
}

func refusals(f *fleet) {
	time.Sleep(f.MinAge)
	refused := func(what string, live cleanup.LiveFunc, options ...cleanup.SweepOption) {
		if _, err := f.sweepOn(f.engine(), live, options...); !errors.Is(err, cleanup.ErrSweepRefused) {
			f.Errorf("not safe: with %s, Sweep returns %v", what, err)
		}
	}
	refused("an empty live set", lives())
	refused("another cluster's live set", lives(cleanup.Live{Name: "stranger"}))
	refused("a malformed provider ID", lives(f.live, cleanup.Live{Name: "worker-9", ProviderID: "nonsense"}))
	refused("a stray space", lives(f.live, cleanup.Live{Name: "worker-1 "}))
	refused("too many orphans", lives(f.live), cleanup.SweepMaxOrphans(0))
	if f.owner.Convention == cleanup.CAPI {
		refused("a Machine whose VM is not known", lives(f.live, cleanup.Live{Name: "machine-x7k2p"}))
	}
	broken := errors.New("the API server is down")
	if _, err := f.sweepOn(f.engine(), func(context.Context) ([]cleanup.Live, error) { return []cleanup.Live{f.live}, broken }); !errors.Is(err, broken) {
		f.Errorf("not safe: with no live set, Sweep returns %v", err)
	}
	f.wantUnchanged()

	if result, err := f.sweepOn(f.engine(), lives(), cleanup.SweepAllowNoneLive(), cleanup.SweepMinAge(0)); err != nil || !result.Done {
		f.Errorf("told that none is live, Sweep gives %+v, %v", result, err)
	}
	f.wantOnlyGone(slices.Concat(f.kept, f.orphan, f.leftovers))
}

// sparesNewMachine is RedHatQE/wrapanapi#260: sweeps run all through a create
// that the live set does not show.
func sparesNewMachine(f *fleet) {
	b := f.birth("alpha", "newcomer")
	wait := b.inBackground(f.Context(), f.engine())
	for range 20 {
		if _, err := f.sweep(f.live); err != nil {
			f.Errorf("Sweep: %v", err)
		}
		time.Sleep(2 * time.Second)
	}
	if _, err := wait(); err != nil || f.inspect(b.machine).Status != cleanup.Present {
		f.Errorf("not safe: the create was disturbed: %v", err)
	}
}

func nameTakenAgain(f *fleet) {
	time.Sleep(f.MinAge)
	var successor []string
	result, err := f.sweepOn(f.engine(), func(context.Context) ([]cleanup.Live, error) {
		b := f.birth("alpha", "worker-1")
		f.finish(f.engine(), b.machine)
		_, successor = b.succeed()
		return []cleanup.Live{f.live}, nil
	})
	if err != nil || !slices.ContainsFunc(result.Spared, func(item cleanup.Item) bool { return item.Name == "worker-1" }) {
		f.Errorf("Sweep gives %+v, %v", result, err)
	}
	time.Sleep(f.Quiet)
	f.wantUntouched(successor)
}

func carriesOn(f *fleet) {
	defer f.fail(Fault{Effect: Deny, Writes: true, Kind: graph.VM})()
	result, err := f.sweep(f.live, cleanup.SweepMinAge(0))
	if err != nil || result.Done || !slices.ContainsFunc(result.Orphans, func(o cleanup.Orphan) bool { return o.Result.Stalled }) {
		f.Errorf("Sweep gives %+v, %v", result, err)
	}
	f.wantOnlyGone(f.leftovers)
}
