package cleanup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// faulty calls before ahead of each method, and gives no answers if that says so.
type faulty struct {
	*cloud
	before func(ctx context.Context, method string) (answer bool)
}

func (f faulty) Scope() cleanup.Scope { f.before(context.Background(), "Scope"); return f.scope }

func (f faulty) Resolve(m cleanup.Machine) (cleanup.Machine, error) {
	if !f.before(context.Background(), "Resolve") {
		return m, errors.New("another account")
	}
	return m, nil
}

func (f faulty) Observe(ctx context.Context, q []cleanup.Query) []cleanup.Observation {
	if !f.before(ctx, "Observe") {
		return nil
	}
	return f.cloud.Observe(ctx, q)
}

func (f faulty) Apply(ctx context.Context, a []cleanup.Action) []cleanup.Outcome {
	if !f.before(ctx, "Apply") {
		return nil
	}
	return f.cloud.Apply(ctx, a)
}

func TestBrokenProvider(t *testing.T) {
	for _, broken := range list("Scope", "Resolve", "Observe", "Apply") {
		bubble(t, "panic in "+broken, func(t *testing.T) {
			e, err := cleanup.New(faulty{newCloud(res("disk", ours), res("nic", ours)), func(_ context.Context, method string) bool {
				if method == broken {
					panic("boom")
				}
				return true
			}})
			var result cleanup.Result
			if err == nil {
				result, err = e.Run(t.Context(), machine())
			}
			equal(t, "ErrPanic", errors.Is(err, cleanup.ErrPanic), true)
			equal(t, "done", result.Done, false)
		})
	}
	for _, broken := range list("Resolve", "Observe", "Apply") {
		bubble(t, "no answer from "+broken, func(t *testing.T) {
			p := faulty{newCloud(res("vm", ours)), func(_ context.Context, method string) bool { return method != broken }}
			result, err := engine(t, p).Step(t.Context(), machine())
			equal(t, "failed", err != nil && !result.Done, true)
			equal(t, "ErrBadInput", errors.Is(err, cleanup.ErrBadInput), broken == "Resolve")
		})
	}
	bubble(t, "a nil *Error", func(t *testing.T) {
		c := newCloud(res("vm", ours))
		c.refuse = refusing(cleanup.Delete, "vm", (*cleanup.Error)(nil))
		_, err := engine(t, c).Step(t.Context(), machine())
		equal(t, "error", fmt.Sprint(err), "delete vm vm: unknown error")
	})
}

func TestRunEndings(t *testing.T) {
	bubble(t, "an unclassified failure stalls", func(t *testing.T) {
		c, cause := newCloud(res("vm", ours)), errors.New("odd")
		c.refuse = refusing(cleanup.Delete, "vm", cause)
		result, err := engine(t, c).Run(t.Context(), machine())
		equal(t, "stalled with the cause", result.Stalled && errors.Is(err, cause), true)
	})
	bubble(t, "blocked, then put right", func(t *testing.T) {
		c := newCloud(res("vm", ours))
		c.refuse = refusing(cleanup.Delete, "vm", classed(cleanup.Locked))
		e := engine(t, c)
		for _, done := range list(false, true) {
			result, err := e.Run(t.Context(), machine())
			must(t, err)
			equal(t, "done", result.Done, done)
			c.refuse = nil
		}
	})
	bubble(t, "deadline", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		result, err := engine(t, newCloud(res("vm", ours, hangs))).Run(ctx, machine())
		equal(t, "deadline", errors.Is(err, context.DeadlineExceeded), true)
		equal(t, "remaining", reasons(result.Remaining), "vm:Deleting")
		equal(t, "took", time.Since(epoch()), time.Minute)
	})
	bubble(t, "ended context", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		c := newCloud()
		everyCallFails(ctx, t, engine(t, c), machine(), context.Canceled)
		equal(t, "reads", len(c.queries), 0)
	})
	bubble(t, "call timeout", func(t *testing.T) {
		p := faulty{newCloud(), func(ctx context.Context, method string) bool {
			if method == "Observe" {
				<-ctx.Done()
			}
			return true
		}}
		_, _ = engine(t, p, cleanup.WithCallTimeout(time.Second)).Step(t.Context(), machine())
		equal(t, "took", time.Since(epoch()), time.Second)
	})
}

func everyCallFails(ctx context.Context, t *testing.T, e *cleanup.Engine, m cleanup.Machine, want error) {
	t.Helper()
	step, stepErr := e.Step(ctx, m)
	run, runErr := e.Run(ctx, m)
	_, planErr := e.Plan(ctx, m)
	inspection, inspectErr := e.Inspect(ctx, m)
	for _, err := range list(stepErr, runErr, planErr, inspectErr) {
		if !errors.Is(err, want) {
			t.Errorf("machine %+v: got %v, want %v", m, err, want)
		}
	}
	equal(t, "claims to know", step.Done || run.Done || inspection.Status != "", false)
}

func TestBadInput(t *testing.T) {
	c, owner := newCloud(), machine().Owner
	for _, m := range []cleanup.Machine{
		{}, {Name: "m"}, {Owner: owner}, {Name: " m", Owner: owner}, {Name: "m\x00", Owner: owner},
		{Name: "m", Owner: cleanup.Owner{Tags: map[string]string{"": "x"}}},
		{Name: "m", Owner: owner, Keep: list("")}, {Name: "m", Owner: owner, Keep: list("disk\n")},
		{Name: "m", Owner: owner, Expect: list(cleanup.Expected{Name: "x"})},
		{Name: "m", Owner: owner, Expect: list(cleanup.Expected{Kind: graph.Disk})},
	} {
		everyCallFails(t.Context(), t, engine(t, c), m, cleanup.ErrBadInput)
	}
	equal(t, "reads", len(c.queries), 0)
	for i, option := range list(cleanup.WithForce("maybe"), cleanup.WithSettle(-1), cleanup.WithStuckAfter(0), cleanup.WithoutKinds(graph.VM),
		cleanup.WithParallelism(0), cleanup.WithCallTimeout(0), cleanup.WithClock(nil), cleanup.WithHook(nil)) {
		_, err := cleanup.New(c, option)
		equal(t, fmt.Sprint("option ", i, " refused"), errors.Is(err, cleanup.ErrBadInput), true)
	}
	for _, p := range list[cleanup.Provider](nil, &cloud{}) {
		_, err := cleanup.New(p)
		equal(t, "provider refused", errors.Is(err, cleanup.ErrBadInput), true)
	}
}

func TestZeroValues(t *testing.T) {
	for _, e := range list(nil, &cleanup.Engine{}) {
		everyCallFails(t.Context(), t, e, machine(), cleanup.ErrBadInput)
		_, err := e.With(newCloud())
		equal(t, "With refused", errors.Is(err, cleanup.ErrBadInput), true)
	}
	equal(t, "result", cleanup.Result{}.String(), "not done")
	equal(t, "error", (&cleanup.Error{}).Error(), "unknown error")
	equal(t, "class", cleanup.ClassOf(nil), cleanup.Unknown)
}

func TestConcurrency(t *testing.T) {
	slow := func(c *cloud) faulty {
		return faulty{c, func(_ context.Context, method string) bool {
			if method == "Apply" {
				time.Sleep(time.Second)
			}
			return true
		}}
	}
	for batch, want := range map[int]time.Duration{1: 4 * time.Second, 2: 2 * time.Second} {
		bubble(t, fmt.Sprint("bound with batches of ", batch), func(t *testing.T) {
			c := newCloud()
			c.scope.Batch, c.scope.BatchDeletes = batch, []graph.Kind{graph.Disk}
			for i := range 12 {
				disk := res(fmt.Sprint("disk-", i), ours)
				c.items[disk.ID] = disk
			}
			_, err := engine(t, slow(c), cleanup.WithParallelism(3)).Step(t.Context(), machine())
			must(t, err)
			equal(t, "took", time.Since(epoch()), want)
		})
	}
	bubble(t, "callers share one delete", func(t *testing.T) {
		c := newCloud(res("vm", ours), res("disk", ours, on("vm")))
		e := engine(t, slow(c))
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				result, err := e.Run(t.Context(), machine())
				equal(t, "done", result.Done && err == nil, true)
			})
		}
		callers.Wait()
		equal(t, "calls", len(c.calls), 2)
		equal(t, "machines remembered", e.Remembered(), 0)
	})
}

func TestMemory(t *testing.T) {
	for key, want := range map[string]int{"fake": 0, "another account": 1} {
		bubble(t, "view of "+key, func(t *testing.T) {
			first, second := newCloud(res("vm", ours)), newCloud(res("vm", ours))
			second.scope.Key = key
			e := engine(t, first)
			view, err := e.With(second)
			must(t, err)
			for _, e := range list(e, view) {
				_, err = e.Step(t.Context(), machine())
				must(t, err)
			}
			equal(t, "deletes through the view", len(second.calls), want)
		})
	}
	bubble(t, "an abandoned teardown is forgotten", func(t *testing.T) {
		e, m := engine(t, newCloud(res("vm", ours, protected))), machine()
		for _, m.Name = range list("a", "b", "c") {
			_, err := e.Step(t.Context(), m)
			must(t, err)
			equal(t, "machines remembered", e.Remembered(), 1)
			time.Sleep(2 * time.Hour)
		}
	})
}

func TestReporting(t *testing.T) {
	bubble(t, "events and logs", func(t *testing.T) {
		var global, own bytes.Buffer
		defer log.SetOutput(log.Writer())
		log.SetOutput(&global)
		var events []string
		hook := cleanup.WithHook(func(e cleanup.Event) {
			events = append(events, fmt.Sprintf("%s,%s,%s,%v,%v", e.Machine.Name, e.Type, e.Action.Verb, e.Result.Done, e.Elapsed))
		})
		for _, option := range list(hook, cleanup.WithLogger(slog.New(slog.NewTextHandler(&own, nil)))) {
			e := engine(t, newCloud(res("vm", ours)), option)
			for range 2 {
				_, err := e.Step(t.Context(), machine())
				must(t, err)
				time.Sleep(deleteTakes)
			}
		}
		equal(t, "events", strings.Join(events, " "),
			"m,observed,,false,0s m,action,delete,false,0s m,pass,,false,0s m,observed,,false,20s m,pass,,true,20s")
		equal(t, "global log", global.String(), "")
		equal(t, "logged the delete", strings.Contains(own.String(), "verb=delete"), true)
	})
}
