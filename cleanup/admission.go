package cleanup

import (
	"context"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/graph"
)

const (
	// pollPatience is how long a poll gives way to other work when reads are short.
	pollPatience = 45 * time.Second
	// blockedPatience is the same for a machine that needs a person.
	blockedPatience = 10 * time.Minute
)

// urgency ranks passes for when reads are short.
type urgency int

const (
	// surveying: it reads the whole machine, as a teardown does until its VM's
	// delete is sent. That starts the longest wait, and stops the largest bill.
	// A pass that has given way for long gets this rank too.
	surveying urgency = iota
	// advancing: it repeats a call, or looks at a wait that has long been left alone.
	advancing
	// polling: it would only look whether a wait has ended, or a person has acted.
	polling
	urgencies
)

// admit lets a pass begin if every read budget has room for one of its urgency,
// and sets cost aside until done is called. Otherwise it says how long that takes at least.
func (p purse) admit(budgets []Budget, u urgency, cost float64) (done func(), wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.clock.Now()
	buckets := p.open(now, readBurst, budgets...)
	for _, b := range buckets {
		if missing := float64(b.Burst())*float64(u)/4 + b.promised - b.TokensAt(now); missing > 0 {
			wait = max(wait, b.timeFor(missing), time.Millisecond)
		}
	}
	if wait > 0 {
		return nil, wait
	}
	promise := func(tokens float64) {
		for _, b := range buckets {
			b.promised += tokens
		}
	}
	promise(cost)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		promise(-cost)
	}, 0
}

// passCost is about what one call of Observe takes from a budget.
const passCost = 3.0

// admit is for one of machines that share their calls in batches.
func (e *Engine) admit(u urgency, searches bool, machines int) (done func(), wait time.Duration) {
	budgets := e.scope.ReadBudgets
	if searches {
		budgets = slices.Concat(budgets, e.scope.SearchBudgets)
	}
	return e.purse().admit(budgets, u, passCost/float64(min(machines, e.scope.Batch)))
}

func (h *history) urgency(now time.Time) urgency {
	switch {
	case len(h.last.Blocked) > 0 && now.Sub(h.lastPass) < blockedPatience:
		return polling
	case len(h.watch.polls) == 0, now.Sub(h.lastPass) >= 2*pollPatience:
		return surveying
	case now.Sub(h.lastPass) >= pollPatience,
		slices.ContainsFunc(h.watch.polls, func(p poll) bool { return p.retries && !p.due.After(now) }):
		return advancing
	}
	return polling
}

// admitOrPutOff gives a job its result if reads are too short for it. A create is never put off.
func (e *Engine) admitOrPutOff(ctx context.Context, j *job, machines int) (done func(), ok bool) {
	if j.clearing() {
		return func() {}, true
	}
	h, now := j.situation.history, j.situation.now
	done, wait := e.admit(h.urgency(now), len(h.watch.polls) == 0, machines)
	if wait == 0 {
		h.putOff = 0
		return done, true
	}
	j.putOff, h.putOff = true, h.putOff+1
	wait += retryDelay(busyPace, h.putOff, attemptKey{ref: graph.Ref{ID: j.machine.Name}}) / 2
	// It is not stalled: what needed a person may have been put right, and only a pass can tell.
	result := h.last.clone()
	result.Remaining = slices.Insert(slices.DeleteFunc(result.Remaining, func(item Item) bool { return unsent(item.Err) && item.ID == "" }), 0,
		Item{Kind: graph.VM, Name: j.machine.Name, Reason: WaitThrottled, Detail: errOverBudget.Error(), Until: now.Add(wait), Err: errOverBudget})
	result.Stalled, result.RetryAfter = false, wait
	j.decision.result = result
	e.finish(ctx, j)
	return nil, false
}
