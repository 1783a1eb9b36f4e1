package importers

import (
	"cmp"
	"context"
	"path"

	awsec2 "github.com/aws/aws-sdk-go-v2/service/ec2"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-aws/v2/api/v1beta2"
	"sigs.k8s.io/cluster-api-provider-aws/v2/feature"
	"sigs.k8s.io/cluster-api-provider-aws/v2/pkg/cloud"
	"sigs.k8s.io/cluster-api-provider-aws/v2/pkg/cloud/scope"
	"sigs.k8s.io/cluster-api-provider-aws/v2/pkg/cloud/services/ec2"
	"sigs.k8s.io/cluster-api-provider-aws/v2/pkg/cloud/services/elb"
	"sigs.k8s.io/cluster-api-provider-aws/v2/pkg/cloud/services/instancestate"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/providers/aws"
)

func (r *AWSMachineReconciler) reconcileDelete(ctx context.Context, machineScope *scope.MachineScope, clusterScope cloud.ClusterScoper, ec2Scope scope.EC2Scope, elbScope scope.ELBScope, objectStoreScope scope.S3Scope) (ctrl.Result, error) {
	m, ec2Service := machineScope.AWSMachine, ec2.NewService(ec2Scope)
	provider, err := aws.New(aws.Config{Client: scope.NewEC2Client(ec2Scope, ec2Scope, ec2Scope, m), Account: ec2Scope.Namespace() + "/" + ec2Scope.Name()})
	if err != nil {
		return ctrl.Result{}, err
	}
	host := ptr.Deref(ptr.Deref(m.Status.DedicatedHost, infrav1.DedicatedHostStatus{}).ID, "")
	spec := &aws.CAPISpec{MachineName: machineScope.Machine.Name, NetworkInterfaces: m.Spec.NetworkInterfaces, DedicatedHost: host}
	request := capi.Request{Object: m, Provider: provider, Machine: aws.CAPIMachine(aws.EKSOwner(ec2Scope.Name(), ec2Scope.KubernetesClusterName(), m.Namespace), m.Name, spec)}
	request.Before = []capi.Step{{Name: "bootstrap data and load balancers", Run: func(ctx context.Context, providerID string) error {
		if !machineScope.IsMachinePoolMachine() {
			if err := r.deleteBootstrapData(ctx, machineScope, clusterScope, objectStoreScope); err != nil || providerID == "" {
				return err
			}
		}
		if feature.Gates.Enabled(feature.EventBridgeInstanceState) {
			instancestate.NewService(ec2Scope).RemoveInstanceFromEventPattern(ctx, path.Base(providerID))
		}
		return kerrors.FilterOut(r.reconcileLBAttachment(ctx, machineScope, elbScope, &infrav1.Instance{ID: path.Base(providerID)}), elb.IsAccessDenied, elb.IsNotFound)
	}}}
	for _, id := range m.Spec.NetworkInterfaces {
		request.After = append(request.After, capi.Step{Name: "security groups on " + id, Optional: true, Run: func(ctx context.Context, providerID string) error {
			found, err := ec2Service.EC2Client.DescribeNetworkInterfaces(ctx, &awsec2.DescribeNetworkInterfacesInput{NetworkInterfaceIds: []string{id}})
			if err != nil || providerID == "" || found.NetworkInterfaces[0].Attachment != nil && ptr.Deref(found.NetworkInterfaces[0].Attachment.InstanceId, "") != path.Base(providerID) {
				return err // Another machine may have the interface by now.
			}
			core, err := ec2Service.GetCoreSecurityGroups(machineScope)
			return cmp.Or(err, ec2Service.DetachSecurityGroupsFromNetworkInterface(core, id))
		}})
	}
	outcome, err := r.Lifecycle.Delete(ctx, request)
	if outcome.StoreProviderID(&m.Spec.ProviderID); outcome.Done {
		controllerutil.RemoveFinalizer(m, infrav1.MachineFinalizer)
	}
	outcome.Record(r.Recorder, m)
	return ctrl.Result{RequeueAfter: outcome.RetryAfter}, cmp.Or(err, capi.SetV1Beta1Condition(m, infrav1.InstanceReadyCondition, outcome))
}
