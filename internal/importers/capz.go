package importers

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/machinegraph/machinegraph/adapters/capi"
	azure "github.com/machinegraph/machinegraph/internal/importers/capzshape"   //nolint:staticcheck // It stands for three of CAPZ's packages.
	infrav1 "github.com/machinegraph/machinegraph/internal/importers/capzshape" //nolint:staticcheck // It stands for three of CAPZ's packages.
	scope "github.com/machinegraph/machinegraph/internal/importers/capzshape"   //nolint:staticcheck // It stands for three of CAPZ's packages.
	mgazure "github.com/machinegraph/machinegraph/providers/azure"
)

func (amr *AzureMachineReconciler) deleteResources(ctx context.Context, machineScope *scope.MachineScope, ams *azureMachineService) (reconcile.Result, error) {
	options, err := azure.ARMClientOptions(machineScope.CloudEnvironment())
	if err != nil {
		return reconcile.Result{}, err
	}
	provider, err := mgazure.New(mgazure.Config{Subscription: machineScope.SubscriptionID(), ResourceGroup: machineScope.NodeResourceGroup(), Credential: machineScope.Token(), ClientOptions: options})
	if err != nil {
		return reconcile.Result{}, err
	}
	m := machineScope.AzureMachine
	spec := &mgazure.CAPISpec{NICs: len(m.Spec.NetworkInterfaces), PublicIP: m.Spec.AllocatePublicIP}
	for _, disk := range m.Spec.DataDisks {
		spec.DataDisks = append(spec.DataDisks, disk.NameSuffix)
	}
	if machineScope.Role() == infrav1.ControlPlane {
		spec.LoadBalancer = machineScope.APIServerLBName()
	}
	outcome, err := amr.Lifecycle.Delete(ctx, capi.Request{
		Object: m, Provider: provider, Machine: mgazure.CAPIMachine(mgazure.CAPIOwner(machineScope.ClusterName()), machineScope.Name(), spec),
		After: []capi.Step{{Name: "availability set", Run: func(ctx context.Context, _ string) error { return ams.availabilitySets.Delete(ctx) }}},
	})
	if outcome.StoreProviderID(&m.Spec.ProviderID); outcome.Done {
		controllerutil.RemoveFinalizer(m, infrav1.MachineFinalizer)
	}
	outcome.Record(amr.Recorder, m)
	return reconcile.Result{RequeueAfter: outcome.RetryAfter}, cmp.Or(err, capi.SetV1Beta1Condition(m, infrav1.VMRunningCondition, outcome))
}
