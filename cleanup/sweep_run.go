package cleanup

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/internal/parallel"
)

// sweepTick is the least time between a sweep's rounds, so that machines that
// fall due at about the same time share their calls.
const sweepTick = time.Second

// inBatches calls f for batches of the given orphans, in parallel.
func (s *sweep) inBatches(orphans []int, f func(batch []int)) {
	batches := slices.Collect(slices.Chunk(orphans, s.scope.Batch))
	for b, err := range parallel.Each(len(batches), s.parallelism, func(b int) error { f(batches[b]); return nil }) {
		for _, i := range batches[b] {
			if err != nil {
				s.result.Orphans[i].Err = err
			}
		}
	}
}

func (s *sweep) usable() (orphans []int) {
	for i, j := range s.jobs {
		if j != nil {
			orphans = append(orphans, i)
		}
	}
	return orphans
}

// run steps every orphan when it is due, until each is done or stalled.
func (s *sweep) run(ctx context.Context) {
	due := make([]time.Time, len(s.jobs))
	for open := s.usable(); len(open) > 0; {
		now := s.clock.Now()
		s.inBatches(slices.DeleteFunc(slices.Clone(open), func(i int) bool { return due[i].After(now) }), func(batch []int) {
			jobs, records := make([]*job, len(batch)), make([]*record, len(batch))
			for n, i := range batch {
				jobs[n], records[n] = s.jobs[i], s.jobs[i].record
			}
			if withTurns(ctx, records, func() { s.pass(ctx, jobs...) }) != nil {
				return
			}
			for _, i := range batch {
				j, orphan := s.jobs[i], &s.result.Orphans[i]
				if ctx.Err() == nil || j.result.Done {
					orphan.Result, orphan.Err = j.result, j.err
				}
				due[i] = s.clock.Now().Add(j.result.RetryAfter)
				// A fleet's graphs would otherwise stay in memory between rounds.
				j.situation, j.decision = situation{}, decision{handsOff: j.decision.handsOff}
			}
		})
		open = slices.DeleteFunc(open, func(i int) bool {
			o := s.result.Orphans[i]
			return o.Result.Done || o.Result.Stalled || s.jobs[i].decision.handsOff != nil || errors.Is(o.Err, ErrPanic)
		})
		var next time.Time
		for _, i := range open {
			next = earliest(next, due[i])
		}
		if len(open) > 0 && s.clock.Sleep(ctx, max(next.Sub(s.clock.Now()), sweepTick)) != nil {
			return
		}
	}
}

// plan confirms each orphan by a direct read, as a real sweep would.
func (s *sweep) plan(ctx context.Context) {
	s.inBatches(s.usable(), func(batch []int) {
		queries := make([]Query, len(batch))
		for n, i := range batch {
			queries[n] = Query{Machine: s.jobs[i].machine, Skip: slices.Clone(s.skip)}
		}
		for n, seen := range s.observe(ctx, queries) {
			j, orphan, now := s.jobs[batch[n]], &s.result.Orphans[batch[n]], s.clock.Now()
			at := situation{machine: j.machine, scope: s.scope, policy: s.policy, seen: seen, history: newHistory(now), now: now, vetting: j.vetting}
			j.decision = decision{handsOff: decide(at).handsOff}
			orphan.Plan, orphan.Err = newPlanner(at).plan(), errors.Join(seen.unclassified()...)
		}
	})
}
