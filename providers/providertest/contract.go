package providertest

import (
	"maps"
	"reflect"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// contract checks what [cleanup.Provider] asks for, and a teardown seldom shows.
func contract(g group) {
	g.try("scope-and-resolve", func(t *trial) {
		m := withID(t.make(bare()))
		calls := t.record()
		if a, b := t.provider().Scope(), t.provider().Scope(); a.Key == "" || !reflect.DeepEqual(a, b) {
			t.Errorf("contract: two providers for one cloud have the scopes %+v and %+v", a, b)
		}
		once := t.query(m).Machine
		if twice := t.query(Made{Machine: once}).Machine; !reflect.DeepEqual(once, twice) {
			t.Errorf("contract: Resolve gives %+v, and for that %+v", once, twice)
		}
		if made := calls(); len(made) > 0 {
			t.Errorf("contract: Scope or Resolve made calls: %v", made)
		}
	})
	g.try("an-answer-for-each-query", func(t *trial) {
		machines := []Made{t.make(bare()), t.make(Spec{Name: "second", Cluster: cluster})}
		seen := t.provider().Observe(t.Context(), []cleanup.Query{t.query(machines[0]), t.query(machines[1])})
		if len(seen) != len(machines) {
			t.Fatalf("contract: %d observations for %d queries", len(seen), len(machines))
		}
		for i, m := range machines {
			if !slices.ContainsFunc(seen[i].Graph.Resources(), func(r graph.Resource) bool { return r.UID == t.vmOf(m) }) {
				t.Errorf("contract: observation %d lacks the VM of query %[1]d", i)
			}
		}
	})
	g.try("unknown-verb", func(t *trial) {
		m := t.make(bare())
		if err := t.apply(cleanup.Action{Verb: "providertest", Resource: t.observed(m)[t.vmOf(m)]}); cleanup.ClassOf(err) != cleanup.Invalid {
			t.Errorf("contract: an unknown verb gives %v, want the class %q", err, cleanup.Invalid)
		}
		t.wantOnlyGone(nil)
	})
	g.try("delete-of-what-has-gone", func(t *trial) {
		m := t.make(bare())
		seen := t.observed(m)
		t.tearDown(t.engine(), m)
		for _, uid := range m.Own {
			if err := t.apply(cleanup.Action{Verb: cleanup.Delete, Resource: seen[uid]}); err != nil && cleanup.ClassOf(err) != cleanup.NotFound {
				t.Errorf("contract: a second delete of %s gives %v, want no error or the class %q", t.label(uid), err, cleanup.NotFound)
			}
		}
	})
	g.try("recheck-of-tags", func(t *trial) {
		m := t.make(bare())
		seen := t.observed(m)
		// As if it had been tagged since the observation.
		vm := seen[t.vmOf(m)]
		vm.Tags = nil
		if err := t.apply(cleanup.Action{Verb: cleanup.Delete, Resource: vm, Held: slices.Collect(maps.Values(seen)), Recheck: true}); cleanup.ClassOf(err) != cleanup.Busy {
			t.Errorf("contract: a rechecked delete of a VM whose tags have changed gives %v, want the class %q", err, cleanup.Busy)
		}
		t.wantOnlyGone(nil)
	})
	g.try("recheck", func(t *trial) {
		m := t.make(endangering(bare()))
		// Held is empty, as if the disks had been attached since the observation.
		if err := t.apply(cleanup.Action{Verb: cleanup.Delete, Resource: t.observed(m)[t.vmOf(m)], Recheck: true}); cleanup.ClassOf(err) != cleanup.Busy {
			t.Errorf("contract: a rechecked delete that would take more along gives %v, want the class %q", err, cleanup.Busy)
		}
		t.wantOnlyGone(nil)
	})
}

func (t *trial) query(m Made) cleanup.Query {
	t.Helper()
	resolved, err := t.provider().Resolve(m.Machine)
	t.must("Resolve", err)
	return cleanup.Query{Machine: resolved}
}

func (t *trial) apply(action cleanup.Action) error {
	t.Helper()
	outcomes := t.provider().Apply(t.Context(), []cleanup.Action{action})
	if len(outcomes) != 1 {
		t.Fatalf("contract: %d outcomes for one action", len(outcomes))
	}
	return outcomes[0].Err
}
