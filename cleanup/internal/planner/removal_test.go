package planner_test

import (
	"errors"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
	"github.com/machinegraph/machinegraph/graph"
	. "github.com/machinegraph/machinegraph/internal/graphtest"
)

func TestOrder(t *testing.T) {
	decide(t,
		once("nothing", nil, pass{result: "done", reads: "all"}),
		teardown{name: "VM, then NIC, then address", passes: []pass{
			{sees: All(vm(), R("nic", Ours, On("vm")), R("ip", Ours, On("nic"))), writes: "delete vm", result: "vm Deleting, nic Dependency, ip Dependency", retry: 4 * sec, says: "it goes after nic nic"},
			{at: 4 * sec, sees: All(R("nic", Ours), R("ip", Ours, On("nic"))), writes: "delete nic", result: "nic Deleting, ip Dependency"},
			{at: 8 * sec, sees: All(R("ip", Ours)), writes: "delete ip", result: "ip Deleting"},
			{at: 12 * sec, sees: All(), result: "done"},
		}},
		once("a loose part waits for the VM", nil, pass{sees: All(vm(), R("disk", Ours)), writes: "delete vm", result: "disk Dependency, vm Deleting"}),
		once("parts go side by side", nil, pass{sees: All(R("disk", Ours), R("nic", Ours)), writes: "delete disk, delete nic", result: "disk Deleting, nic Deleting"}),
		once("what precedes the VM", nil, pass{sees: All(vm(After("request")), R("request", Ours)), writes: "delete request", result: "request Deleting, vm Dependency"}),
		once("what precedes a protected VM", nil, pass{sees: All(vm(protected, After("request")), R("request", Ours)), result: "stalled, request Dependency, blocked vm Protected", retry: minute}),
		once("what precedes a VM that is not owned", nil, pass{sees: All(R("vm", ByID, After("request")), R("request", Ours)), result: "stalled, request Dependency, blocked vm NotOwned", says: "delete it by hand"}),
		once("what precedes a stranger's VM", nil, pass{sees: All(R("vm", After("request")), R("request", Ours)), result: "stalled, blocked request WouldCascade, kept vm Unproven", says: "vm vm: it stays"}),
		once("what must go first stays", keeping("request"), pass{sees: All(vm(After("request")), R("request")), result: "stalled, blocked vm Refused, kept request KeptByCaller"}),
		once("a look-alike", nil, pass{sees: All(vm(Foreign), R("disk", Ours)), result: "stalled, disk Dependency, blocked vm NotOwned", says: "give its provider ID"}),
		once("an obstacle", nil, pass{sees: All(vm(func(r *graph.Resource) { r.Obstacle = "in a group" })), result: "stalled, blocked vm Refused"}),
		once("a lock that a read shows", nil, pass{sees: All(vm(func(r *graph.Resource) { r.Obstacle, r.Locked = "unlock it", true })), result: "stalled, blocked vm Locked"}),
		once("one blocked part stalls no other", nil, pass{sees: All(R("disk", Ours, protected), R("nic", Ours)), writes: "delete nic", result: "nic Deleting, blocked disk Protected"}),
		once("an unread holder", nil, pass{sees: All(R("nic", unread), R("ip", Ours, On("nic"))), also: gap("nic", planner.Unavailable), result: "ip Dependency, nic Unavailable", retry: 2 * sec}),
		once("an unread predecessor", nil, pass{sees: All(R("nic", unread), R("rule", Ours, After("nic"))), also: gap("nic", planner.Busy), result: "rule Dependency, nic Busy"}),
		once("a VM may be unread", nil, pass{sees: All(R("disk", Ours)), also: gap("vm", planner.Unavailable), result: "disk Dependency, vm Unavailable", retry: 5 * sec}),
		once("another part is unread", nil, pass{sees: All(R("disk", Ours)), also: gap("ip", planner.Denied), writes: "delete disk", result: "disk Deleting, blocked ip Denied"}),
		once("what is kept need not be read", keeping("disk"), pass{sees: All(R("disk", unread)), also: gap("disk", planner.Denied), result: "done, kept disk KeptByCaller"}),
		once("by whichever name its gap has", keeping("disk"), pass{sees: All(R("disk", unread, func(r *graph.Resource) { r.Name = "data" })), also: gap("disk", planner.Denied), result: "done, kept data KeptByCaller"}),
		once("but another of its kind must be", keeping("disk"), pass{sees: All(R("disk", unread)), also: gap("disk-b", planner.Busy), result: "disk-b Busy, kept disk KeptByCaller"}),
		once("an entry of Keep that matches nothing", keeping("dsik", "nic"), pass{sees: All(vm(), R("nic")), writes: "delete vm", result: "vm Deleting, kept nic KeptByCaller, note dsik KeepUnmatched"}),
		once("the same with no VM", keeping("dsik"), pass{result: "done"}),
		once("a provider's notes, once each", nil, pass{also: func(o *planner.Observation) { o.Notes = []string{"a", "b", "a"} }, result: "done, note m Unchecked, note m Unchecked"}),
		teardown{name: "what was kept is still named", passes: []pass{
			{sees: All(vm(), R("disk", Volume, On("vm")), R("ip", Named)), writes: "delete vm", result: "vm Deleting, kept ip Unproven, kept disk PersistentVolume"},
			{at: 4 * sec, sees: All(), result: "done, kept disk PersistentVolume"},
		}},
	)
}

func TestDetaching(t *testing.T) {
	held := All(R("vm", Named, gone), R("nic", Ours, On("vm")))
	decide(t,
		teardown{name: "a gone holder is believed for a minute", passes: []pass{
			{sees: held, result: "nic Detaching", retry: 4 * sec, says: "held by vm vm, which is gone"},
			{at: 58 * sec, result: "nic Detaching", retry: 2 * sec},
			{at: minute, writes: "delete nic", result: "nic Deleting"},
		}},
		teardown{name: "what may be cascading is only awaited", passes: []pass{
			{sees: All(R("vm", Named, gone), R("disk", Named, On("vm"))), result: "disk Detaching, kept disk Unproven"},
			{at: minute, result: "done, kept disk Unproven"},
		}},
		once("not what has no holder", nil, pass{sees: All(R("disk", Named)), result: "done, kept disk Unproven"}),
		once("nor a volume", nil, pass{sees: All(R("vm", Named, gone), R("disk", Named, Volume, On("vm"))), result: "done, kept disk PersistentVolume"}),
		once("nor what a part held", nil, pass{sees: All(R("nic", gone), R("ip", Named, On("nic"))), result: "done, kept ip Unproven"}),
		teardown{name: "a cascade needs no permission", passes: []pass{
			{sees: All(vm(), R("disk", Ours, BornWith("vm"))), writes: "delete vm", result: "vm Deleting, disk Dependency"},
			{at: 4 * sec, sees: All(R("disk", Ours)), answers: refused("delete disk", planner.Denied), writes: "delete disk", result: "disk Detaching", retry: 4 * sec},
			{at: 64 * sec, answers: refused("delete disk", planner.Denied), writes: "delete disk", result: "stalled, blocked disk Denied"},
		}},
	)
}

func TestRefusals(t *testing.T) {
	nic := All(R("nic", Ours))
	var teardowns []teardown
	for class, want := range map[string]pass{
		planner.Denied:      {result: "stalled, blocked nic Denied", retry: minute},
		planner.Locked:      {result: "stalled, blocked nic Locked"},
		planner.Protected:   {result: "stalled, blocked nic Protected"},
		planner.Invalid:     {result: "stalled, blocked nic Refused"},
		planner.Throttled:   {result: "nic Throttled", retry: 2 * sec},
		planner.Busy:        {result: "nic Busy", retry: 2 * sec},
		planner.Unavailable: {result: "nic Unavailable", retry: 2 * sec},
		planner.Reserved:    {result: "nic Reserved", retry: 10 * sec},
		planner.NotFound:    {result: "nic Retrying", retry: 2 * sec},
		planner.Unknown:     {result: "nic Retrying", retry: 15 * sec},
	} {
		want.sees, want.answers, want.writes, want.says = nic, refused("delete nic", class), "delete nic", "scripted "+class
		teardowns = append(teardowns, once("class "+class, nil, want))
	}
	fails := func(d time.Duration, class, result string) pass {
		return pass{at: d, sees: nic, answers: refused("delete nic", class), writes: "delete nic", result: result}
	}
	reserved := answers{"delete nic": {Err: &planner.Failure{Class: planner.Reserved, Err: errors.New("reserved"), Lasts: 3 * minute}}}
	pause := &planner.Failure{Class: planner.Throttled, Err: errors.New("slow down"), RetryAfter: 40 * sec}
	decide(t, append(teardowns,
		teardown{name: "overdue from the first failure", passes: []pass{
			fails(0, planner.Busy, "nic Busy"), fails(9*minute, planner.Unavailable, "nic Unavailable"), fails(10*minute, planner.Busy, "stalled, blocked nic Overdue"),
		}},
		teardown{name: "a throttle runs no clock", passes: []pass{
			fails(0, planner.Throttled, "nic Throttled"), fails(10*minute, planner.Throttled, "nic Throttled"), fails(11*minute, planner.Busy, "nic Busy"),
		}},
		teardown{name: "nor does it stop one", passes: []pass{
			fails(0, planner.Reserved, "nic Reserved"), fails(5*minute, planner.Throttled, "nic Throttled"), fails(10*minute, planner.Reserved, "stalled, blocked nic Overdue"),
		}},
		teardown{name: "a person's act starts the clock again", passes: []pass{
			fails(0, planner.Denied, "stalled, blocked nic Denied"), fails(sec, planner.Denied, "stalled, blocked nic Denied"), fails(10*minute, planner.Busy, "nic Busy"),
		}},
		teardown{name: "a reservation has its own time", passes: []pass{
			fails(0, planner.Busy, "nic Busy"),
			{at: minute, answers: reserved, writes: "delete nic", result: "nic Reserved", until: 4 * minute},
			{at: 13 * minute, answers: reserved, writes: "delete nic", result: "nic Reserved"},
			{at: 14 * minute, answers: reserved, writes: "delete nic", result: "stalled, blocked nic Overdue"},
		}},
		teardown{name: "Retry-After holds, whatever changes", passes: []pass{
			{sees: nic, answers: answers{"delete nic": {Err: pause}}, writes: "delete nic", result: "nic Throttled", retry: 40 * sec},
			{at: 39 * sec, setup: changed, result: "nic Throttled", retry: sec},
			{at: 40 * sec, writes: "delete nic", result: "nic Deleting"},
		}},
		teardown{name: "a throttled read pauses all", passes: []pass{
			{sees: All(), also: func(o *planner.Observation) { o.Gaps = []planner.Gap{{Name: "search", Err: pause}} }, result: "search Throttled", retry: 40 * sec},
			{at: 30 * sec, setup: changed, reads: "none", result: "search Throttled", retry: 10 * sec},
			{at: 40 * sec, result: "done"},
		}},
		teardown{name: "failed reads back off, and become overdue", passes: []pass{
			{also: gap("ip", planner.Unavailable), result: "ip Unavailable", retry: 2 * sec},
			{at: minute, also: gap("ip", planner.Unavailable), result: "ip Unavailable", retry: 3 * sec},
			{at: 10 * minute, also: gap("ip", planner.Unavailable), result: "stalled, blocked ip Overdue"},
		}},
		teardown{name: "an unsent delete is no try", passes: []pass{
			{sees: nic, answers: unsent("delete nic"), writes: "delete nic", result: "nic Throttled", retry: 7 * sec, says: "not sent yet"},
			{at: 3 * sec, setup: changed, result: "nic Throttled"},
			{at: 7 * sec, answers: refused("delete nic", planner.Busy), writes: "delete nic", result: "nic Busy", retry: 2 * sec},
		}},
		teardown{name: "a delete with no effect is sent again", passes: []pass{
			{sees: nic, writes: "delete nic", result: "nic Deleting"}, {at: 7 * sec, writes: "delete nic", result: "nic Deleting"},
		}},
	)...)
}

func TestOperations(t *testing.T) {
	sent := pass{sees: All(R("nic", Ours)), answers: answers{"delete nic": {Operation: "op"}}, writes: "delete nic", result: "nic Deleting"}
	decide(t,
		teardown{name: "running", passes: []pass{sent, {at: 40 * sec, also: operation(planner.Progress{Running: true}), reads: "all op", result: "nic Deleting", retry: 5 * sec}}},
		teardown{name: "succeeded, and not shown yet", passes: []pass{
			sent, {at: minute, also: operation(planner.Progress{}), result: "nic Deleting"}, {at: 70 * sec, reads: "all", writes: "delete nic", result: "nic Deleting"},
		}},
		teardown{name: "failed", passes: []pass{
			sent, {at: minute, also: operation(planner.Progress{Err: failure(planner.Unavailable)}), result: "nic Unavailable"},
			{at: 70 * sec, writes: "delete nic", result: "nic Deleting", says: "an earlier one failed (scripted unavailable)"},
		}},
		teardown{name: "a look at another leaves it running", memo: true, passes: []pass{
			{sees: All(R("disk", Ours), R("nic", Ours)), answers: answers{"delete nic": {Operation: "op"}}, writes: "delete disk, delete nic", result: "disk Deleting, nic Deleting"},
			{at: 4 * sec, setup: changed, sees: All(R("disk", Ours, deleting), R("nic", Ours)), also: operation(planner.Progress{Running: true}), result: "disk Deleting, nic Deleting"},
			{at: 20 * sec, reads: "disk", result: "disk Deleting, nic Deleting"},
		}},
		teardown{name: "not to be asked about yet", passes: []pass{
			sent, {at: 4 * sec, sees: All(R("nic", Ours, deleting)), also: operation(planner.Progress{RetryAfter: 20 * sec}), result: "nic Deleting"},
			{at: 20 * sec, reads: "all", result: "nic Deleting"}, {at: 24 * sec, reads: "all op", result: "nic Deleting"},
		}},
	)
}

func TestLostAnswerRepeatsItsRequestID(t *testing.T) {
	for class, want := range map[string]string{planner.Unavailable: "first", planner.Busy: ""} {
		r := runner{t: t, in: firstInput(nil)}
		r.in.History.Sent(planner.Action{Verb: planner.Delete, Resource: vm(), RequestID: "first"}, planner.Outcome{Err: failure(class)}, r.in.Cloud, at(0))
		if r.run(pass{at: minute, sees: All(vm())}); len(r.writes) != 1 || r.writes[0].RequestID != want {
			t.Errorf("after %s: %v, want the request ID %q", class, r.writes, want)
		}
	}
}

func TestForce(t *testing.T) {
	withVolume := func(traits ...Trait) []graph.Resource { return All(vm(traits...), R("disk", Volume, On("vm"))) }
	grace := func(r *graph.Resource) { r.GraceSeconds = 60 }
	deleteFailed := func(r *graph.Resource) { r.DeleteFailure = "oops" }
	started := pass{sees: All(vm()), answers: answers{"delete vm": {Operation: "op"}}, writes: "delete vm", result: "vm Deleting"}
	decide(t,
		once("always", forcing(planner.ForceAlways), pass{sees: All(vm()), writes: "force vm", result: "vm Deleting", says: "forced delete"}),
		once("a cloud that has none", func(in *planner.Input) { in.Cloud.NoForce = true }, pass{sees: All(vm(failed)), writes: "delete vm", result: "vm Deleting"}),
		once("nor is it advised there", func(in *planner.Input) { in.Cloud.NoForce = true }, pass{sees: All(vm(deletedSince(-11 * minute))), writes: "delete vm", result: "stalled, blocked vm Overdue"}),
		once("only a VM", forcing(planner.ForceAlways), pass{sees: All(R("disk", Ours)), writes: "delete disk", result: "disk Deleting"}),
		once("failed", nil, pass{sees: All(vm(failed)), writes: "force vm", result: "vm Deleting"}),
		once("failed, with its own disk", nil, pass{sees: All(vm(failed), R("disk", Ours, On("vm")), R("nic", On("vm"))), writes: "force vm", result: "vm Deleting, disk Dependency, kept nic Unproven"}),
		once("failed, with a volume", nil, pass{sees: withVolume(failed), writes: "delete vm", result: "vm Deleting, kept disk PersistentVolume"}),
		once("failed, and never", forcing(planner.ForceNever), pass{sees: All(vm(failed)), writes: "delete vm", result: "vm Deleting"}),
		once("its delete failed", nil, pass{sees: All(vm(deleteFailed)), writes: "force vm", result: "vm Deleting", says: "an earlier one failed (oops)"}),
		once("within the grace period", nil, pass{sees: All(vm(grace, deletedSince(-659*sec))), result: "vm Deleting", retry: minute}),
		once("past it", nil, pass{sees: All(vm(grace, deletedSince(-11*minute))), writes: "force vm", result: "vm Deleting"}),
		once("overdue, and never", forcing(planner.ForceNever), pass{sees: All(vm(deletedSince(-10 * minute))), writes: "delete vm", result: "stalled, blocked vm ForceWithheld", says: `"when-stuck" or "always"`}),
		once("overdue, with a volume", nil, pass{sees: withVolume(deletedSince(-10 * minute)), writes: "delete vm", result: "stalled, blocked vm ForceWithheld, kept disk PersistentVolume", says: "writes to disk disk"}),
		once("an overdue part", nil, pass{sees: All(R("disk", Ours, deletedSince(-10*minute))), writes: "delete disk", result: "stalled, blocked disk Overdue"}),
		teardown{name: "force gets its own time", passes: []pass{
			{sees: All(vm(deleting)), result: "vm Deleting"},
			{at: 10 * minute, writes: "force vm", result: "vm Deleting"},
			{at: 14 * minute, result: "vm Deleting"},
			{at: 15 * minute, writes: "force vm", result: "vm Deleting"},
			{at: 20 * minute, writes: "force vm", result: "stalled, blocked vm Overdue"},
		}},
		teardown{name: "a failed read stops no clock", passes: []pass{
			{sees: All(vm(deleting)), result: "vm Deleting"},
			{at: 5 * minute, sees: All(), also: gap("vm", planner.Unavailable), result: "vm Unavailable"},
			{at: 10 * minute, sees: All(vm(deleting)), writes: "force vm", result: "vm Deleting"},
		}},
		teardown{name: "this engine's delete is timed by its own clock", passes: []pass{started, {at: minute, sees: All(vm(deletedSince(-time.Hour))), result: "vm Deleting"}}},
		teardown{name: "its operation failed", passes: []pass{
			started, {at: minute, sees: All(vm(deleting)), also: operation(planner.Progress{Err: failure(planner.Unavailable)}), result: "vm Unavailable"},
			{at: 70 * sec, writes: "force vm", result: "vm Deleting"},
		}},
		teardown{name: "its operation was only turned away", passes: []pass{
			started, {at: minute, also: operation(planner.Progress{Err: failure(planner.Busy)}), result: "vm Busy"},
			{at: 70 * sec, writes: "delete vm", result: "vm Deleting"},
		}},
		once("force meets an unknown error", nil, pass{
			sees: All(vm(failed)), answers: refused("force vm", planner.Unknown), writes: "force vm, delete vm", result: "vm Deleting, note vm ForceRefused",
		}),
		once("force is only turned away", nil, pass{sees: All(vm(failed)), answers: refused("force vm", planner.Busy), writes: "force vm", result: "vm Busy"}),
		teardown{name: "a read shows that the delete has failed", setup: forcing(planner.ForceNever), passes: []pass{
			{sees: All(vm()), answers: answers{"delete vm": {Operation: "op"}}, writes: "delete vm", result: "vm Deleting"},
			{at: sec, setup: changed, sees: All(vm(deleteFailed)), result: "vm Deleting"},
			{at: 10 * sec, writes: "delete vm", result: "vm Deleting"},
		}},
		teardown{name: "force is refused", passes: []pass{
			{sees: All(vm(failed)), answers: refused("force vm", planner.Invalid), writes: "force vm, delete vm", result: "vm Deleting, note vm ForceRefused"},
			{at: 4 * minute, writes: "delete vm", result: "vm Deleting, note vm ForceRefused"},
			{at: 5 * minute, writes: "force vm", result: "vm Deleting"},
		}},
	)
}

func TestProtection(t *testing.T) {
	decide(t,
		once("being deleted anyway", nil, pass{sees: All(vm(protected, deleting)), result: "vm Deleting"}),
		teardown{name: "lifted", setup: lifting, passes: []pass{
			{sees: All(vm(protected)), writes: "unprotect vm", result: "vm Preparing", retry: sec},
			{at: 9 * sec, result: "vm Preparing", retry: 4 * sec},
			{at: 13 * sec, sees: All(vm()), writes: "delete vm", result: "vm Deleting"},
		}},
		teardown{name: "met by the delete", setup: lifting, passes: []pass{
			{sees: All(vm()), answers: refused("delete vm", planner.Protected), writes: "delete vm, unprotect vm", result: "vm Preparing", retry: planner.MinRetry},
			{at: sec, answers: refused("delete vm", planner.Protected), writes: "delete vm", result: "vm Preparing"},
			{at: 2 * minute, writes: "unprotect vm, delete vm", result: "vm Deleting"},
		}},
		teardown{name: "which frees no other refusal", setup: lifting, passes: []pass{
			{sees: All(R("nic", Ours), R("disk", Ours, protected)), answers: refused("delete nic", planner.Reserved), writes: "unprotect disk, delete nic", result: "disk Preparing, nic Reserved"},
			{at: sec, sees: All(R("nic", Ours), R("disk", Ours)), writes: "delete disk", result: "disk Deleting, nic Reserved"},
		}},
		teardown{name: "accepted, with no effect", setup: lifting, passes: []pass{
			{sees: All(vm(protected)), answers: answers{"unprotect vm": {LookAfter: 8 * sec}}, writes: "unprotect vm", result: "vm Preparing", retry: 8 * sec},
			{at: 9 * minute, writes: "unprotect vm", result: "vm Preparing", retry: 30 * sec},
			{at: 10 * minute, result: "stalled, blocked vm Overdue"},
		}},
		teardown{name: "accepted, and failing each time", setup: lifting, passes: []pass{
			{sees: All(vm(protected)), answers: refused("unprotect vm", planner.Busy), writes: "unprotect vm", result: "vm Busy"},
			{at: 9 * minute, answers: answers{"unprotect vm": {Operation: "op"}}, writes: "unprotect vm", result: "vm Preparing"},
			{at: 10 * minute, also: operation(planner.Progress{Err: failure(planner.Busy)}), result: "stalled, blocked vm Overdue"},
		}},
		once("not sent", lifting, pass{sees: All(vm(protected)), answers: unsent("unprotect vm"), writes: "unprotect vm", result: "vm Throttled"}),
	)
}

func TestRewrite(t *testing.T) {
	first := pass{sees: All(R("nic", Ours, failed)), writes: "delete nic", result: "nic Deleting"}
	rewrites := func(in *planner.Input) { in.Cloud.RewriteKinds = []graph.Kind{graph.NIC} }
	running := operation(planner.Progress{Running: true})
	decide(t,
		teardown{name: "between two deletes", setup: rewrites, passes: []pass{
			first, {at: minute, answers: answers{"rewrite nic": {Operation: "op"}}, writes: "rewrite nic", result: "nic Deleting"},
			{at: 2 * minute, also: running, result: "nic Deleting"},
			{at: 3 * minute, also: running, writes: "delete nic", result: "nic Deleting"},
		}},
		teardown{name: "refused", setup: rewrites, passes: []pass{
			first, {at: minute, answers: refused("rewrite nic", planner.Denied), writes: "rewrite nic, delete nic", result: "nic Deleting"},
		}},
		teardown{name: "another kind", passes: []pass{first, {at: minute, writes: "delete nic", result: "nic Deleting"}}},
	)
}
