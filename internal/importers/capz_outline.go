package importers

import (
	"context"
	"errors"

	"sigs.k8s.io/cluster-api/util/annotations"
	v1beta1conditions "sigs.k8s.io/cluster-api/util/deprecated/v1beta1/conditions" //nolint:staticcheck // The provider uses it.
	v1beta1patch "sigs.k8s.io/cluster-api/util/deprecated/v1beta1/patch"           //nolint:staticcheck // The provider uses it.
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/internal/importers/capzshape"
	"github.com/machinegraph/machinegraph/providers/azure"
)

// AzureMachineReconciler patches as CAPZ's does. Its services are the test's.
type AzureMachineReconciler struct {
	client.Client
	Lifecycle *capi.Lifecycle
	Recorder  capi.Recorder
	Cloud     azure.Config

	services azureMachineService
}

type azureMachineService struct {
	reconcile        func(context.Context, *capzshape.MachineScope) error
	availabilitySets interface{ Delete(context.Context) error }
}

// Reconcile recomputes Ready, and patches all that has changed, as it returns.
func (amr *AzureMachineReconciler) Reconcile(ctx context.Context, request reconcile.Request) (_ reconcile.Result, err error) {
	m := &capzshape.AzureMachine{}
	if err := amr.Get(ctx, request.NamespacedName, m); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	machine, cluster, err := owners(ctx, amr.Client, m.ObjectMeta)
	if err != nil || annotations.IsPaused(cluster, m) {
		return reconcile.Result{}, err
	}
	helper, err := v1beta1patch.NewHelper(m, amr.Client)
	if err != nil {
		return reconcile.Result{}, err
	}
	defer func() {
		v1beta1conditions.SetSummary(m)
		err = errors.Join(err, helper.Patch(ctx, m))
	}()
	machineScope := &capzshape.MachineScope{AzureMachine: m, Machine: machine, Cloud: amr.Cloud}
	switch {
	case !m.DeletionTimestamp.IsZero():
		return amr.deleteResources(ctx, machineScope, &amr.services)
	case controllerutil.AddFinalizer(m, capzshape.MachineFinalizer):
		return reconcile.Result{}, nil
	}
	return amr.createResources(ctx, machineScope)
}

// createResources guards a create that answers "not done" until its VM is up. CAPZ
// would go on to its role assignments and extensions once the outcome is Done.
func (amr *AzureMachineReconciler) createResources(ctx context.Context, machineScope *capzshape.MachineScope) (reconcile.Result, error) {
	provider, err := azure.New(amr.Cloud)
	if err != nil {
		return reconcile.Result{}, err
	}
	m := machineScope.AzureMachine
	request := capi.Request{Object: m, Provider: provider, Machine: azure.CAPIMachine(azure.CAPIOwner(machineScope.ClusterName()), machineScope.Name(), nil)}
	outcome, err := amr.Lifecycle.Create(ctx, request, func(ctx context.Context, _ cleanup.Attempt) (string, error) {
		return "", amr.services.reconcile(ctx, machineScope)
	})
	if outcome.StoreProviderID(&m.Spec.ProviderID); outcome.Done {
		v1beta1conditions.MarkTrue(m, capzshape.VMRunningCondition)
	}
	outcome.Record(amr.Recorder, m)
	return reconcile.Result{RequeueAfter: outcome.RetryAfter}, errors.Join(err, capi.SetV1Beta1Condition(m, capzshape.VMRunningCondition, outcome))
}
