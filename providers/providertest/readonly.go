package providertest

import (
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
)

func readOnly(g group) {
	for _, s := range shapes() {
		g.try(s.name, func(t *trial) {
			status := cleanup.Leftovers
			if !s.NoVM {
				s.Spec, status = endangering(s.Spec), cleanup.Present
			}
			m := t.make(s.Spec)
			calls := t.record()
			inspection := t.inspect(m.Machine)
			if inspection.Status != status {
				t.Errorf("the status is %q, want %q", inspection.Status, status)
			}
			plan, err := t.engine().Plan(t.Context(), m.Machine)
			t.must("Plan", err)
			seen := t.observed(m)
			for _, uid := range slices.Concat(m.Own, m.Foreign) {
				r, own := seen[uid], slices.Contains(m.Own, uid)
				deleted := slices.ContainsFunc(plan.Steps, func(step cleanup.PlanStep) bool {
					return step.Verb == cleanup.Delete && step.Kind == r.Kind && step.ID == r.ID
				})
				if verdict := inspection.Verdicts[r.Ref]; deleted != own || own != (verdict.Ownership == cleanup.Owned) {
					t.Errorf("%s: own is %v, but the verdict is %v, and planned for deletion is %v", t.label(uid), own, verdict, deleted)
				}
			}
			for _, call := range calls() {
				if call.Writes {
					t.Errorf("not read-only: it called %s", call.Name)
				}
			}
			t.wantOnlyGone(nil)
			t.wantUntouched(slices.Concat(m.Own, m.Foreign))
		})
	}
	g.try("failed-read-is-not-absence", func(t *trial) {
		m := t.make(bare())
		t.fail(Fault{Effect: Deny})
		if inspection, err := t.engine().Inspect(t.Context(), m.Machine); inspection.Status != "" || cleanup.ClassOf(err) != cleanup.Denied {
			t.Errorf("with every read denied, the status is %q and the error %v", inspection.Status, err)
		}
	})
}

func providerID(g group) {
	for _, s := range shapes() {
		g.try(s.name, func(t *trial) {
			m := t.make(s.Spec)
			for _, asked := range []Made{m, withID(m)} {
				if got := t.inspect(asked.Machine).ProviderID; got != m.ProviderID {
					t.Errorf("provider ID: given %q, Inspect gives %q, want %q", asked.Machine.ProviderID, got, m.ProviderID)
				}
			}
			t.tearDown(t.engine(), withID(m))
			if after := t.inspect(withID(m).Machine); after.Status != cleanup.Absent || after.ProviderID != "" {
				t.Errorf("provider ID: after the teardown the machine is %q, with the ID %q", after.Status, after.ProviderID)
			}
		})
	}
}
