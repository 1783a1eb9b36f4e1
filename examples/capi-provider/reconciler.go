package main

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/examples/shared/simcloud"
)

type reconciler struct {
	client.Client
	adapter *capi.Adapter
}

func (r *reconciler) register(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&SimMachine{}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(infrastructureOf)).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.machinesOf)).
		WithOptions(controller.Options{MaxConcurrentReconciles: 10}).
		Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	machine := &SimMachine{}
	if err := r.Get(ctx, request.NamespacedName, machine); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	cluster := machine.Labels[clusterv1.ClusterNameLabel]
	if cluster == "" {
		return ctrl.Result{}, nil // Cluster API has not taken it up yet.
	}
	cloud, err := simcloud.Connect(ctx, simcloud.Config{
		Cloud: machine.Spec.Cloud, Endpoint: machine.Spec.Endpoint, Token: "dummy",
		Convention: cleanup.CAPI, Cluster: cluster, Namespace: machine.Namespace,
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	target := capi.Target{Object: machine, Provider: cloud.Provider(), Machine: cloud.Machine(machine.Name)}
	if !machine.DeletionTimestamp.IsZero() {
		return r.adapter.Delete(ctx, target)
	}

	userData, err := r.bootstrapData(ctx, machine)
	if userData == nil {
		return ctrl.Result{}, err
	}
	up, result, err := r.adapter.Create(ctx, target, func(ctx context.Context, attempt cleanup.Attempt) (string, error) {
		id, _, err := cloud.Create(ctx, machine.Name, userData, attempt)
		return id, err
	})
	if !up {
		return result, err
	}
	return ctrl.Result{}, r.markReady(ctx, machine)
}

func (r *reconciler) markReady(ctx context.Context, machine *SimMachine) error {
	before := machine.deepCopy()
	machine.Status.Initialization.Provisioned = true
	if !meta.SetStatusCondition(&machine.Status.Conditions, metav1.Condition{
		Type: clusterv1.ReadyCondition, Status: metav1.ConditionTrue, Reason: clusterv1.ReadyReason, ObservedGeneration: machine.Generation,
	}) {
		return nil
	}
	return r.Status().Patch(ctx, machine, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
