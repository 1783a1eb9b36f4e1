package cleanup

import (
	"context"
	"errors"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/parallel"
	"github.com/machinegraph/machinegraph/internal/ratelimit"
)

const (
	// maxUnderWay bounds the machines that a sweep has begun and not ended, and with that its memory.
	maxUnderWay = 1000
	// passesPerCall is how many times a pass's own parallelism a sweep has, so that
	// the rate limits bind before a round trip of seconds does.
	passesPerCall = 8
)

// each runs f for every usable orphan, side by side. No machine waits for another.
func (s *sweep) each(f func(*job, *Orphan)) {
	s.shared.loops.Store(int64(len(s.jobs)))
	for i, err := range parallel.Each(len(s.jobs), maxUnderWay, func(i int) error {
		defer s.shared.loops.Add(-1)
		if s.jobs[i] != nil {
			f(s.jobs[i], &s.result.Orphans[i])
		}
		return nil
	}) {
		if err != nil {
			s.result.Orphans[i].Err = err
		}
	}
}

// run steps an orphan until it is done or stalled. An ended context shows in the sweep's own error.
func (s *sweep) run(ctx context.Context, j *job, orphan *Orphan) {
	for {
		var due time.Time
		if s.passes.hold(ctx, func() {
			_ = j.record.withTurn(ctx, func() {
				s.pass(ctx, j)
				due = s.nextPass(j)
			})
		}); ctx.Err() != nil && !j.result.Done {
			return
		}
		orphan.Result, orphan.Err = j.result, j.err
		j.dropGraphs(j.decision.Spared)
		if j.result.Done || j.result.Stalled || j.decision.Spared != nil || errors.Is(j.err, ErrPanic) ||
			s.clock.Sleep(ctx, due.Sub(s.clock.Now())) != nil {
			return
		}
	}
}

// dropGraphs keeps of a pass only what spared the machine. A fleet's graphs would otherwise stay in memory.
func (j *job) dropGraphs(spared *graph.Resource) {
	j.input, j.seen, j.decision = planner.Input{}, Observation{}, planner.Decision{Spared: spared}
}

// plan confirms an orphan by a direct read, as a real sweep would.
func (s *sweep) plan(ctx context.Context, j *job, orphan *Orphan) {
	s.passes.hold(ctx, func() {
		prepaid := s.limiter().NewPass()
		defer prepaid.End()
		for wait := time.Duration(0); s.clock.Sleep(ctx, wait) == nil; wait = max(wait, planner.MinRetry) {
			if wait = s.admit(prepaid, true, 0); wait == 0 {
				break
			}
		}
		s.readAll(ratelimit.WithPass(ctx, prepaid), j, planner.NewHistory(s.clock.Now()))
		plan := planner.PlanOf(j.input)
		orphan.Plan, orphan.Err = planOf(plan), j.seen.unclassified()
		j.dropGraphs(plan.Spared)
	})
}
