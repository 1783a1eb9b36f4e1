package capi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
)

const (
	// createPoll is how soon to look at a VM that was just asked for.
	createPoll = 5 * time.Second
	// troubleRetry is how often to look whether a person has put a VM right.
	troubleRetry = time.Minute
)

// Create makes sure that the machine has a VM. The outcome is Done when it has
// exactly one, which is sound; once its provider ID is stored, that takes one call.
// The caller must have stored its finalizer first.
//
// It clears what an earlier attempt left, and calls create as [cleanup.Engine.Create]
// does. It creates nothing for an object that is paused, is being deleted, or has had
// a VM. A create that answers [NotYet] is called again until the VM shows, and
// then no more: what must follow the VM is the caller's to do once this is Done. Any other
// error of create is returned, with a valid outcome, so that the controller backs off.
func (l *Lifecycle) Create(ctx context.Context, request Request, create cleanup.CreateFunc) (Outcome, error) {
	return l.run(ctx, "Create", request, func(ctx context.Context, p *pass) (Outcome, error) {
		switch {
		case create == nil:
			return Outcome{}, fmt.Errorf("%w: capi: the create function is nil", cleanup.ErrBadInput)
		case !p.object.deleted.IsZero():
			return Outcome{}, fmt.Errorf("%w: capi: the object %s is being deleted", cleanup.ErrBadInput, p.Object.GetName())
		}
		var notYet error
		creation, err := p.engine.Create(ctx, p.machine, func(ctx context.Context, attempt cleanup.Attempt) (string, error) {
			id, err := create(ctx, attempt)
			if notYet = nil; delayOf(err) > 0 {
				notYet, err = err, nil
			}
			return id, err
		})
		recorded := p.machine.ProviderID != ""
		o, err := creationOutcome(ctx, recorded, creation, err)
		if notYet != nil { // CAPZ says so of a denied read too, and only its text shows that.
			o.RetryAfter, o.note = delayOf(notYet), o.Message+": "+notYet.Error()
		}
		o.oneCall = recorded && o.Reason != ReasonVMGone
		if !recorded {
			o.ProviderID = creation.ProviderID
		}
		return o, err
	})
}

func creationOutcome(ctx context.Context, recorded bool, creation cleanup.Creation, err error) (Outcome, error) {
	clearing := creation.Clearing
	waiting := func(reason, message string, after time.Duration) Outcome {
		return Outcome{RetryAfter: after, Reason: reason, Severity: SeverityInfo, Message: message, Result: clearing}
	}
	trouble := func(reason, message string) Outcome {
		return Outcome{RetryAfter: troubleRetry, Reason: reason, Severity: SeverityError, Message: message, Result: clearing, needsPerson: true}
	}
	var o Outcome
	switch {
	case creation.Called && err != nil:
		o = trouble(ReasonCreateFailed, "The create failed; the events say why")
		o.RetryAfter, o.note = 0, err.Error()
		return o, err
	case err == nil && creation.Status == cleanup.Present:
		o.Done = true
	case errors.Is(err, cleanup.ErrVanished), recorded && creation.Status == cleanup.Deleting:
		o = trouble(ReasonVMGone, "The VM is gone or going, and is not made again; delete the Machine")
	case errors.Is(err, cleanup.ErrTearingDown):
		o = waiting(ReasonWaitingToCreate, "An earlier machine of this name is being torn down", troubleRetry)
	case fatal(ctx, clearing, err):
		return o, err
	case recorded && creation.Status == "":
		o = waiting(ReasonCloudUnread, summary(clearing), creation.RetryAfter)
		if o.note, o.needsPerson = clearing.String(), clearing.Stalled; len(clearing.Blocked) > 0 {
			o.Severity = SeverityWarning
		}
	case len(clearing.Blocked) > 0:
		o = trouble(ReasonCreateBlocked, summary(clearing))
		o.RetryAfter, o.note, o.needsPerson = creation.RetryAfter, clearing.String(), clearing.Stalled
	case creation.Status == cleanup.Creating, recorded && creation.RetryAfter > 0:
		o = waiting(ReasonCreating, "The VM is being created", max(creation.RetryAfter, createPoll))
	case creation.RetryAfter > 0:
		o = waiting(ReasonWaitingToCreate, summary(clearing), creation.RetryAfter)
		o.note = clearing.String()
	case creation.Status == cleanup.Duplicate:
		o = trouble(ReasonDuplicateVMs, "The machine has several VMs")
	default:
		o = trouble(ReasonVMFailed, "The last operation on the VM failed")
	}
	return o, nil
}
