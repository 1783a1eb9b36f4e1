package capi

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Delete makes one pass of a machine's teardown, and never waits. The caller
// removes its finalizer when the outcome is Done.
//
// It leaves the cloud alone if the object has the annotation of a pause or of a
// move; whether the Cluster is paused is the caller's to check. Whatever the cloud
// answers is an outcome. An error is bad input, an ended context or a step's own,
// and the outcome beside it is still valid.
func (l *Lifecycle) Delete(ctx context.Context, request Request) (Outcome, error) {
	return l.run(ctx, "Delete", request, func(ctx context.Context, p *pass) (Outcome, error) {
		if p.Object != nil && p.object.deleted.IsZero() {
			return Outcome{}, fmt.Errorf("%w: capi: the object %s is not being deleted", cleanup.ErrBadInput, p.Object.GetName())
		}
		if err := p.dateLastCreate(); err != nil {
			return Outcome{}, err
		}
		if p.machine.ProviderID != "" {
			return p.delete(ctx)
		}
		return p.deleteUnrecorded(ctx)
	})
}

func (p *pass) delete(ctx context.Context) (Outcome, error) {
	if p.stepsFor != p.machine.ProviderID {
		p.stepsFor, p.before, p.after, p.tornDown = p.machine.ProviderID, 0, 0, cleanup.Result{}
	}
	before, err := p.runSteps(ctx, p.Before, &p.before)
	if before.Reason != "" {
		return before, err
	}
	result, recalled := p.tornDown, p.tornDown.Done
	if !recalled {
		if result, err = p.engine.Step(ctx, p.machine); !result.Done && fatal(ctx, result, err) {
			return Outcome{Events: before.Events}, err
		}
	}
	p.tornDown = result
	o := deletionOutcome(result)
	if o.Events = before.Events; mayHaveVM(result) {
		return o, nil
	}
	after, err := p.runSteps(ctx, p.After, &p.after)
	switch after.Events = slices.Concat(before.Events, after.Events); {
	case after.Reason == "" && recalled && !p.stillAbsent(ctx):
		p.before, p.after, p.tornDown = 0, 0, cleanup.Result{}
		o, err = p.delete(ctx)
		o.Events = slices.Concat(after.Events, o.Events)
		return o, err
	case after.Reason == "":
		o.Events = after.Events
	case result.Done || err != nil:
		after.Result = result
		return after, err
	default:
		o.Events, o.RetryAfter, o.needsPerson = after.Events, min(o.RetryAfter, after.RetryAfter), false
	}
	return o, nil
}

// stillAbsent lets Done rest on a read, as the name may have been taken again while the steps went on.
func (p *pass) stillAbsent(ctx context.Context) bool {
	plan, err := p.engine.Plan(ctx, p.machine)
	// Plan does not know that the teardown has already waited for a late create.
	waits := slices.ContainsFunc(plan.Waits, func(i cleanup.Item) bool { return i.Reason != cleanup.WaitSettling })
	return err == nil && len(plan.Steps)+len(plan.Blocked) == 0 && !waits
}

// fatal reports whether err is more than a failure of the cloud, which the result explains and paces.
func fatal(ctx context.Context, result cleanup.Result, err error) bool {
	_, explained := result.Cause()
	return err != nil && (!explained || ctx.Err() != nil || errors.Is(err, cleanup.ErrPanic))
}

// mayHaveVM is false only if all that holds the teardown up is other resources.
func mayHaveVM(result cleanup.Result) bool {
	items := slices.Concat(result.Remaining, result.Blocked)
	return !result.Done && (len(items) == 0 || slices.ContainsFunc(items, func(i cleanup.Item) bool { return i.Kind == graph.VM || i.ID == "" }))
}

func deletionOutcome(result cleanup.Result) Outcome {
	o := Outcome{
		Done: result.Done, RetryAfter: result.RetryAfter, Reason: ReasonDeleting, Severity: SeverityInfo, Message: summary(result),
		Result: result, note: result.String(), needsPerson: result.Stalled,
	}
	if result.Done {
		o.Reason = ReasonDeletionCompleted
	} else if len(result.Blocked) > 0 {
		o.Reason, o.Severity = ReasonDeletionBlocked, SeverityError
	}
	return o
}
