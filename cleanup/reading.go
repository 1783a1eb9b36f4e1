package cleanup

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/graph"
)

// maxGlances bounds the partial reads of one pass.
const maxGlances = 4

// reading is what one pass has read of a machine. A pass that only waits
// glances at what it waits for, and takes the rest from the provider's memo.
// Nothing rests on that but more waiting: the pass reads on until it has itself
// read all that an action is about or, to be done, has searched once more.
type reading struct {
	// began is when the pass began, or began again to read everything.
	began time.Time
	// query is the latest, and asked when it was made.
	query    Query
	asked    time.Time
	glances  int
	searched bool
	// glanced holds when it last asked for each resource by itself.
	glanced map[graph.Ref]time.Time
	// whole is set once the pass has read all of the machine.
	whole bool
	// marked holds what has been given a mark that a read should show at once.
	marked []graph.Ref
}

// read observes the jobs until each has what its decision needs.
func (e *Engine) read(ctx context.Context, jobs []*job) {
	for unfinished := jobs; len(unfinished) > 0; {
		// Searches wait for the others' glances, which may end in searches too, to share their calls.
		var open []*job
		glancing := slices.ContainsFunc(unfinished, (*job).glancing)
		unfinished = slices.DeleteFunc(slices.Clone(unfinished), func(j *job) bool {
			if j.glancing() == glancing {
				open = append(open, j)
			}
			return j.glancing() == glancing
		})
		queries := make([]Query, len(open))
		for i, j := range open {
			queries[i] = j.reading.query
		}
		for i, seen := range e.observe(ctx, queries) {
			j := open[i]
			j.takeIn(seen, e.clock.Now())
			if j.readOn() {
				unfinished = append(unfinished, j)
				continue
			}
			j.err = errors.Join(append(seen.unclassified(), j.err)...)
			e.report(ctx, j, Event{Type: EventObserved, Err: seen.firstErr()})
		}
	}
}

// recallable is false after a failed read, which is no answer to recall.
func (o Observation) recallable() bool { return o.Memo != nil && len(o.Gaps) == 0 }

func (j *job) glancing() bool { return j.reading.query.Earlier != nil && !j.reading.query.SearchAgain }

// askForMarks sets a query for what was just marked, if anything was, so that its
// holder can go in this pass and need not have all of the machine read again.
func (j *job) askForMarks() bool {
	marked := j.reading.marked
	if j.reading.marked = nil; len(marked) == 0 || !j.situation.seen.recallable() {
		return false
	}
	j.ask(j.situation.seen.Memo, marked, false)
	return true
}

// askAgainIfSlow sets a query for all that the deletes would remove, if a slow call
// has let the reads grow old. It is done once for each round of actions, as a cloud
// may always be slow.
func (j *job) askAgainIfSlow(now time.Time) bool {
	if now.Sub(j.reading.began) <= freshFor {
		return false
	}
	d := j.decideAt(now)
	again := d.doomed()
	if !slices.ContainsFunc(again, func(ref graph.Ref) bool { return now.Sub(j.reading.askedFor(ref)) > freshFor }) {
		return false
	}
	partial := j.situation.seen.recallable()
	if !j.situation.scope.Twins { // A VM may have taken the name since.
		i := slices.IndexFunc(d.judge.resources, func(r graph.Resource) bool { return r.Kind == graph.VM && d.judge.owns(r.Ref) })
		if partial = partial && i >= 0; partial && !slices.Contains(again, d.judge.resources[i].Ref) {
			again = append(again, d.judge.resources[i].Ref)
		}
	}
	if partial {
		j.ask(j.situation.seen.Memo, again, false)
	} else {
		j.reading.began = now
		j.ask(nil, nil, false)
	}
	return true
}

// askedFor returns a time that the pass's latest read of a resource is not older than.
func (r *reading) askedFor(ref graph.Ref) time.Time { return latest(r.began, r.glanced[ref]) }

// doomed lists what the decision's deletes would remove, by call or by cascade.
func (d decision) doomed() (refs []graph.Ref) {
	for _, r := range d.judge.resources { // Holders come first.
		if slices.ContainsFunc(d.actions, func(a Action) bool { return a.Verb == Delete && a.Resource.Ref == r.Ref }) ||
			slices.ContainsFunc(r.Holds, func(h graph.Hold) bool { return (h.Cascade || h.MayCascade) && slices.Contains(refs, h.Holder) }) {
			refs = append(refs, r.Ref)
		}
	}
	return refs
}

func (j *job) beginReading(now time.Time) {
	h := j.situation.history
	h.pass, h.lastPass, j.reading = h.pass+1, now, reading{began: now, glanced: map[graph.Ref]time.Time{}}
	var due []graph.Ref
	glance := len(h.watch.polls) > 0 && slices.Equal(h.watch.skip, j.situation.policy.skip)
	for _, p := range h.watch.polls {
		if !p.due.After(now) || !p.retries && p.due.Before(now.Add(minRetry/2)) {
			due, glance = append(due, p.ref), glance && (!p.retries || p.ref.Kind != graph.VM)
		}
	}
	switch {
	case !glance:
		j.ask(nil, nil, false)
	case len(due) == 0: // The caller is early.
		j.ask(h.watch.memo, []graph.Ref{slices.MinFunc(h.watch.polls, func(a, b poll) int { return a.due.Compare(b.due) }).ref}, false)
	default:
		j.ask(h.watch.memo, due, false)
	}
}

// ask sets the next query. With no memo, it is for the whole machine.
func (j *job) ask(memo Memo, reread []graph.Ref, search bool) {
	q := j.situation.history.query(j.machine, j.situation.policy.skip, j.situation.now)
	q.Earlier, q.Reread, q.SearchAgain, q.Listed = memo, reread, search, j.listed
	q.Operations = slices.DeleteFunc(q.Operations, func(op Operation) bool { return q.MayRecall(op.Resource) })
	j.reading.query, j.reading.asked = q, j.situation.now
}

func (j *job) takeIn(seen Observation, now time.Time) {
	r, h := &j.reading, j.situation.history
	j.situation.seen, j.situation.now = seen, now
	j.situation.recalled = r.recalled
	h.observed(r.query, seen, now)
	r.glances, r.searched = r.glances+1, r.searched || r.query.SearchAgain
	if r.query.Earlier == nil {
		r.whole, h.readWhole, h.readAt = true, now, nil
	} else if h.readAt == nil {
		h.readAt = map[graph.Ref]time.Time{}
	}
	for _, ref := range r.query.Reread {
		h.readAt[ref], r.glanced[ref] = now, r.asked
	}
}

// readOn sets a further query if the decision needs one.
func (j *job) readOn() bool {
	r, s := &j.reading, j.situation
	if r.whole {
		// A later glance may show the VM gone, and only a search from after that finds all that it left.
		again := r.query.Earlier != nil && decide(s).result.Done
		if again {
			j.ask(nil, nil, false)
		}
		return again
	}
	d := decide(s)
	if len(s.seen.Gaps) > 0 && !d.result.Done {
		return false
	}
	needed, ok := j.groundsOf(d)
	for _, p := range d.polls {
		if !p.due.After(s.now) {
			needed = append(needed, p.ref)
		}
	}
	switch needed = r.unread(needed); {
	case !ok || !d.routine:
		j.ask(nil, nil, false)
	case d.result.Done && r.searched, !d.result.Done && len(needed) == 0:
		return false
	case r.searched:
		j.ask(nil, nil, false)
	case d.result.Done || r.glances >= maxGlances:
		j.ask(s.seen.Memo, r.unread(j.unconfirmed(d)), true)
	default:
		j.ask(s.seen.Memo, needed, false)
	}
	return true
}

// recalled reports whether this pass has not read a resource itself.
func (r *reading) recalled(ref graph.Ref) bool {
	_, glanced := r.glanced[ref]
	return !r.whole && !glanced && (!r.searched || slices.Contains(r.query.Known, ref))
}

// unread leaves out what this pass has read.
func (r *reading) unread(refs []graph.Ref) []graph.Ref {
	return slices.DeleteFunc(slices.Compact(slices.SortedFunc(slices.Values(refs), graph.Ref.Compare)), func(ref graph.Ref) bool { return !r.recalled(ref) })
}

// unconfirmed lists what must be read again before the machine is done. What was
// seen and then read to be gone stays gone, unless a create can take its name.
// A sweep is about the resources that it listed, and not about their names.
func (j *job) unconfirmed(d decision) []graph.Ref {
	return slices.DeleteFunc(slices.Clone(j.reading.query.Known), func(ref graph.Ref) bool {
		gone := j.situation.history.owned[ref].seen && !d.judge.byRef[ref].State.Exists()
		return gone && (j.vetting != nil || j.situation.scope.Twins)
	})
}

// groundsOf lists what must have been read in this pass for the actions to be
// sent. If ok is false, that is the whole machine.
func (j *job) groundsOf(d decision) (refs []graph.Ref, ok bool) {
	for _, action := range d.actions {
		if action.Verb != Delete || action.Resource.Kind == graph.VM || !j.knows(action.Held) {
			return nil, false
		}
		refs = append(append(refs, action.Resource.Ref), leadingTo(action.Resource)...)
		for _, r := range d.judge.resources {
			if hold, _ := holdBy(r, action.Resource.Ref); hold.Cascade || hold.MayCascade {
				refs = append(refs, r.Ref)
			}
		}
		if !j.situation.scope.Twins { // A VM may have taken the name since, and be taking the resource.
			vms := slices.DeleteFunc(slices.Clone(j.reading.query.Known), func(ref graph.Ref) bool { return ref.Kind != graph.VM })
			if refs = append(refs, vms...); len(vms) == 0 {
				return nil, false
			}
		}
	}
	return refs, true
}

// knows reports whether an earlier pass showed all the resources to be owned.
func (j *job) knows(resources []graph.Resource) bool {
	return !slices.ContainsFunc(resources, func(r graph.Resource) bool { return !slices.Contains(j.reading.query.Known, r.Ref) })
}

// grounded reports whether this pass has itself read all that its decision's actions rest on.
func (j *job) grounded() bool {
	if j.reading.whole {
		return true
	}
	refs, ok := j.groundsOf(j.decision)
	return ok && j.decision.routine && len(j.reading.unread(refs)) == 0
}
