package providertest

import (
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func kindsOff(g group) {
	for _, kind := range g.kinds() {
		if kind != graph.VM {
			g.try(string(kind), func(t *trial) { leavesKindAlone(t, kind) })
		}
	}
	g.try("unread-disks-are-still-saved", func(t *trial) {
		m := t.make(endangering(cascading()))
		// Done says nothing about the machine's own disks.
		t.run(t.engine(cleanup.WithoutKinds(graph.Disk)), Made{Machine: m.Machine})
		time.Sleep(t.Quiet)
		t.wantSurvivors(m.Own)
	})
}

func leavesKindAlone(t *trial, kind graph.Kind) {
	m := t.make(bare())
	off, own := t.ofKind(m.Own, kind), m.Own
	// What the kind holds, or has to precede, may have to stay as well.
	m.Own = []string{t.vmOf(m)}
	calls := t.record()
	t.run(t.engine(cleanup.WithoutKinds(kind)), m)
	if i := slices.IndexFunc(calls(), func(call Call) bool { return call.Kind == kind }); i >= 0 {
		t.Errorf("kind off: it called %s", calls()[i].Name)
	}
	time.Sleep(t.Quiet)
	t.wantGone(m.Own, "with a kind switched off")
	t.wantSurvivors(own)
	t.wantUntouched(off)
}
