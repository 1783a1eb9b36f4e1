package importers

import (
	"cmp"
	"context"

	"google.golang.org/api/option"
	infrav1 "sigs.k8s.io/cluster-api-provider-gcp/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-gcp/cloud/scope"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/internal/importers/instances"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

func (r *GCPMachineReconciler) reconcileDelete(ctx context.Context, machineScope *scope.MachineScope, options []option.ClientOption) (ctrl.Result, error) {
	m, zone := machineScope.GCPMachine, cmp.Or(gcp.ZoneOf(machineScope.GetProviderID()), machineScope.Zone())
	provider, err := gcp.New(ctx, gcp.Config{Project: machineScope.Project(), Zone: zone, Options: options})
	if err != nil {
		return ctrl.Result{}, err
	}
	request := capi.Request{Object: m, Provider: provider, Machine: gcp.CAPIMachine(gcp.CAPIOwner(machineScope.ClusterGetter.Name()), m.Name, &gcp.CAPISpec{})}
	if machineScope.IsControlPlane() {
		request.Before = []capi.Step{{Name: "instance group", Run: func(ctx context.Context, _ string) error { return instances.New(machineScope).Deregister(ctx) }}}
	}
	outcome, err := r.Lifecycle.Delete(ctx, request)
	if outcome.StoreProviderID(&m.Spec.ProviderID); outcome.Done {
		controllerutil.RemoveFinalizer(m, infrav1.MachineFinalizer)
	}
	outcome.Record(r.Recorder, m)
	return ctrl.Result{RequeueAfter: outcome.RetryAfter}, err
}
