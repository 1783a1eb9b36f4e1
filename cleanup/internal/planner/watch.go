package planner

import (
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/pace"
	"github.com/machinegraph/machinegraph/graph"
)

// look is a resource that a teardown waits for, and when to read it.
type look struct {
	ref graph.Ref
	due time.Time
	// retries is set if a refused call is to be repeated then.
	retries bool
	// frees is set if a write waits for it.
	frees bool
}

// onlyWaits reports whether all that is left is to wait for deletes, and to send
// more. Anything unusual or young has every pass read the whole machine.
func (p *planner) onlyWaits() bool {
	if !p.seen.recallable() || len(p.seen.Gaps) > 0 || p.Goal.Clear {
		return false
	}
	return !slices.ContainsFunc(p.waits, func(w wait) bool {
		return w.ID == "" || !slices.Contains([]string{WaitDeleting, WaitDetaching, WaitDependency, WaitReserved, WaitBusy, WaitThrottled}, w.Reason)
	}) && !slices.ContainsFunc(p.whose.Resources, func(r graph.Resource) bool {
		return r.State == graph.Unread || p.going(r) && (r.State == graph.Creating || !r.Created.IsZero() && p.readBefore(r.Created.Add(p.Policy.Settle)))
	})
}

// freesAWrite reports whether a delete must be sent once a wait ends. What cascades needs none.
func (p *planner) freesAWrite(w wait) bool {
	cascades := slices.ContainsFunc(p.whose.ByRef[w.ref()].Holds, func(h graph.Hold) bool { return h.Cascade }) || p.History.owned[w.ref()].Cascades
	return w.Reason != WaitDeleting && !cascades ||
		slices.ContainsFunc(p.waits, func(later wait) bool { return slices.Contains(later.WaitsFor, w.ref()) && p.freesAWrite(later) })
}

// scheduleLooks paces the waits by when each was last read. Each that frees a
// write is looked at; of those that only Done awaits, one is.
func (p *planner) scheduleLooks() (looks []look) {
	followed := slices.ContainsFunc(p.waits, func(w wait) bool { return w.Reason != WaitDependency && p.freesAWrite(w) })
	for i := range p.waits {
		w := &p.waits[i]
		if w.Reason == WaitDependency {
			continue
		}
		read, retries, frees := p.History.lastRead(w.ref()), w.since.IsZero(), p.freesAWrite(*w)
		if !retries {
			next := pace.Latest(read, w.since).Add(pace.Look(read.Sub(w.since)))
			if read.Before(w.firstLook) {
				next = w.firstLook
			}
			if w.retryAt, w.Until = next, pace.Latest(next, p.Now); !frees && followed {
				w.retryAt = time.Time{}
			}
			if followed = true; read.Before(w.resendAt) {
				w.retryAt = pace.Earliest(w.retryAt, w.resendAt)
			}
		}
		if !w.retryAt.IsZero() {
			looks = append(looks, look{ref: w.ref(), due: w.retryAt, retries: retries, frees: frees})
		}
	}
	return looks
}

// awaited lists what only a read can show to have gone, or to be free.
func (p *planner) awaited() (refs []graph.Ref) {
	for _, w := range p.waits {
		if !w.since.IsZero() {
			refs = append(refs, w.ref())
		}
	}
	return refs
}

func (h *History) lastRead(ref graph.Ref) time.Time { return pace.Latest(h.readWhole, h.readAt[ref]) }

func dueLooks(looks []look, now time.Time) (due []graph.Ref) {
	for _, l := range looks {
		if !l.due.After(now) || !l.retries && l.due.Before(now.Add(MinRetry/2)) {
			due = append(due, l.ref)
		}
	}
	return due
}

// Watches reports whether the next pass may build on the last observation's memo.
func (h *History) Watches() bool { return len(h.looks) > 0 }

// LookFreesAWrite reports whether a write waits for one of the next looks.
func (h *History) LookFreesAWrite() bool {
	return slices.ContainsFunc(h.looks, func(l look) bool { return l.frees })
}

// GivesWay reports whether a pass at a time can wait for others when reads are
// short, as it would only look whether a wait has ended or a person has acted.
func (h *History) GivesWay(at time.Time) bool {
	if len(h.last.Blocked) > 0 {
		return at.Sub(h.lastPass) < blockedGivesWayFor
	}
	retries := slices.ContainsFunc(h.looks, func(l look) bool { return l.retries && !l.due.After(at) })
	return h.Watches() && !retries && at.Sub(h.lastPass) < lookGivesWayFor
}

// NeededFill returns how full the read budgets must be for a pass at a time, from
// 0 to 1. So a blocked machine gives way to a look, and both to a pass with more to do.
func (h *History) NeededFill(at time.Time) float64 {
	switch {
	case !h.GivesWay(at):
		return 0
	case len(h.last.Blocked) > 0:
		return 0.75
	}
	return 0.5
}
