package planner

import (
	"fmt"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/ownership"
	"github.com/machinegraph/machinegraph/cleanup/internal/pace"
	"github.com/machinegraph/machinegraph/graph"
)

// obstructed finds what stops r's delete before anything is touched for it.
func (p *planner) obstructed(r graph.Resource) (wait, bool) {
	switch {
	case r.State == graph.Deleting:
	case r.Obstacle != "" && r.Locked:
		return blocked(r, BlockedLocked, r.Obstacle), true
	case r.Obstacle != "":
		return blocked(r, BlockedRefused, r.Obstacle), true
	case r.Protected && !p.Policy.LiftProtection:
		return blocked(r, BlockedProtected, "it is protected; "+liftAdvice), true
	default:
		for _, ref := range r.After {
			if before := p.whose.ByRef[ref]; before.State.Exists() && p.whose.Of[ref].Ownership == ownership.Kept {
				return blocked(r, BlockedRefused, before.Label()+" must go first, and stays: "+p.whose.Of[ref].Detail), true
			}
		}
	}
	return wait{}, false
}

// unprotect lifts protection that a read showed, or that a delete ran into.
func (p *planner) unprotect(r graph.Resource) (wait, bool) {
	if !p.Policy.LiftProtection || r.State == graph.Deleting {
		return wait{}, false
	}
	action := Action{Verb: Unprotect, Resource: r}
	lifting, deleting := p.attempt(action), p.attempt(Action{Verb: Delete, Resource: r})
	refused := deleting.err.class() == Protected
	lifted := lifting.count > 0 && lifting.err == nil && !lifting.last.Before(deleting.last)
	switch {
	case r.Protected, refused && !lifted:
		return p.update(action, "lifting of protection"), true
	case refused && deleting.pass == p.History.pass:
		return waiting(r, WaitPreparing, "its protection was lifted", p.Now), true
	}
	return wait{}, false
}

// detaching waits for the cloud to notice that r's holder is gone.
func (p *planner) detaching(r graph.Resource) (wait, bool) {
	if r.State == graph.Deleting || len(r.Holds) == 0 {
		return wait{}, false
	}
	since := p.since(r.Ref, "held")
	end := since.Add(detachTimeout)
	detail := "it still reads as held by " + p.whose.ByRef[r.Holds[0].Holder].Label() + ", which is gone"
	w := waiting(r, WaitDetaching, detail, pace.Earliest(end, p.Now.Add(pace.Look(p.Now.Sub(since)))))
	w.since = since
	return w, p.Now.Before(end)
}

// mayBeCascading reports whether r, which nothing proves to be the machine's, may
// still be going with a VM that has vanished. It is never deleted, only awaited.
func (p *planner) mayBeCascading(r graph.Resource) bool {
	return r.State.Exists() && r.Evidence.ExpectedName && p.whose.Of[r.Ref].Reason == ownership.KeptUnproven && len(r.Holds) > 0 &&
		!slices.ContainsFunc(r.Holds, func(h graph.Hold) bool {
			return h.Holder.Kind != graph.VM || p.whose.ByRef[h.Holder].State != graph.Gone
		})
}

// removal is where the delete of one resource stands.
type removal struct {
	attempt
	action Action
	// started is when its first delete began; zero if none has.
	started time.Time
	overdue bool
	// wantsForce is set if the policy asks for force, even if the cloud has refused it.
	wantsForce bool
}

func (p *planner) removalOf(r graph.Resource) removal {
	rm := removal{action: Action{Verb: Delete, Resource: r}}
	rm.attempt = p.attempt(rm.action)
	rm.started = pace.Earliest(r.DeleteStarted, rm.accepted)
	if r.State == graph.Deleting {
		rm.started = pace.Earliest(rm.started, p.since(r.Ref, "deleting"))
	}
	if !rm.began.IsZero() {
		rm.started = rm.began // No other clock has a say.
	}
	grace := time.Duration(r.GraceSeconds) * time.Second
	rm.overdue = !rm.started.IsZero() && p.Now.Sub(rm.started) >= grace+p.Policy.StuckAfter

	stuck := r.State == graph.Failed || r.DeleteFailure != "" || rm.failed || rm.overdue
	rm.wantsForce = r.Kind == graph.VM && !p.Cloud.NoForce &&
		(p.Policy.Force == ForceAlways || p.Policy.Force == ForceWhenStuck && stuck && len(p.keptDisks(r)) == 0)
	rm.action.Force = rm.wantsForce && (rm.forceErr == nil || p.Now.Sub(rm.forceRefused) >= repeatOverdue)
	return rm
}

// keptDisks lists the disks of vm whose unwritten data a forced delete could lose.
func (p *planner) keptDisks(vm graph.Resource) []graph.Resource {
	return slices.DeleteFunc(slices.Clone(p.dependants[vm.Ref]), func(d graph.Resource) bool {
		_, held := holdBy(d, vm.Ref)
		return d.Kind != graph.Disk || !held || d.State == graph.Gone || p.going(d) || p.leftToCascade(d)
	})
}

// remove sends r's delete if one is due, and says where it stands.
func (p *planner) remove(r graph.Resource) wait {
	rm := p.removalOf(r)
	if w, ok := p.awaitBasis(rm.action); ok && r.State != graph.Deleting {
		return w
	}
	// A resource can go on reading Deleting after its operation has failed.
	inFlight := r.State == graph.Deleting && (!rm.failed || rm.err == nil) || rm.running
	escalates := rm.action.Force && rm.forced.IsZero()
	repeats := rm.overdue && p.Now.Sub(pace.Latest(rm.last, rm.started)) >= repeatOverdue
	// A read that shows the delete to have failed ends the wait for its effect.
	seenFailing := r.DeleteFailure != "" && p.Now.Sub(rm.last) >= pace.VM.After(rm.count, r.Ref)
	switch tried := rm.count > 0 || rm.heldBack != nil; {
	case rm.plainDue && rm.heldBack == nil && !inFlight:
		p.sendDelete(rm.action)
	case tried && rm.pass == p.History.pass, (rm.err != nil || rm.heldBack != nil) && p.Now.Before(rm.notBefore):
	case escalates, repeats, !inFlight && (seenFailing || p.due(rm.attempt)):
		if !p.rewrite(r, rm) {
			p.sendDelete(rm.action)
		}
	}
	if rm.forceErr != nil && rm.forced.IsZero() {
		p.note(ItemFor(r, NoteForceRefused, fmt.Sprintf("its forced delete was refused (%v), so it is deleted without force", rm.forceErr)))
	}

	var w wait
	switch pending := !inFlight || escalates; {
	case rm.heldBack != nil && pending:
		w = heldBack(r, "delete", rm.attempt)
	case rm.err.class() == Denied && pending && p.History.owned[r.Ref].Cascades && p.Now.Sub(rm.errSince) < detachTimeout:
		// A role need not allow this delete, as the cloud is about to do it.
		w = waiting(r, WaitDetaching, "it is to go with its holder, which is gone", p.Now.Add(pace.Look(p.Now.Sub(rm.errSince))))
		w.since = rm.errSince
	case rm.err != nil && pending:
		w = p.refusal(r, "delete", rm.attempt)
	default:
		w = waiting(r, WaitDeleting, deletingDetail(r, rm), p.Now.Add(pace.Look(p.Now.Sub(pace.Earliest(rm.started, p.Now)))))
		w.since, w.firstLook = pace.Earliest(rm.started, p.Now), rm.quietUntil
		if !inFlight {
			w.resendAt = rm.notBefore
		}
	}
	if rm.overdue && !w.blocked && w.Reason != WaitThrottled {
		return p.overdue(r, rm, w)
	}
	return w
}

func (p *planner) sendDelete(action Action) {
	action.Held = slices.DeleteFunc(slices.Clone(p.dependants[action.Resource.Ref]), func(d graph.Resource) bool {
		hold, _ := holdBy(d, action.Resource.Ref)
		return !hold.Cascade
	})
	p.send(action)
}

// rewrite puts one write between two deletes of a resource that the first left
// Failed (Azure/ARO-RP#2034). It reports whether the delete must wait for a later pass.
func (p *planner) rewrite(r graph.Resource, rm removal) bool {
	if r.State != graph.Failed || rm.accepted.IsZero() || !slices.Contains(p.Cloud.RewriteKinds, r.Kind) {
		return false
	}
	action := Action{Verb: Rewrite, Resource: r}
	a := p.attempt(action)
	if a.last.Before(rm.last) && p.due(a) {
		p.send(action)
		return true
	}
	return a.err == nil && a.count > 0 && (a.pass == p.History.pass || a.running && p.Now.Sub(a.last) < updateTimeout)
}

func deletingDetail(r graph.Resource, rm removal) string {
	detail := "its delete is under way"
	if !rm.forced.IsZero() {
		detail = "its forced delete is under way"
	}
	if r.DeleteFailure != "" {
		detail += "; an earlier one failed (" + r.DeleteFailure + ")"
	} else if rm.failure != nil {
		detail += "; an earlier one failed (" + rm.failure.String() + ")"
	}
	return detail
}

// overdue names what a person can do about a delete that has outlasted the limit.
func (p *planner) overdue(r graph.Resource, rm removal, w wait) wait {
	late := fmt.Sprintf("it has not gone in %v (%s)", p.Policy.StuckAfter, w.Detail)
	switch {
	case rm.action.Force && (rm.forced.IsZero() || p.Now.Sub(rm.forced) < p.Policy.StuckAfter):
		return w
	case rm.wantsForce || r.Kind != graph.VM || p.Cloud.NoForce:
		return w.block(BlockedOverdue, late+"; ask the cloud's support")
	case p.Policy.Force == ForceNever:
		return w.block(BlockedForceWithheld, fmt.Sprintf("%s; set the force policy to %q or %q", late, ForceWhenStuck, ForceAlways))
	}
	return w.block(BlockedForceWithheld, fmt.Sprintf("%s, and force could lose writes to %s; detach that, or set the force policy to %q",
		late, labels(p.keptDisks(r)), ForceAlways))
}
