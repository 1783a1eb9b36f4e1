package cleanup

import (
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
)

// This file converts between the public types and the planner's, and decides nothing.

func convert[From, To any](from []From, f func(From) To) (to []To) {
	for _, v := range from {
		to = append(to, f(v))
	}
	return to
}

func (e Expected) internal() planner.Expected { return planner.Expected(e) }

func (m Machine) internal() planner.Machine {
	return planner.Machine{
		Name: m.Name, OwnerIDs: m.Owner.ids(), ProviderID: m.ProviderID, AllInstances: m.AllInstances, Keep: m.Keep,
		NothingRetained: m.NothingRetained, SpareUnmarkedDisks: m.SpareUnmarkedDisks, Reuse: convert(m.Reuse, Expected.internal), LastCreate: m.LastCreate,
	}
}

func (s Scope) internal() planner.Cloud {
	return planner.Cloud{
		Twins: s.Twins, Tombstones: s.Tombstones, NoForce: s.NoForce, Batch: s.Batch, BatchDeletes: s.BatchDeletes,
		UnguardedKinds: s.UnguardedKinds, UnlistedKinds: s.UnlistedKinds, RewriteKinds: s.RewriteKinds,
	}
}

func (e *Engine) inputFor(m Machine, h *planner.History, now time.Time) planner.Input {
	return planner.Input{Machine: m.internal(), Cloud: e.scope.internal(), History: h, Now: now, Policy: planner.Policy{
		Force: string(e.force), LiftProtection: e.liftProtection, TrustCascade: e.trustCascade, LeftoversOnly: e.leftoversOnly,
		Settle: e.scope.Settle, StuckAfter: e.scope.StuckAfter, Parallelism: e.parallelism,
	}}
}

func failureOf(err error) *planner.Failure {
	if err == nil {
		return nil
	}
	cause := classified(err)
	return &planner.Failure{Err: err, Class: string(cause.Class), RetryAfter: cause.RetryAfter, Lasts: cause.Lasts, Unsent: unsent(err)}
}

func (o Observation) internal() *planner.Observation {
	seen := &planner.Observation{
		Graph: o.Graph, CreateInFlight: o.CreateInFlight, Notes: o.Notes, HasMemo: o.Memo != nil, PartialMemo: o.PartialMemo, SearchLag: o.SearchLag,
		Progress: map[string]planner.Progress{},
		Gaps: convert(o.Gaps, func(g Gap) planner.Gap {
			return planner.Gap{Kind: g.Kind, Name: g.Name, Holder: g.Holder, Err: failureOf(g.Err)}
		}),
	}
	for id, p := range o.Progress {
		seen.Progress[id] = planner.Progress{Running: p.Running, Err: failureOf(p.Err), RetryAfter: p.RetryAfter}
	}
	return seen
}

func operationOf(op planner.Operation) Operation {
	return Operation{Verb: Verb(op.Verb), Resource: op.Resource, ID: op.ID, Age: op.Age}
}

func actionOf(a planner.Action) Action {
	return Action{Verb: Verb(a.Verb), Resource: a.Resource, Force: a.Force, Tags: a.Tags, Held: a.Held, RequestID: a.RequestID, freshness: a.Freshness}
}

func itemOf(i planner.Item) Item {
	return Item{Kind: i.Kind, ID: i.ID, Name: i.Name, Reason: Reason(i.Reason), Detail: i.Detail, WaitsFor: i.WaitsFor, Until: i.Until, Err: i.Err}
}

func resultOf(r planner.Result) Result {
	return Result{
		Done: r.Done, Stalled: r.Stalled, RetryAfter: r.RetryAfter,
		Remaining: convert(r.Remaining, itemOf), Blocked: convert(r.Blocked, itemOf), Kept: convert(r.Kept, itemOf), Notes: convert(r.Notes, itemOf),
	}
}

func planOf(p planner.Plan) Plan {
	return Plan{
		Kept: convert(p.Kept, itemOf), Blocked: convert(p.Blocked, itemOf), Waits: convert(p.Waits, itemOf), Notes: convert(p.Notes, itemOf),
		Steps: convert(p.Steps, func(s planner.PlanStep) PlanStep {
			return PlanStep{Item: itemOf(s.Item), Stage: s.Stage, Verb: Verb(s.Verb), Force: s.Force, ByCascade: s.ByCascade}
		}),
	}
}
