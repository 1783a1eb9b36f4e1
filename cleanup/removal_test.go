package cleanup_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

const never time.Duration = -1

// forcedAt checks when the VM's delete was first forced.
func forcedAt(want time.Duration) func(*testing.T, *cloud, cleanup.Result) {
	return func(t *testing.T, c *cloud, _ cleanup.Result) {
		i := slices.IndexFunc(c.calls, func(c call) bool { return c.Force })
		equal(t, "forced", i >= 0, want != never)
		if i >= 0 {
			within(t, "forced at", c.calls[i].at.Sub(epoch()), want, want+time.Minute)
		}
		equal(t, "forced more than a VM", slices.ContainsFunc(c.calls, func(c call) bool { return c.Force && c.Resource.Kind != graph.VM }), false)
	}
}

func TestForce(t *testing.T) {
	always, off := list(cleanup.WithForce(cleanup.ForceAlways)), list(cleanup.WithForce(cleanup.ForceNever))
	failed, hung := res("vm", ours, state(graph.Failed)), res("vm", ours, hangs)
	disk, pv := res("disk", ours, on("vm")), res("disk", volume, on("vm"))
	play(t, []scenario{
		{name: "healthy", items: list(res("vm", ours), disk), check: forcedAt(never)},
		{name: "failed", items: list(failed, disk), check: forcedAt(0)},
		{name: "delete failed", items: list(res("vm", ours, failsPlain)), check: forcedAt(deleteTakes)},
		{name: "overdue", items: list(hung), check: forcedAt(10 * time.Minute)},
		{name: "own limit", items: list(hung), options: list(cleanup.WithStuckAfter(time.Minute)), check: forcedAt(time.Minute)},
		{name: "grace", items: list(res("vm", ours, hangs, func(it *item) { it.GraceSeconds = 1800 })), check: forcedAt(40 * time.Minute)},
		{name: "always", items: list(res("vm", ours), pv, res("nic", ours)), options: always, left: "disk", check: forcedAt(0)},
		{name: "never, failed", items: list(failed), options: off, check: forcedAt(never)},
		{name: "never, overdue", items: list(hung), options: off, left: "vm", blocked: "vm:ForceWithheld", check: forcedAt(never)},
		{name: "kept disk, failed", items: list(failed, pv), left: "disk", check: forcedAt(never)},
		{name: "kept disk, overdue", items: list(hung, pv), left: "disk vm", blocked: "vm:ForceWithheld", check: func(t *testing.T, _ *cloud, r cleanup.Result) {
			equal(t, "names the disk and the option", strings.Contains(r.String(), "disk disk") && strings.Contains(r.String(), "always"), true)
		}},
		{name: "kept disk, deletes fail", items: list(res("vm", ours, failsPlain), pv), left: "disk vm", blocked: "vm:ForceWithheld", check: func(t *testing.T, c *cloud, r cleanup.Result) {
			forcedAt(never)(t, c, r)
			equal(t, "repeated", len(c.calls) > 2, true)
		}},
		{name: "a disk hangs", items: list(res("disk", ours, hangs)), left: "disk", blocked: "disk:Overdue", check: forcedAt(never)},
	})
}

func TestProtection(t *testing.T) {
	lift, guarded := list(cleanup.WithLiftProtection()), list(res("vm", ours, protected), res("nic", cascades("vm")), res("disk", ours))
	unseen := func(c *cloud, _ *cleanup.Machine) {
		c.distort = func(o *cleanup.Observation) {
			resources := o.Graph.Resources()
			for i := range resources {
				resources[i].Protected = false
			}
			o.Graph, o.Err = graph.New(resources...)
		}
	}
	const all = "disk nic vm"
	play(t, []scenario{
		{name: "blocks", items: guarded, left: all, blocked: "vm:Protected", check: untouched},
		{name: "lifted", items: guarded, options: lift},
		{name: "shown only by refusal", items: guarded, setup: unseen, left: all, blocked: "vm:Protected"},
		{name: "shown only by refusal, lifted", items: guarded, setup: unseen, options: lift},
		{name: "lifting denied", items: guarded, options: lift, setup: refused(cleanup.Unprotect, "vm", cleanup.Denied), left: all, blocked: "vm:Denied"},
		{name: "locked", items: list(res("vm", ours)), options: lift, setup: refused(cleanup.Delete, "vm", cleanup.Locked), left: "vm", blocked: "vm:Locked"},
		{name: "obstacle", items: list(res("vm", ours, func(it *item) { it.Obstacle = "in a group" })), left: "vm", blocked: "vm:Refused", check: untouched},
	})
}

func TestFailuresStopOnlyWhatDependsOnThem(t *testing.T) {
	vm, denied := res("vm", ours), unreadable(cleanup.Denied)
	chain := list(vm, res("nic", ours, on("vm")), res("ip", ours, on("nic")), res("disk", ours, on("vm")))
	gap := func(g cleanup.Gap) func(*cloud, *cleanup.Machine) {
		g.Name, g.Err = "list", classed(cleanup.Denied)
		return func(c *cloud, _ *cleanup.Machine) { c.distort = func(o *cleanup.Observation) { o.Gaps = list(g) } }
	}
	play(t, []scenario{
		{name: "denied delete", items: chain, setup: refused(cleanup.Delete, "nic", cleanup.Denied), left: "ip nic", blocked: "nic:Denied"},
		{name: "busy for good", items: chain, setup: refused(cleanup.Delete, "disk", cleanup.Busy), needsMemory: true, left: "disk", blocked: "disk:Overdue"},
		{name: "not found proves nothing", items: chain, setup: refused(cleanup.Delete, "ip", cleanup.NotFound), needsMemory: true, left: "ip", blocked: "ip:Overdue"},
		{name: "failed listing", items: chain, setup: gap(cleanup.Gap{Kind: graph.IP}), blocked: "list:Denied"},
		{name: "gap under a holder", items: chain, setup: gap(cleanup.Gap{Kind: graph.IP, Holder: ref("nic")}), left: "ip nic", blocked: "list:Denied"},
		{name: "unread VM", items: list(res("vm", ours, denied), res("disk", ours)), left: "disk vm", blocked: "vm:Denied", check: untouched},
		{name: "unread attachment", items: list(vm, res("disk", cascades("vm"), denied)), left: "disk vm", blocked: "disk:Denied"},
		{name: "unread leftover", items: list(vm, res("disk", ours, denied), res("nic", ours)), left: "disk", blocked: "disk:Denied"},
		{name: "unavailable for good", items: list(res("vm", ours, unreadable(cleanup.Unavailable))), needsMemory: true, left: "vm", blocked: "vm:Overdue"},
		{
			name: "tied to an unread VM", items: list(res("vm", ours, denied), res("nic", tiedTo("vm"))), left: "nic vm", blocked: "vm:Denied",
			check: func(t *testing.T, _ *cloud, r cleanup.Result) { equal(t, "kept", reasons(r.Kept), "") },
		},
	})
}

func TestSettle(t *testing.T) {
	recent := func(scope cleanup.Scope) func(*cloud, *cleanup.Machine) {
		scope.Key = "fake"
		return func(c *cloud, m *cleanup.Machine) { c.scope, m.LastCreate = scope, epoch() }
	}
	const window = 5 * time.Minute
	vm, plain := list(res("vm", ours)), recent(cleanup.Scope{})
	play(t, []scenario{
		{name: "waits", setup: plain, check: took(window, window+time.Second)},
		{name: "alongside other waits", items: list(res("disk", ours)), setup: plain, check: took(window, window+time.Second)},
		{name: "the provider's", setup: recent(cleanup.Scope{Settle: time.Minute}), check: took(time.Minute, 61*time.Second)},
		{name: "switched off", setup: plain, options: list(cleanup.WithSettle(0)), check: took(0, 0)},
		{name: "old create", setup: func(_ *cloud, m *cleanup.Machine) { m.LastCreate = epoch().Add(-window) }, check: took(0, 0)},
		{name: "late VM", items: list(res("vm", ours, hiddenFor(time.Minute))), setup: plain},
		{name: "ends early", items: vm, setup: plain, needsMemory: true, check: took(0, time.Minute)},
		{name: "a twin may follow", items: vm, setup: recent(cleanup.Scope{Twins: true, Tombstones: true}), check: took(window, window+time.Second)},
		{name: "tombstone", items: list(res("vm", ours, byID)), setup: func(c *cloud, m *cleanup.Machine) { plain(c, m); narrowed(c, m) }, check: took(0, time.Minute)},
		{name: "create in flight", items: list(res("nic", ours)), check: took(time.Minute+deleteTakes, 2*time.Minute), setup: func(c *cloud, _ *cleanup.Machine) {
			c.distort = func(o *cleanup.Observation) {
				if time.Since(epoch()) < time.Minute {
					o.CreateInFlight = "op"
				}
			}
		}},
		{name: "a young VM goes missing", items: list(res("vm", ours, hangs, func(it *item) { it.Created = epoch() })), needsMemory: true, setup: func(c *cloud, _ *cleanup.Machine) {
			c.scope.Tombstones = true
			c.distort = func(o *cleanup.Observation) {
				if d := time.Since(epoch()); d > 0 && d < time.Minute {
					o.Graph = graph.Graph{}
				}
			}
		}},
	})
}

// Passes come far more often than is asked for, and the calls must not.
func TestPacing(t *testing.T) {
	hammer := func(t *testing.T, c *cloud, d time.Duration) (last cleanup.Result) {
		e := engine(t, c)
		for ; time.Since(epoch()) < d; time.Sleep(time.Second) {
			last, _ = e.Step(t.Context(), machine())
		}
		return last
	}
	throttled := &cleanup.Error{Class: cleanup.Throttled, RetryAfter: 90 * time.Second}
	for name, tc := range map[string]struct {
		err                error
		reason             cleanup.Reason
		least, most, reuse int
	}{
		"in flight":   {nil, cleanup.WaitDeleting, 1, 1, 0},
		"retry-after": {throttled, cleanup.WaitThrottled, 2, 2, 0},
		"busy":        {classed(cleanup.Busy), cleanup.WaitBusy, 6, 12, 0},
		"reserved":    {classed(cleanup.Reserved), cleanup.WaitReserved, 9, 16, 0},
		"answer lost": {classed(cleanup.Unavailable), cleanup.WaitUnavailable, 6, 12, 1},
	} {
		bubble(t, name, func(t *testing.T) {
			c := newCloud(res("nic", ours, hangs))
			c.refuse = refusing(cleanup.Delete, "nic", tc.err)
			cause, _ := hammer(t, c, 2*time.Minute).Cause()
			equal(t, "reason", cause.Reason, tc.reason)
			equal(t, "cause is kept", errors.Is(cause.Err, tc.err), true)
			equal(t, "has an estimate", cause.Until.IsZero(), false)
			if n := len(c.calls); n < tc.least || n > tc.most {
				t.Fatalf("%d deletes, want %d to %d", n, tc.least, tc.most)
			}
			for _, call := range c.calls[1:] {
				equal(t, "request ID reused", call.RequestID == c.calls[0].RequestID, tc.reuse > 0)
			}
			equal(t, "length of a request ID", len(c.calls[0].RequestID), 36)
		})
	}
	bubble(t, "throttled read", func(t *testing.T) {
		c := newCloud()
		c.distort = func(o *cleanup.Observation) { o.Err = throttled }
		equal(t, "remaining", reasons(hammer(t, c, 2*time.Minute).Remaining), "m:Throttled")
		equal(t, "reads", len(c.queries), 2)
	})
}
