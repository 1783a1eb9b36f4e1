package providertest_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

type sender = func(cleanup.Action) cleanup.Outcome

func TestBrokenProvidersFail(t *testing.T) {
	controlled := map[string]bool{}
	for _, c := range []struct {
		name, check, complaint string
		flaw
	}{
		{"reads a denied call as gone", "complete", "when the result is Done", flaw{
			seen: func(o *cleanup.Observation) {
				o.Gaps = slices.DeleteFunc(o.Gaps, func(g cleanup.Gap) bool { return cleanup.ClassOf(g.Err) == cleanup.Denied })
			},
			resource: func(r *graph.Resource) {
				if r.State == graph.Unread {
					r.State = graph.Gone
				}
			},
		}},
		{"reads deleting as gone", "complete", "when the result is Done", flaw{resource: func(r *graph.Resource) {
			if r.State == graph.Deleting || len(r.Holds) > 0 && r.Holds[0].Cascade {
				r.State = graph.Gone
			}
		}}},
		{"hides cascade flags", "safe", "not safe: disk data", flaw{resource: func(r *graph.Resource) {
			for i := range r.Holds {
				r.Holds[i].Cascade = false
			}
		}}},
		{"takes any cluster for the owner", "safe", "not safe: vm worker", flaw{resource: func(r *graph.Resource) {
			r.Evidence.OwnerTags, r.Evidence.OtherOwner = true, ""
		}}},
		{"drops marks", "stateless", "not complete: disk", flaw{apply: func(send sender, a cleanup.Action) cleanup.Outcome {
			if a.Verb == cleanup.Mark {
				return cleanup.Outcome{Err: &cleanup.Error{Class: cleanup.Invalid}}
			}
			return send(a)
		}}},
		{"waits for a delete", "non-blocking", "a pass took", flaw{apply: func(send sender, a cleanup.Action) cleanup.Outcome {
			defer time.Sleep(30 * time.Second)
			return send(a)
		}}},
		{"retries", "non-blocking", "sent 2 times", flaw{apply: func(send sender, a cleanup.Action) cleanup.Outcome {
			if outcome := send(a); outcome.Err == nil {
				return outcome
			}
			return send(a)
		}}},
		{"polls in the background", "non-blocking", "left a goroutine", flaw{seen: func(*cleanup.Observation) { go time.Sleep(time.Second) }}},
		{"classifies nothing", "explained", "has no class", flaw{seen: func(o *cleanup.Observation) {
			for i, gap := range o.Gaps {
				o.Gaps[i].Err = errors.New(gap.Err.Error())
			}
		}}},
		{"misses a delete under way", "prompt", "deletes of one VM", flaw{
			seen: func(o *cleanup.Observation) { o.Progress = nil },
			resource: func(r *graph.Resource) {
				if r.State == graph.Deleting {
					r.State = graph.Present
				}
			},
		}},
		{"ignores provider IDs", "bad-input", "want ErrBadInput", flaw{machine: func(m *cleanup.Machine) { m.ProviderID = "" }}},
		{"claims every disk", "read-only", "own is false", flaw{resource: func(r *graph.Resource) { r.Evidence.ExpectedName = true }}},
		{"misspells provider IDs", "provider-id", "Inspect gives", flaw{resource: func(r *graph.Resource) { r.ProviderID += "/" }}},
		{"ignores its context", "ended-context", "reports no failure", flaw{query: func(ctx context.Context, _ *cleanup.Query) context.Context {
			return context.WithoutCancel(ctx)
		}}},
		{"reads a kind that is off", "kinds-off", "kind off: it called", flaw{query: func(ctx context.Context, q *cleanup.Query) context.Context {
			q.Skip = nil
			return ctx
		}}},
		{"does not recheck", "contract", "a rechecked delete", flaw{apply: func(send sender, a cleanup.Action) cleanup.Outcome {
			a.Recheck = false
			return send(a)
		}}},
	} {
		if !controlled[c.check] { // Otherwise a failure might be the harness's.
			controlled[c.check] = true
			t.Run("is sound", func(t *testing.T) {
				if got := providertest.Failures(t, flawed(flaw{}), c.check, func(string) bool { return false }); len(got) > 0 {
					t.Errorf("a sound provider fails the check %s: %q", c.check, got)
				}
			})
		}
		t.Run(c.name, func(t *testing.T) {
			wanted := func(complaint string) bool { return strings.Contains(complaint, c.complaint) }
			if got := providertest.Failures(t, flawed(c.flaw), c.check, wanted); !slices.ContainsFunc(got, wanted) {
				t.Errorf("the check %s does not say %q, only %q", c.check, c.complaint, got)
			}
		})
	}
}

func TestInRealTimeWithNoOptionalInterface(t *testing.T) {
	sound := flawed(flaw{})
	suite := providertest.Suite{RealTime: true, Quiet: time.Millisecond, New: func(t *testing.T) providertest.Harness {
		if time.Now().Year() == 2000 {
			t.Error("it runs in a bubble")
		}
		return struct{ providertest.Harness }{sound.New(t)}
	}}
	if got := providertest.Failures(t, suite, "read-only", func(string) bool { return false }); len(got) > 0 {
		t.Errorf("a sound provider fails: %q", got)
	}
}
