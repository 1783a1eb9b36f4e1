package providertest

import (
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// longestLag is how long a teardown may go on after the last resource has gone.
const longestLag = 90 * time.Second

func prompt(g group) {
	for _, s := range shapes() {
		g.try("done-soon-after-the-end/"+s.name, func(t *trial) {
			m := withID(t.make(s.Spec))
			lastSeen := time.Now()
			t.tearDown(t.engine(), m, func(result cleanup.Result) {
				if len(t.existing(m.Own)) > 0 {
					lastSeen = time.Now()
				} else if lag := time.Since(lastSeen); lag > longestLag {
					t.Fatalf("not prompt: %v after anything last existed, the result is %v", lag, result)
				}
			})
			if again := t.step(t.engine(), m); !again.Done {
				t.Errorf("not prompt: a first pass over a machine that is long gone gives %v", again)
			}
		})
	}
	g.try("independent-parts-go-together", func(t *trial) {
		m := t.make(leftovers())
		plan, err := t.engine().Plan(t.Context(), m.Machine)
		t.must("Plan", err)
		// Nothing holds a leftover disk, whatever a cloud's network resources wait for.
		for _, step := range plan.Steps {
			if step.Kind == graph.Disk && len(step.WaitsFor) > 0 {
				t.Errorf("not prompt: %s is attached to nothing, and waits for %v", step.Label(), step.WaitsFor)
			}
		}
		var sent []graph.Ref
		t.step(t.engine(onDelete(func(r graph.Resource) { sent = append(sent, r.Ref) })), m)
		for _, step := range plan.Steps {
			if step.Verb == cleanup.Delete && step.Stage == 1 && !slices.Contains(sent, graph.Ref{Kind: step.Kind, ID: step.ID}) {
				t.Errorf("not prompt: %s waits for nothing, and the first pass did not delete it", step.Label())
			}
		}
	})
	g.try("a-delete-under-way-is-seen", func(t *trial) {
		m := t.make(cascading())
		t.fail(slowDelete(t))
		deletes := 0
		t.tearDown(t.engine(onDelete(func(r graph.Resource) {
			if r.Kind == graph.VM {
				deletes++
			}
		})), m)
		if deletes != 1 {
			t.Errorf("not prompt: the cloud accepted %d deletes of one VM; report it as Deleting, or report its operation", deletes)
		}
	})
}

// onDelete calls f for each delete that the cloud accepts.
func onDelete(f func(graph.Resource)) cleanup.Option {
	return cleanup.WithHook(func(event cleanup.Event) {
		if event.Type == cleanup.EventAction && event.Action.Verb == cleanup.Delete && event.Err == nil {
			f(event.Action.Resource)
		}
	})
}
