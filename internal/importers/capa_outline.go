package importers

import (
	"cmp"
	"context"
	"errors"
	_ "unsafe" // For linkname.

	infrav1 "sigs.k8s.io/cluster-api-provider-aws/v2/api/v1beta2"
	"sigs.k8s.io/cluster-api-provider-aws/v2/controllers"
	"sigs.k8s.io/cluster-api-provider-aws/v2/pkg/cloud"
	"sigs.k8s.io/cluster-api-provider-aws/v2/pkg/cloud/scope"
	"sigs.k8s.io/cluster-api-provider-aws/v2/pkg/logger"
	"sigs.k8s.io/cluster-api-provider-aws/v2/util/paused"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinegraph/machinegraph/adapters/capi"
)

// AWSMachineReconciler is CAPA's, but for its reconcileDelete.
type AWSMachineReconciler struct {
	*controllers.AWSMachineReconciler
	Lifecycle *capi.Lifecycle
}

// Reconcile leaves all but a deletion to CAPA. For that it makes CAPA's scopes, and defers their patch.
func (r *AWSMachineReconciler) Reconcile(ctx context.Context, request ctrl.Request) (_ ctrl.Result, err error) {
	m := &infrav1.AWSMachine{}
	if err := r.Get(ctx, request.NamespacedName, m); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if m.DeletionTimestamp.IsZero() {
		return r.AWSMachineReconciler.Reconcile(ctx, request)
	}
	machine, cluster, err := owners(ctx, r.Client, m.ObjectMeta)
	if err != nil {
		return ctrl.Result{}, err
	}
	log := logger.FromContext(ctx)
	ec2Scope, err := capaInfraCluster(r.AWSMachineReconciler, ctx, log, cluster, m)
	if ec2Scope == nil {
		return ctrl.Result{}, cmp.Or(err, errors.New("no infrastructure cluster"))
	}
	infrav1.SetDefaults_AWSMachineSpec(&m.Spec)
	if isPaused, changed, err := paused.EnsurePausedCondition(ctx, r.Client, cluster, m); err != nil || isPaused || changed {
		return ctrl.Result{}, err
	}
	machineScope, err := scope.NewMachineScope(scope.MachineScopeParams{
		Client: r.Client, Logger: log, Cluster: cluster, Machine: machine, InfraCluster: ec2Scope, AWSMachine: m,
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	defer func() { err = errors.Join(err, machineScope.Close()) }()
	if own, ok := ec2Scope.(*scope.ClusterScope); ok {
		return r.reconcileDelete(ctx, machineScope, own, own, own, own)
	}
	return r.reconcileDelete(ctx, machineScope, ec2Scope, ec2Scope, nil, nil)
}

func (r *AWSMachineReconciler) deleteBootstrapData(ctx context.Context, m *scope.MachineScope, c cloud.ClusterScoper, s scope.S3Scope) error {
	return capaDeleteBootstrapData(r.AWSMachineReconciler, ctx, m, c, s)
}

func (r *AWSMachineReconciler) reconcileLBAttachment(ctx context.Context, m *scope.MachineScope, s scope.ELBScope, i *infrav1.Instance) error {
	return capaReconcileLBAttachment(r.AWSMachineReconciler, ctx, m, s, i)
}

// These are CAPA's private methods. To link to them runs its own code, where a copy could differ.

//go:linkname capaInfraCluster sigs.k8s.io/cluster-api-provider-aws/v2/controllers.(*AWSMachineReconciler).getInfraCluster
func capaInfraCluster(*controllers.AWSMachineReconciler, context.Context, *logger.Logger, *clusterv1.Cluster, *infrav1.AWSMachine) (scope.EC2Scope, error) //nolint:revive // The receiver comes first.

//go:linkname capaDeleteBootstrapData sigs.k8s.io/cluster-api-provider-aws/v2/controllers.(*AWSMachineReconciler).deleteBootstrapData
func capaDeleteBootstrapData(*controllers.AWSMachineReconciler, context.Context, *scope.MachineScope, cloud.ClusterScoper, scope.S3Scope) error //nolint:revive // The receiver comes first.

//go:linkname capaReconcileLBAttachment sigs.k8s.io/cluster-api-provider-aws/v2/controllers.(*AWSMachineReconciler).reconcileLBAttachment
func capaReconcileLBAttachment(*controllers.AWSMachineReconciler, context.Context, *scope.MachineScope, scope.ELBScope, *infrav1.Instance) error //nolint:revive // The receiver comes first.
