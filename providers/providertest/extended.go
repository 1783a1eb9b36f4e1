package providertest

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/providerkit"
)

// The kinds that the suite adds: one goes before the VM, and one after its parts.
const (
	firstKind graph.Kind = "providertest-first"
	lastKind  graph.Kind = "providertest-last"
)

func usualParts() []graph.Kind { return []graph.Kind{graph.NIC, graph.Disk, graph.IP} }

// extended checks the provider under [providerkit.Extend].
func extended(g group) {
	g.extended = true
	g.try("order", func(t *trial) {
		m := t.make(bare())
		t.added.give(m.Machine.Name, func(kind graph.Kind) {
			vmLeft := len(t.existing(t.ofKind(m.Own, graph.VM))) > 0
			partsLeft := slices.ContainsFunc(usualParts(), func(part graph.Kind) bool { return len(t.existing(t.ofKind(m.Own, part))) > 0 })
			if kind == firstKind && !vmLeft || kind == lastKind && (vmLeft || partsLeft) {
				t.Errorf("extended: %s was deleted out of order", kind)
			}
		})
		t.tearDown(t.engine(), m)
		t.wantAdded(0)
	})
	g.try("failed-find", func(t *trial) {
		m := t.make(cascading())
		t.added.findErr = &cleanup.Error{Class: cleanup.Denied}
		if result := t.run(t.engine(), m); result.Done {
			t.Errorf("not complete: the teardown is Done although Find fails")
		}
		t.wantOnlyGone(nil)
	})
	g.try("create-reuses", func(t *trial) {
		b := t.birth(cluster, name)
		t.added.give(b.machine.Name, nil)
		b.succeed()
		t.wantAdded(2)
	})
	g.try("sweep-takes", func(t *trial) {
		f := newFleet(t, true)
		t.added.give("worker", nil)
		t.added.give("worker-1", nil)
		time.Sleep(t.MinAge)
		_, err := f.sweep(f.live)
		t.must("Sweep", err)
		t.wantGone(f.orphan, "after a sweep")
		t.wantAdded(2)
	})
	if testing.Short() || g.suite.RealTime {
		return
	}
	// With nothing of the added kinds, each promise must hold as it did.
	for _, c := range promises() {
		g.t.Run(c.name, func(t *testing.T) { c.tests(group{t: t, suite: g.suite, reporter: g.reporter, extended: true}) })
	}
}

// addedKinds stands for an API beside the cloud's. A resource has its machine's name as its ID.
type addedKinds struct {
	sync.Mutex
	refs     []graph.Ref
	findErr  error
	onDelete func(graph.Kind)
}

func (a *addedKinds) give(machine string, onDelete func(graph.Kind)) {
	a.refs, a.onDelete = append(a.refs, graph.Ref{Kind: firstKind, ID: machine}, graph.Ref{Kind: lastKind, ID: machine}), onDelete
}

func (a *addedKinds) extend(provider cleanup.Provider) (cleanup.Provider, error) {
	return providerkit.Extend(provider,
		providerkit.Kind{Name: firstKind, Find: a.finder(firstKind), Delete: a.delete, Before: []graph.Kind{graph.VM}},
		providerkit.Kind{Name: lastKind, Find: a.finder(lastKind), Delete: a.delete, After: usualParts()})
}

func (a *addedKinds) finder(kind graph.Kind) func(context.Context, providerkit.Search) ([]graph.Resource, error) {
	return func(_ context.Context, s providerkit.Search) ([]graph.Resource, error) {
		a.Lock()
		defer a.Unlock()
		if ref := (graph.Ref{Kind: kind, ID: s.Machine.Name}); slices.Contains(a.refs, ref) {
			return []graph.Resource{{Ref: ref, Evidence: graph.Evidence{OwnerTags: true, ExpectedName: true, Findable: true}}}, a.findErr
		}
		return nil, a.findErr
	}
}

func (a *addedKinds) delete(_ context.Context, action cleanup.Action) error {
	if a.onDelete != nil {
		a.onDelete(action.Resource.Kind)
	}
	a.Lock()
	defer a.Unlock()
	a.refs = slices.DeleteFunc(a.refs, func(ref graph.Ref) bool { return ref == action.Resource.Ref })
	return nil
}

func (t *trial) wantAdded(n int) {
	t.Helper()
	if len(t.added.refs) != n {
		t.Errorf("extended: of the added kinds %v are left, want %d", t.added.refs, n)
	}
}
