package cleanup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
)

// pass observes, decides and acts. The caller holds the record's turn.
func (e *Engine) pass(ctx context.Context, m Machine, r *record) (Result, error) {
	now := e.clock.Now()
	h := r.history(m, now)
	r.histories[m.meaning()] = h
	if pause := h.pausedUntil.Sub(now); pause > 0 {
		result := h.last.clone()
		result.RetryAfter = pause
		return result, nil
	}
	emit := func(event Event) {
		event.Time, event.Machine = e.clock.Now(), m
		event.Elapsed = event.Time.Sub(h.started)
		e.emit(ctx, event)
	}

	began := now
	seen := e.observe(ctx, []Query{h.query(m, e.skip, now)})[0]
	h.observed(seen, e.clock.Now())
	emit(Event{Type: EventObserved, Err: seen.firstErr()})
	failures := seen.unclassified()

	// An answer can free another action, as a refused mark frees a delete. To go
	// on at once lets a teardown advance even if every pass is an engine's first.
	var d decision
	for {
		now = e.clock.Now()
		d = decide(situation{machine: m, scope: e.scope, policy: e.policy, seen: seen, history: h, now: now})
		h.decided(d, e.scope, now)
		if len(d.actions) == 0 || ctx.Err() != nil {
			break
		}
		for i := range d.actions {
			d.actions[i].RequestID = h.requestID(d.actions[i])
			d.actions[i].Recheck = d.actions[i].Verb == Delete && now.Sub(began) > freshFor
		}
		for i, outcome := range e.apply(ctx, d.actions) {
			action := d.actions[i]
			h.sent(action, outcome, e.scope, e.clock.Now())
			emit(Event{Type: EventAction, Action: action, Err: outcome.Err})
			if outcome.Err != nil && ClassOf(outcome.Err) == Unknown {
				failures = append(failures, fmt.Errorf("%s %s: %w", action.Verb, action.Resource.Label(), outcome.Err))
			}
		}
	}

	result := d.result
	switch {
	case result.Done:
		delete(r.histories, m.meaning())
	case result.Stalled:
		// Whoever calls next may have just removed the cause.
		h.retryRefusals(func(_ attemptKey, err error) bool { return ClassOf(err).needsPerson() })
		result.RetryAfter = max(result.RetryAfter, blockedRetry)
	}
	if !result.Done {
		result.RetryAfter = max(result.RetryAfter, h.pausedUntil.Sub(now))
		failures = append(failures, ctx.Err())
	}
	h.last = result.clone()
	err := errors.Join(failures...)
	emit(Event{Type: EventPass, Result: result, Err: err})
	return result, err
}

// requestID repeats the id of a try whose answer was lost, so that the cloud can
// tell it is the same. After any answer it is new: a repeated id replays a failure.
func (h *history) requestID(action Action) string {
	if a := h.attempts[keyOf(action)]; a.requestID != "" && a.requestForce == action.Force {
		return a.requestID
	}
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	return formatUUID(b)
}

func formatUUID(b [16]byte) string {
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (r Result) clone() Result {
	r.Remaining, r.Blocked = slices.Clone(r.Remaining), slices.Clone(r.Blocked)
	r.Kept, r.Notes = slices.Clone(r.Kept), slices.Clone(r.Notes)
	return r
}
