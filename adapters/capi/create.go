package capi

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/machinegraph/machinegraph/cleanup"
)

// Create makes sure that the machine has a VM. If up is set, it has exactly one,
// which is sound and whose ID is in spec.providerID: the caller goes on, and sets
// Ready to True when it sees fit. Otherwise Reconcile should return result and err.
//
// It stores the finalizer first, clears what an earlier attempt left, calls create
// as [cleanup.Engine.Create] does, and saves the provider ID as soon as it is
// known. It creates nothing for an object that is paused, is being deleted, or has
// had a VM. An error from create is returned, so that the controller backs off.
func (a *Adapter) Create(ctx context.Context, target Target, create cleanup.CreateFunc) (up bool, result reconcile.Result, err error) {
	o, err := a.load(ctx, target)
	if o == nil || o.GetDeletionTimestamp() != nil {
		return false, reconcile.Result{}, err
	}
	after := pausedRetry
	paused, err := o.paused(ctx)
	if !paused && err == nil {
		up, after, err = a.create(ctx, o, target, create)
	}
	if own := (createError{}); errors.As(err, &own) {
		return false, reconcile.Result{}, own.error
	}
	result, err = requeue(after, err)
	return up, result, err
}

// createError is the create function's own error, whatever it may look like.
type createError struct{ error }

func (a *Adapter) create(ctx context.Context, o *object, target Target, create cleanup.CreateFunc) (up bool, after time.Duration, err error) {
	if err := o.patch(ctx, func(m InfraMachine) error {
		controllerutil.AddFinalizer(m, a.config.Finalizer)
		return nil
	}); err != nil {
		return false, 0, err
	}
	outcome, createErr := a.lifecycle.Create(ctx, o.request(target), create)
	if outcome.ProviderID != "" {
		if err := o.saveProviderID(ctx, outcome.ProviderID); err != nil {
			return false, 0, err
		}
	}
	if !outcome.isCondition() {
		o.record(outcome.Events)
		return outcome.Done, outcome.RetryAfter, createErr
	}
	changed, err := o.setConditions(ctx, outcome.condition(readyCondition))
	if changed || createErr != nil {
		o.record(outcome.news())
	}
	if createErr != nil {
		return false, 0, createError{createErr}
	}
	return false, outcome.RetryAfter, err
}
