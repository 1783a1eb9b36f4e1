package importers

import (
	"context"
	"errors"
	_ "unsafe" // For linkname.

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/option"
	infrav1 "sigs.k8s.io/cluster-api-provider-gcp/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-gcp/cloud/scope"
	"sigs.k8s.io/cluster-api-provider-gcp/controllers"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinegraph/machinegraph/adapters/capi"
)

// GCPMachineReconciler is CAPG's. With a Lifecycle it has another reconcileDelete.
type GCPMachineReconciler struct {
	*controllers.GCPMachineReconciler
	Lifecycle *capi.Lifecycle
	Recorder  capi.Recorder
	// Compute and Options stand for the cluster's credentials, which CAPG's own Reconcile would look for.
	Compute *compute.Service
	Options []option.ClientOption
}

// Reconcile makes CAPG's scopes, and defers their patch.
func (r *GCPMachineReconciler) Reconcile(ctx context.Context, request ctrl.Request) (_ ctrl.Result, err error) {
	m, gcpCluster := &infrav1.GCPMachine{}, &infrav1.GCPCluster{}
	if err := r.Get(ctx, request.NamespacedName, m); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	machine, cluster, err := owners(ctx, r.Client, m.ObjectMeta)
	if err != nil || annotations.IsPaused(cluster, m) {
		return ctrl.Result{}, err
	}
	if err := r.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: cluster.Spec.InfrastructureRef.Name}, gcpCluster); err != nil {
		return ctrl.Result{}, err
	}
	clusterScope, err := scope.NewClusterScope(ctx, scope.ClusterScopeParams{
		GCPServices: scope.GCPServices{Compute: r.Compute}, Client: r.Client, Cluster: cluster, GCPCluster: gcpCluster,
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	machineScope, err := scope.NewMachineScope(scope.MachineScopeParams{Client: r.Client, ClusterGetter: clusterScope, Machine: machine, GCPMachine: m})
	if err != nil {
		return ctrl.Result{}, err
	}
	defer func() { err = errors.Join(err, machineScope.Close()) }()
	switch {
	case m.DeletionTimestamp.IsZero():
		return capgReconcile(r.GCPMachineReconciler, ctx, machineScope)
	case r.Lifecycle == nil:
		return ctrl.Result{}, capgReconcileDelete(r.GCPMachineReconciler, ctx, machineScope)
	}
	return r.reconcileDelete(ctx, machineScope, r.Options)
}

// These are CAPG's private methods.

//go:linkname capgReconcile sigs.k8s.io/cluster-api-provider-gcp/controllers.(*GCPMachineReconciler).reconcile
func capgReconcile(*controllers.GCPMachineReconciler, context.Context, *scope.MachineScope) (ctrl.Result, error) //nolint:revive // The receiver comes first.

//go:linkname capgReconcileDelete sigs.k8s.io/cluster-api-provider-gcp/controllers.(*GCPMachineReconciler).reconcileDelete
func capgReconcileDelete(*controllers.GCPMachineReconciler, context.Context, *scope.MachineScope) error //nolint:revive // The receiver comes first.
