package capi

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// conflictRetry is how soon to come back to an object that changed during a pass.
const conflictRetry = time.Second

// Delete makes one pass of the teardown of an object that is being deleted, and
// returns what Reconcile should. It removes the finalizer once all of the machine
// was read to be gone.
//
// It leaves the cloud alone if the object is paused, is not being deleted, or lacks
// the finalizer. Whatever the cloud answers is a RequeueAfter; an error is bad
// input, an ended context or a failure of the API server.
func (a *Adapter) Delete(ctx context.Context, target Target) (reconcile.Result, error) {
	o, err := a.load(ctx, target)
	if o == nil || o.GetDeletionTimestamp() == nil || !controllerutil.ContainsFinalizer(o, a.config.Finalizer) {
		return reconcile.Result{}, err
	}
	if paused, err := o.paused(ctx); paused || err != nil {
		return requeue(pausedRetry, err)
	}
	outcome, err := a.step(ctx, o, target)
	if err != nil {
		return requeue(0, err)
	}
	if err := o.showDeletion(ctx, outcome); err != nil || !outcome.Done {
		return requeue(outcome.RetryAfter, err)
	}
	return requeue(0, o.patch(ctx, func(m InfraMachine) error {
		controllerutil.RemoveFinalizer(m, a.config.Finalizer)
		return nil
	}))
}

// step goes on at once when it has saved a provider ID.
func (a *Adapter) step(ctx context.Context, o *object, target Target) (Outcome, error) {
	outcome, err := a.lifecycle.Delete(ctx, o.request(target))
	if outcome.ProviderID == "" {
		return outcome, err
	}
	if err := o.saveProviderID(ctx, outcome.ProviderID); err != nil {
		return Outcome{}, err
	}
	o.record([]Event{newEvent(false, ReasonProviderIDRecovered, outcome.ProviderID)})
	return a.lifecycle.Delete(ctx, o.request(target))
}

// requeue never returns both a delay and an error, as controller-runtime would ignore the delay.
func requeue(after time.Duration, err error) (reconcile.Result, error) {
	switch {
	case err == nil:
		return reconcile.Result{RequeueAfter: after}, nil
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return reconcile.Result{RequeueAfter: conflictRetry}, nil
	}
	return reconcile.Result{}, err
}

// showDeletion puts progress into Ready too, the one condition that Cluster API mirrors into the Machine.
func (o *object) showDeletion(ctx context.Context, outcome Outcome) error {
	deleting := metav1.Condition{Type: deletingCondition, Status: metav1.ConditionTrue, Reason: outcome.Reason, Message: outcome.Message}
	if cause, ok := outcome.Result.Cause(); ok {
		deleting.Reason = string(cause.Reason)
	}
	changed, err := o.setConditions(ctx, outcome.condition(readyCondition), deleting)
	if changed {
		o.record(outcome.news())
	}
	return err
}
