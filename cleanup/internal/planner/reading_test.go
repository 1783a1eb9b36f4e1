package planner_test

import (
	"errors"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
	"github.com/machinegraph/machinegraph/cleanup/internal/tags"
	"github.com/machinegraph/machinegraph/graph"
	. "github.com/machinegraph/machinegraph/internal/graphtest"
)

func TestFreshness(t *testing.T) {
	slow := func(name string, setup func(*planner.Input), p pass, takes ...time.Duration) teardown {
		p.takes = takes
		return teardown{name: name, setup: setup, memo: true, passes: []pass{p}}
	}
	machine := All(vm(), R("disk", Ours, BornWith("vm")), R("nic", Ours, On("vm")))
	const goes = "vm Deleting, disk Dependency, nic Dependency"
	decide(t,
		slow("5 s is fresh", nil, pass{sees: machine, reads: "all", writes: "delete vm", result: goes}, 5*sec),
		slow("all that a delete can end is read again", nil, pass{sees: machine, reads: "all, disk vm", writes: "delete vm", result: goes}, 6*sec),
		slow("the limit doubles", nil, pass{sees: machine, reads: "all, disk vm, disk vm", writes: "delete vm", result: goes}, 11*sec, 11*sec, 11*sec),
		slow("the second read finds a keep mark", nil, pass{
			sees: All(vm()), again: All(vm(Tag(tags.Keep, ""))), result: "stalled, blocked vm NotOwned",
		}, minute),
		slow("a request can end its VM", twins, pass{
			sees: All(vm(After("request")), R("request", Ours)), reads: "all, request vm", writes: "delete request", result: "request Deleting, vm Dependency",
		}, 6*sec),
		slow("a kind that is off is not asked for", twins, pass{sees: All(vm(), R("nic", skipped, Cascades("vm"))), reads: "all, vm", writes: "delete vm", result: "vm Deleting, note nic Unchecked"}, 6*sec),
		slow("nor is a twin", twins, pass{sees: All(vm(), R("vm-b")), reads: "all, vm", writes: "delete vm", result: "vm Deleting, kept vm-b Unproven"}, 6*sec),
		slow("a mark rests on the holders", twins, pass{
			sees: All(vm(), R("nic", Cascades("vm")), R("disk", Ours, BornWith("vm"))), reads: "all, nic vm", writes: "mark nic", result: "vm Preparing, disk Dependency, nic Dependency",
		}, 6*sec),
		slow("a VM may have taken the name", nil, pass{sees: All(R("nic", Ours)), reads: "all, nic name", writes: "delete nic", result: "nic Deleting"}, 6*sec),
		slow("which an older provider can only search for", nil, pass{
			sees: All(R("nic", Ours)), also: func(o *planner.Observation) { o.PartialMemo = false }, reads: "all, nic searches", writes: "delete nic", result: "nic Deleting",
		}, 6*sec),
		slow("not where IDs are unique", twins, pass{sees: All(R("nic", Ours)), reads: "all, nic", writes: "delete nic", result: "nic Deleting"}, 6*sec),
		slow("unless only leftovers are to go", both(twins, func(in *planner.Input) { in.Policy.LeftoversOnly = true }), pass{
			sees: All(R("nic", Ours)), reads: "all, nic searches", writes: "delete nic", result: "nic Deleting",
		}, 6*sec),
		slow("or a create is to follow", both(twins, clearing), pass{sees: All(R("nic", Ours)), reads: "all, nic searches", writes: "delete nic", result: "nic Deleting"}, 6*sec),
		teardown{name: "a search from before the VM's end does not count", setup: twins, memo: true, passes: []pass{
			{sees: All(vm()), again: All(vm(Tombstone)), alsoFirst: gap("vm", planner.Unavailable), also: func(o *planner.Observation) {
				if r, _ := o.Graph.Get(Ref("vm")); r.State.Exists() {
					o.Graph = observation(t, All(R("vm", unread))).Graph
				}
			}, reads: "all, vm, searches", result: "done"},
		}},
		slow("Done rests on the searches", nil, pass{sees: All(), reads: "all, searches", result: "done"}, 6*sec),
		once("with no memo all is read again", nil, pass{takes: []time.Duration{6 * sec}, reads: "all, all", result: "done"}),
		slow("an ended context sends nothing", func(in *planner.Input) { in.Interrupted = true }, pass{sees: All(vm()), result: "vm Deleting"}),
	)
}

func TestWritesKnowTheirAge(t *testing.T) {
	r := runner{t: t, in: firstInput(nil), memo: true}
	r.run(pass{sees: All(vm()), takes: []time.Duration{6 * sec}})
	f := r.writes[0].Freshness
	if !f.Until.Equal(at(16*sec)) || f.Recheck(at(11*sec)) || !f.Recheck(at(12*sec)) || !f.JustRead(at(6*sec)) || f.JustRead(at(7*sec)) {
		t.Errorf("a write whose basis was read again at 6 s has %+v", f)
	}
	r = runner{t: t, in: firstInput(nil), memo: true}
	if r.run(pass{sees: All(vm())}); r.writes[0].Freshness.JustRead(at(0)) {
		t.Error("a search counts as a read of the resource itself")
	}
}

func TestRoundTakesWhatCanLeaveAtOnce(t *testing.T) {
	parts := All(R("disk-a", Ours), R("disk-b", Ours), R("disk-c", Ours), R("nic-a", Ours), R("nic-b", Ours))
	for _, c := range []struct{ parallelism, batch, want int }{{1, 1, 1}, {2, 1, 2}, {1, 2, 2}, {2, 2, 3}, {2, 3, 4}} {
		in := firstInput(nil)
		in.Policy.Parallelism, in.Cloud.Batch, in.Cloud.BatchDeletes, in.Seen = c.parallelism, c.batch, []graph.Kind{graph.Disk}, observation(t, parts)
		in.History.Observed(in.History.ReadAll(in.Now), *in.Seen, in.Now, in.Now)
		if got := len(planner.Decide(in).Writes); got != c.want {
			t.Errorf("%+v: %d writes", c, got)
		}
	}
}

func TestPartialReads(t *testing.T) {
	partly := All(R("nic", Ours), R("disk", unread))
	whole := All(R("nic", Ours), R("disk", Ours))
	with := func(name string, p pass) teardown { return teardown{name: name, memo: true, passes: []pass{p}} }
	decide(t,
		with("what failed is read again at once", pass{
			sees: partly, again: whole, alsoFirst: gap("disk", planner.Unavailable), reads: "all, disk", writes: "delete disk, delete nic", result: "disk Deleting, nic Deleting",
		}),
		with("while that gains a reading", pass{sees: partly, also: gap("disk", planner.Unavailable), reads: "all, disk", writes: "delete nic", result: "nic Deleting, disk Unavailable"}),
		with("each round gains one", pass{
			sees: partly, also: gap("disk", planner.Unavailable), alsoFirst: gap("disk-b", planner.Unavailable), reads: "all, disk searches, disk", writes: "delete nic", result: "nic Deleting, disk Unavailable",
		}),
		with("a failed search is asked for", pass{alsoFirst: gap("rule", planner.Unavailable), sees: All(R("disk")), reads: "all, searches", result: "done, kept disk Unproven"}),
		with("not a throttled one", pass{sees: partly, also: gap("disk", planner.Throttled), reads: "all", writes: "delete nic", result: "nic Deleting, disk Throttled"}),
		with("not if all failed", pass{also: gap("vm", planner.Unavailable), reads: "all", result: "vm Unavailable"}),
	)
}

func TestUnreadBasis(t *testing.T) {
	held, denied := All(R("nic", unread), R("ip", Ours, On("nic"))), gap("nic", planner.Denied)
	tied := All(R("nic", unread), R("disk", Ours, TiedTo("nic")))
	decide(t,
		once("a mark waits for it", keeping("ip"), pass{sees: All(held[0], R("ip", Ours, TiedTo("nic"))), also: denied, result: "stalled, ip Dependency, blocked nic Denied, kept ip KeptByCaller"}),
		once("so does a delete", nil, pass{sees: tied, also: denied, result: "stalled, disk Dependency, blocked nic Denied"}),
		once("unless the caller keeps it", keeping("nic"), pass{sees: tied, also: denied, writes: "delete disk", result: "disk Deleting, kept nic KeptByCaller"}),
		teardown{name: "what was owned, and is now kept, need not be read", passes: []pass{
			{sees: All(vm(), R("nic", Ours, On("vm"))), writes: "delete vm", result: "vm Deleting, nic Dependency"},
			{at: minute, setup: keeping("nic"), sees: held[:1], also: denied, reads: "all", result: "done, kept nic KeptByCaller"},
		}},
	)
}

func TestGapsThatTakeTurnsEndThePass(t *testing.T) {
	n := 0
	inTurn := func(o *planner.Observation) { n++; gap([]string{"ip", "nic"}[n%2], planner.Unavailable)(o) }
	decide(t, teardown{memo: true, passes: []pass{{sees: All(R("disk")), also: inTurn, reads: "all, searches", result: "ip Unavailable, kept disk Unproven"}}})
}

func TestLooks(t *testing.T) {
	cascading := func(traits ...Trait) []graph.Resource {
		return All(vm(traits...), R("disk", Ours, BornWith("vm")), R("nic", Ours, On("vm")))
	}
	const waits = "vm Deleting, disk Dependency, nic Dependency"
	start := pass{sees: cascading(), writes: "delete vm", result: waits, retry: 4 * sec}
	going := All(R("disk-a", Ours, deleting), R("disk-b", Ours, deleting))
	const bothWait = "disk-a Deleting, disk-b Deleting"
	decide(t,
		teardown{name: "a look is one read", memo: true, passes: []pass{
			start,
			{at: sec, reads: "none", result: waits, retry: 3 * sec},
			{at: 4*sec - 1, reads: "none", result: waits, retry: 10 * time.Millisecond},
			{at: 4 * sec, sees: cascading(deleting), reads: "vm", result: waits, retry: 4 * sec},
			{at: 80 * sec, reads: "vm", result: waits, retry: 10 * sec},
			{at: 81 * sec, setup: changed, reads: "all", result: waits},
			{at: 100 * sec, sees: All(R("disk", Ours, deleting), R("nic", Ours)), reads: "vm, disk nic", writes: "delete nic", result: "disk Deleting, nic Deleting"},
			{at: 104 * sec, sees: All(), reads: "disk, nic vm searches", result: "done"},
		}},
		teardown{name: "of what only Done awaits, one; and when it ends, all", setup: twins, memo: true, passes: []pass{
			{sees: going, result: bothWait}, {at: 4 * sec, reads: "disk-a", result: bothWait},
			{at: 8 * sec, sees: going[1:], reads: "disk-a, disk-b", result: "disk-b Deleting"},
			{at: 12 * sec, sees: All(), reads: "disk-b, searches", result: "done"},
		}},
		teardown{name: "what frees a write comes first", memo: true, passes: []pass{
			{sees: All(going[0], R("nic", Ours, deleting), R("ip", Ours, On("nic"))), result: "disk-a Deleting, nic Deleting, ip Dependency"},
			{at: 4 * sec, reads: "nic", result: "disk-a Deleting, nic Deleting, ip Dependency"},
		}},
		teardown{name: "the provider knows the first pause", memo: true, passes: []pass{
			{sees: All(R("disk", Ours)), answers: answers{"delete disk": {LookAfter: sec}}, writes: "delete disk", result: "disk Deleting", retry: sec},
			{at: sec, sees: All(R("disk", Ours, deleting)), result: "disk Deleting", retry: 4 * sec},
		}},
		teardown{name: "a young machine is read whole", memo: true, passes: []pass{
			{sees: All(vm(deleting, Created(at(-minute)))), result: "vm Deleting"}, {at: 4 * sec, reads: "all", result: "vm Deleting"},
		}},
		teardown{name: "so is one whose VM is to be deleted again", memo: true, passes: []pass{
			{sees: All(vm()), answers: refused("delete vm", planner.Busy), writes: "delete vm", result: "vm Busy"}, {at: 10 * sec, reads: "all", writes: "delete vm", result: "vm Deleting"},
		}},
		teardown{name: "a look that shows no effect", memo: true, passes: []pass{start, {at: 10 * sec, reads: "vm, all", writes: "delete vm", result: waits}}},
		teardown{name: "a part's retry reads its basis", setup: twins, memo: true, passes: []pass{
			{sees: All(R("nic", Ours)), answers: refused("delete nic", planner.Reserved), writes: "delete nic", result: "nic Reserved"},
			{at: 15 * sec, reads: "nic", writes: "delete nic", result: "nic Deleting"},
		}},
		teardown{name: "a failed look has the next pass read all", memo: true, passes: []pass{
			start, {at: 4 * sec, sees: All(), also: gap("vm", planner.Busy), reads: "vm", result: "vm Busy"}, {at: minute, reads: "all", result: "done"},
		}},
		teardown{name: "a memo that is whole need not be partial", passes: []pass{
			{sees: going, also: func(o *planner.Observation) { o.HasMemo = true }, result: bothWait},
			{at: 4 * sec, also: func(o *planner.Observation) { o.HasMemo = true }, reads: "disk-a", result: bothWait},
		}},
		teardown{name: "what is being created is read whole", memo: true, passes: []pass{
			{sees: All(vm(deleting), R("disk", Ours, In(graph.Creating))), result: "disk Dependency, vm Deleting"}, {at: 4 * sec, reads: "all", result: "disk Dependency, vm Deleting"},
		}},
		teardown{name: "but not for a young stranger", memo: true, passes: []pass{
			{sees: All(vm(deleting), R("disk", Created(at(0)))), result: "vm Deleting, kept disk Unproven"}, {at: 4 * sec, reads: "vm", result: "vm Deleting, kept disk Unproven"},
		}},
		teardown{name: "no pass of a clearing is early", setup: clearing, memo: true, passes: []pass{{sees: going, result: bothWait}, {at: sec, reads: "all", result: bothWait}}},
		teardown{name: "after an unknown error no pass is early", passes: []pass{
			{sees: All(vm()), answers: refused("delete vm", planner.Unknown), writes: "delete vm", result: "vm Retrying"},
			{at: sec, also: gap("ip", planner.Unknown), reads: "all", result: "vm Retrying, ip Retrying"},
			{at: 2 * sec, reads: "all", result: "vm Retrying"},
			{at: 3 * sec, reads: "none", result: "vm Retrying"},
		}},
	)
}

func TestGivingWay(t *testing.T) {
	for name, c := range map[string]struct {
		pass
		until time.Duration
		frees bool
		fill  float64
	}{
		"a look":             {pass{sees: All(vm())}, 2 * minute, false, 0.5},
		"a look that frees":  {pass{sees: All(vm(), R("nic", Ours))}, 2 * minute, true, 0.5},
		"a person must act":  {pass{sees: All(vm(protected))}, 10 * minute, false, 0.75},
		"a mark is awaited":  {pass{sees: All(vm(), R("nic", Cascades("vm")))}, 0, false, 0},
		"a write is put off": {pass{sees: All(R("nic", Ours)), answers: unsent("delete nic")}, 7 * sec, true, 0.5},
	} {
		r := runner{t: t, in: firstInput(nil), memo: true}
		r.run(c.pass)
		h := r.in.History
		if c.until > 0 && !h.GivesWay(at(c.until-sec)) || h.GivesWay(at(c.until)) || h.LookFreesAWrite() != c.frees {
			t.Errorf("%s: it does not give way for just %v, or frees is not %v", name, c.until, c.frees)
		}
		if early, late := h.NeededFill(at(0)), h.NeededFill(at(c.until)); early != c.fill || late != 0 {
			t.Errorf("%s: it needs a fill of %v and then %v, want %v and then 0", name, early, late, c.fill)
		}
	}
}

func TestPutOff(t *testing.T) {
	r := runner{t: t, in: firstInput(nil)}
	r.run(pass{sees: All(vm(protected), R("nic", Ours))})
	cause := &planner.Failure{Err: errors.New("no budget"), RetryAfter: minute}
	for _, extra := range []time.Duration{sec, 1500 * time.Millisecond, 2250 * time.Millisecond} {
		d := planner.PutOff(r.in, cause)
		r.in.History = d.History
		if got := decisionText(d); got != "m Throttled, nic Dependency, blocked vm Protected" || !about(d.Result.RetryAfter-minute, extra) {
			t.Errorf("%s, for %v; want a minute and %v", got, d.Result.RetryAfter, extra)
		}
	}
}
