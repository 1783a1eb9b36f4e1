package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/ratelimit"
)

// paidAhead is about what one call of Observe takes from a budget.
const paidAhead = 3

// job is one machine's part in a pass.
type job struct {
	machine Machine
	key     requestKey
	record  *record
	goal    planner.Goal
	// listed is set in a sweep.
	listed []graph.Ref
	// onlyVM is set for a read that nothing is deleted on.
	onlyVM bool

	// These are the state of the last pass. The planner has seen what seen holds, if input.Seen is set.
	input    planner.Input
	seen     Observation
	decision planner.Decision
	result   Result
	err      error
}

func (e *Engine) newJob(m Machine, goal planner.Goal) *job {
	return &job{machine: m, goal: goal, key: requestKeyOf(m, goal, e.leftoversOnly)}
}

func (e *Engine) inputOf(j *job, h *planner.History) planner.Input {
	in := e.inputFor(j.machine, h, e.clock.Now())
	in.Goal, in.OwnCreate = j.goal, e.memory.createOf(j.record).Create
	return in
}

// pass does what the planner asks for, until it asks for nothing. The caller holds the machine's turn.
func (e *Engine) pass(ctx context.Context, j *job) {
	request := j.record.request(j.key, e.clock.Now())
	j.input, j.seen, j.err = e.inputOf(j, request.history), Observation{Memo: request.memo}, nil
	if input := fmt.Sprint(j.machine, j.input.Policy, e.skip, j.input.OwnCreate.Returned); input != request.input {
		request.input = input
		request.history.InputChanged()
	}
	j.decision = planner.Decide(j.input)
	if q := j.decision.Read; q != nil && !j.goal.Clear { // A create is never put off.
		prepaid := e.limiter().NewPass()
		defer prepaid.End()
		ctx = ratelimit.WithPass(ctx, prepaid)
		if wait := e.admit(prepaid, !q.Recall, request.history.NeededFill(j.input.Now)); wait > 0 {
			j.decision = planner.PutOff(j.input, &planner.Failure{Err: errOverBudget, RetryAfter: wait})
		}
	}
	// An answer can free another write, as a refused mark frees a delete. To go
	// on at once lets a teardown advance even if every pass is an engine's first.
	for {
		d := j.decision
		j.input.History, request.history = d.History, d.History
		switch {
		case d.Read != nil:
			e.read(ctx, j, *d.Read)
		case len(d.Writes) > 0:
			e.write(ctx, j, d.Writes)
		default:
			e.finish(ctx, j, request)
			return
		}
		j.input.Now, j.input.Interrupted = e.clock.Now(), ctx.Err() != nil
		if j.decision = planner.Decide(j.input); d.Read != nil && j.decision.Read == nil {
			j.err = errors.Join(j.seen.unclassified(), j.err)
			e.report(ctx, j, Event{Type: EventObserved, Err: j.seen.firstErr()})
		}
	}
}

// admit returns how long a pass must wait for reads, if they are too short for it.
func (e *Engine) admit(pass *ratelimit.Pass, searches bool, fill float64) time.Duration {
	budgets, ahead := e.scope.ReadBudgets, paidAhead
	if searches {
		budgets = slices.Concat(budgets, e.scope.SearchBudgets)
	}
	if e.shared.reads != nil {
		ahead = 0 // The machines under way fill only a few calls.
	}
	return pass.Admit(limits(budgets), fill, ahead)
}

// read observes, and records the answer.
func (e *Engine) read(ctx context.Context, j *job, q planner.Query) {
	query := Query{
		Machine: j.machine, Marks: j.machine.Owner.ids(), Skip: slices.Clone(e.skip), Listed: j.listed, OnlyVM: j.onlyVM,
		Known: q.Known, Operations: convert(q.Operations, operationOf), Reread: q.Reread, SearchAgain: q.SearchAgain,
	}
	if q.Recall {
		query.Earlier = j.seen.Memo
	}
	answer := e.observe(ctx, query)
	j.seen, j.input.Seen, j.input.Now = answer.Observation, answer.internal(), e.clock.Now()
	j.input.History.Observed(q, *j.input.Seen, answer.asked, j.input.Now)
}

// write sends writes, and records the answers.
func (e *Engine) write(ctx context.Context, j *job, writes []planner.Action) {
	for i, outcome := range e.apply(ctx, writes, j.seen.Memo) {
		action := writes[i]
		if errors.Is(outcome.Err, errStale) {
			continue // It is decided again, on new readings.
		}
		j.input.History.Sent(action, planner.Outcome{Err: failureOf(outcome.Err), Operation: outcome.Operation, LookAfter: outcome.LookAfter}, j.input.Cloud, e.clock.Now())
		if !unsent(outcome.Err) {
			e.report(ctx, j, Event{Type: EventAction, Action: actionOf(action), Err: outcome.Err})
		}
		if outcome.Err != nil && ClassOf(outcome.Err) == Unknown {
			j.err = errors.Join(j.err, fmt.Errorf("%s %s: %w", action.Verb, action.Resource.Label(), outcome.Err))
		}
	}
}

func (e *Engine) finish(ctx context.Context, j *job, request *request) {
	j.result = resultOf(j.decision.Result)
	spared, narrowed := j.decision.Spared != nil, j.input.Machine.Rules(j.input.Cloud).Narrowed
	if j.decision.Early {
		return
	}
	if request.memo = nil; request.history.Watches() {
		request.memo = j.seen.Memo
	}
	if j.result.Done || spared {
		delete(j.record.requests, j.key)
	} else {
		j.err = errors.Join(j.err, ctx.Err())
	}
	switch {
	case j.goal.Clear || spared:
		return
	case !j.result.Done:
		grace := claimGrace
		if e.leftoversOnly {
			grace = e.callTimeout // A create clears leftovers itself, so it need only keep off a teardown that is at work.
		}
		request.claimedUntil = j.input.Now.Add(j.result.RetryAfter + grace)
		if narrowed {
			request.narrowedTo = j.machine.ProviderID
		}
	case !narrowed: // The end of a duplicate is not that of the machine.
		e.memory.updateCreate(j.record, func(c *createRecord) { *c = createRecord{} })
		for _, other := range j.record.requests {
			other.claimedUntil = time.Time{} // It may have begun before the provider ID was known.
		}
	}
	e.report(ctx, j, Event{Type: EventPass, Result: j.result, Err: j.err})
}

func (e *Engine) report(ctx context.Context, j *job, event Event) {
	event.Time, event.Machine = e.clock.Now(), j.machine
	event.Elapsed = event.Time.Sub(j.input.History.Started)
	e.emit(ctx, event)
}
