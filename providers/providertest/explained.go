package providertest

import (
	"fmt"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
)

func explained(g group) {
	for _, s := range shapes() {
		g.try("all-that-is-left/"+s.name, func(t *trial) {
			m := t.make(s.Spec)
			seen := t.observed(m)
			t.tearDown(t.engine(), m, func(result cleanup.Result) {
				items := slices.Concat(result.Remaining, result.Blocked)
				for _, uid := range t.existing(m.Own) {
					if !slices.ContainsFunc(items, func(item cleanup.Item) bool { return item.Kind == seen[uid].Kind && item.ID == seen[uid].ID }) {
						t.Fatalf("not explained: %s exists, and the result has only %v", t.label(uid), items)
					}
				}
			})
		})
	}
	for _, c := range []struct {
		effect Effect
		class  cleanup.Class
		reason cleanup.Reason
	}{
		{Deny, cleanup.Denied, cleanup.BlockedDenied},
		{Throttle, cleanup.Throttled, cleanup.WaitThrottled},
		{Break, cleanup.Unavailable, cleanup.WaitUnavailable},
		{LoseReply, cleanup.Unavailable, cleanup.WaitUnavailable},
	} {
		for _, writes := range []bool{false, true} {
			g.try(fmt.Sprintf("%s/writes=%v", c.effect, writes), func(t *trial) {
				m := t.make(cascading())
				t.fail(Fault{Effect: c.effect, Writes: writes})
				result, failed := t.runInto(t.engine(), m)
				if len(failed) == 0 || result.Stalled != (c.effect == Deny) {
					t.Errorf("not explained: the result is %v, want the reason %s", result, c.reason)
				}
				for _, item := range failed {
					if class := cleanup.ClassOf(item.Err); class != c.class || item.Reason != c.reason {
						t.Errorf("not explained: %v has the class %q, want %q and the reason %s", item, class, c.class, c.reason)
					}
				}
			})
		}
	}
}
