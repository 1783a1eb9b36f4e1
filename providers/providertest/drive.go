package providertest

import (
	"context"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
)

// step makes a pass, and checks what must hold of every pass.
func (t *trial) step(engine *cleanup.Engine, m Made) cleanup.Result {
	t.Helper()
	start := time.Now()
	result, err := engine.Step(t.Context(), m.Machine)
	if took := time.Since(start); took > t.PassLimit {
		t.Fatalf("blocking: a pass took %v, and the limit is %v", took, t.PassLimit)
	}
	if err != nil {
		t.Fatalf("not explained: a pass failed with an error that has no class: %v", err)
	}
	if result.Done {
		t.wantGone(m.Own, "when the result is Done")
	} else if _, ok := result.Cause(); !ok || result.RetryAfter <= 0 {
		t.Fatalf("not explained: a pass is not done, and does not say why or until when: %+v", result)
	}
	for _, item := range slices.Concat(result.Remaining, result.Blocked, result.Kept) {
		if item.Reason == "" || item.Detail == "" {
			t.Errorf("not explained: %+v has no reason, or no words for it", item)
		}
	}
	for _, item := range result.Remaining {
		if item.Until.IsZero() && item.Reason != cleanup.WaitDependency {
			t.Errorf("not explained: no end is given for %v", item)
		}
	}
	return result
}

// drive repeats a pass until the result is done or stalled, or stop says so.
func (t *trial) drive(pass func() (result cleanup.Result, stop bool)) cleanup.Result {
	t.Helper()
	for deadline := time.Now().Add(t.Patience); ; {
		result, stop := pass()
		if stop || result.Done || result.Stalled {
			return result
		}
		if time.Now().After(deadline) {
			t.Fatalf("not complete: after %v the teardown is still %v", t.Patience, result)
		}
		time.Sleep(result.RetryAfter)
	}
}

// run drives one engine until the result is done or stalled. watch sees each result.
func (t *trial) run(engine *cleanup.Engine, m Made, watch ...func(cleanup.Result)) cleanup.Result {
	t.Helper()
	return t.drive(func() (cleanup.Result, bool) {
		result := t.step(engine, m)
		for _, f := range watch {
			f(result)
		}
		return result, false
	})
}

// tearDown runs a teardown that must be done, and must take just what is the machine's.
func (t *trial) tearDown(engine *cleanup.Engine, m Made, watch ...func(cleanup.Result)) cleanup.Result {
	t.Helper()
	result := t.run(engine, m, watch...)
	t.wantDone(result)
	t.wantOnlyGone(m.Own)
	return result
}

func (t *trial) wantDone(result cleanup.Result) {
	t.Helper()
	if !result.Done {
		t.Errorf("not complete: the teardown ends %v", result)
	}
}

// runInto drives a teardown until it is held up by a call that failed, and returns those items.
func (t *trial) runInto(engine *cleanup.Engine, m Made) (last cleanup.Result, failed []cleanup.Item) {
	t.Helper()
	last = t.drive(func() (cleanup.Result, bool) {
		result := t.step(engine, m)
		failed = slices.DeleteFunc(slices.Concat(result.Blocked, result.Remaining), func(item cleanup.Item) bool {
			class := cleanup.ClassOf(item.Err) // These two come up with no fault.
			return item.Err == nil || class == cleanup.Busy || class == cleanup.Reserved
		})
		return result, len(failed) > 0
	})
	return last, failed
}

// patiently returns a context that ends when a teardown has taken too long.
func (t *trial) patiently() (context.Context, context.CancelFunc) {
	return context.WithTimeout(t.Context(), t.Patience)
}
