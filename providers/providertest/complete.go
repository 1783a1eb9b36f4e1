package providertest

import (
	"fmt"
	"sync"
)

func complete(g group) {
	for _, s := range shapes() {
		g.try(s.name, func(t *trial) {
			m := t.make(s.Spec)
			t.tearDown(t.engine(), m)
			t.tearDown(t.engine(), m)
		})
	}
	g.try("several-at-once", severalAtOnce)
	for _, kind := range g.kinds() {
		for _, effect := range []Effect{Deny, Throttle, Break, LoseReply} {
			// Without a VM nothing else holds the teardown up, so a failed read that passes for absence shows.
			g.try(fmt.Sprintf("%s/reads/%s", effect, kind), func(t *trial) { outlasts(t, leftovers(), Fault{Effect: effect, Kind: kind}) })
			g.try(fmt.Sprintf("%s/writes/%s", effect, kind), func(t *trial) { outlasts(t, bare(), Fault{Effect: effect, Kind: kind, Writes: true}) })
		}
		g.try(fmt.Sprintf("deny/reads-with-a-vm/%s", kind), func(t *trial) { outlasts(t, bare(), Fault{Effect: Deny, Kind: kind}) })
	}
}

// outlasts checks that a fault is not taken for the end, and that its repair is enough.
func outlasts(t *trial, spec Spec, fault Fault) {
	m := t.make(spec)
	repair := t.fail(fault)
	engine := t.engine()
	t.runInto(engine, m)
	t.step(engine, m)
	repair()
	// The first run may stall on a refusal from before the repair, which the second tries again.
	if !t.run(engine, m).Done {
		t.wantDone(t.run(engine, m))
	}
	t.wantOnlyGone(m.Own)
}

func severalAtOnce(t *trial) {
	var machines []Made
	var own []string
	for i, s := range shapes() {
		s.Name = fmt.Sprintf("%s%d", name, i)
		m := t.make(s.Spec)
		machines, own = append(machines, m), append(own, m.Own...)
	}
	ctx, cancel := t.patiently()
	defer cancel()
	engine := t.engine()
	var running sync.WaitGroup
	for _, m := range machines {
		running.Go(func() {
			if result, err := engine.Run(ctx, m.Machine); !result.Done || err != nil {
				t.Errorf("not complete: %s ends %v, with the error %v", m.Machine.Name, result, err)
			}
		})
	}
	running.Wait()
	t.wantGone(own, "when all are Done")
	t.wantOnlyGone(own)
}
