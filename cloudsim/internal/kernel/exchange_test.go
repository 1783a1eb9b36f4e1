package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

func TestFaultEffects(t *testing.T) {
	for name, c := range map[string]struct {
		fault                  cloudsim.Fault
		broken                 bool
		logged                 int
		afterMinute, afterHour string
	}{
		"none":           {logged: 202, afterMinute: "vm/a", afterHour: "vm/a"},
		"refuse":         {fault: cloudsim.Fault{Refuse: cloudsim.Denied()}, logged: 418},
		"fail operation": {fault: cloudsim.Fault{FailOperation: cloudsim.Internal()}, logged: 202},
		"takes":          {fault: cloudsim.Fault{Takes: time.Hour}, logged: 202, afterHour: "vm/a"},
		"drop request":   {fault: cloudsim.Fault{DropRequest: true}, broken: true},
		"lose reply":     {fault: cloudsim.Fault{LoseReply: true}, broken: true, logged: 202, afterMinute: "vm/a", afterHour: "vm/a"},
		"land after":     {fault: cloudsim.Fault{LandAfter: 2 * time.Minute}, broken: true, logged: 202, afterHour: "vm/a"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, f *fake) {
				f.Inject(c.fault)
				_, err := f.put("a")
				equal(t, "broken", errors.Is(err, cloudsim.ErrConnectionBroken), c.broken)
				time.Sleep(time.Minute)
				equal(t, "after a minute", f.names(), c.afterMinute)
				equal(t, "in transit", len(f.Snapshot().InTransit) == 1, c.fault.LandAfter > 0)
				time.Sleep(time.Hour)
				equal(t, "after an hour", f.names(), c.afterHour)
				equal(t, "in transit at the end", len(f.Snapshot().InTransit), 0)
				equal(t, "logged status", f.Calls()[0].Status, c.logged)
				equal(t, "the Refused hook ran", f.refusals == 1, c.fault.Refuse != nil)
			})
		})
	}
}

func TestFaultsAddUpAndCanBeRemoved(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fake) {
		var seen []int
		note := func() { seen = append(seen, len(f.Calls())) }
		removeFirst := f.Inject(cloudsim.Fault{Refuse: cloudsim.Throttled(0), Before: note})
		removeSecond := f.Inject(cloudsim.Fault{Refuse: &cloudsim.Failure{}, Before: note, After: note})
		_, _ = f.put("a")
		equal(t, "calls seen by the hooks", fmt.Sprint(seen), "[0 0 1]")
		removeFirst()
		_, _ = f.put("A")
		removeSecond()
		_, _ = f.put("a")
		_, _ = f.put("b")

		var log []string
		for _, c := range f.Calls() {
			log = append(log, fmt.Sprintf("%d:%s:%t:%t", c.Attempt, c.Code, c.Faulted, c.Throttled))
		}
		equal(t, "log", fmt.Sprint(log), "[1:throttled:true:true 2:internal:true:false 3::false:false 1::false:false]")
	})
}

func TestChanceFollowsTheSeedAndNotTheOrder(t *testing.T) {
	var names []string
	for i := range 400 {
		names = append(names, fmt.Sprint(i))
	}
	hits := func(seed uint64) map[string]bool {
		f := newFake(cloudsim.Config{Seed: seed, RoundTrip: cloudsim.Instant()})
		half := cloudsim.Fault{When: cloudsim.Chance(0.5), Refuse: cloudsim.Internal()}
		f.Inject(half, half)
		hit := map[string]bool{}
		for _, name := range names {
			if status, _ := f.put(name); status != http.StatusAccepted {
				hit[name] = true
			}
		}
		return hit
	}
	first := hits(1)
	slices.Reverse(names)
	equal(t, "same seed, same hits", maps.Equal(first, hits(1)), true)
	equal(t, "other seed, same hits", maps.Equal(first, hits(2)), false)
	if n := len(first); n < 270 || n > 330 {
		t.Errorf("two independent halves hit %d of 400", n)
	}
}

func TestUnknownRequest(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fake) {
		f.Inject(cloudsim.Fault{Refuse: cloudsim.Denied()})
		status, _ := f.call(t.Context(), http.MethodPost, "a")
		equal(t, "status", status, http.StatusNotImplemented)
		call := f.Calls()[0]
		equal(t, "flagged", call.Unknown && call.Code == kernel.UnknownCode, true)
	})
}

func TestContextEndsOnEitherLeg(t *testing.T) {
	for timeout, arrived := range map[time.Duration]int{0: 0, time.Second: 0, 3 * time.Second: 1} {
		synctest.Test(t, func(t *testing.T) {
			f := newFake(cloudsim.Config{RoundTrip: cloudsim.Exactly(4 * time.Second)})
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			_, err := f.call(ctx, http.MethodPut, "a")
			equal(t, "timed out", errors.Is(err, context.DeadlineExceeded), true)
			equal(t, "calls that arrived", len(f.Calls()), arrived)
		})
	}
}
