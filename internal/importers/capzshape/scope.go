package capzshape

import (
	"path"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	"github.com/machinegraph/machinegraph/providers/azure"
)

// MachineScope is what a reconcile knows of one machine.
type MachineScope struct {
	AzureMachine *AzureMachine
	Machine      *clusterv1.Machine
	// Cloud stands for the cluster's identity and environment.
	Cloud azure.Config
}

// Environment is in CAPZ the name of a cloud. Here it leads to the simulator.
type Environment struct{ options *arm.ClientOptions }

// ARMClientOptions returns the options for an environment.
func ARMClientOptions(environment Environment) (*arm.ClientOptions, error) {
	return environment.options, nil
}

// CloudEnvironment returns where the cluster is.
func (s *MachineScope) CloudEnvironment() Environment { return Environment{s.Cloud.ClientOptions} }

// SubscriptionID returns the cluster's subscription.
func (s *MachineScope) SubscriptionID() string { return s.Cloud.Subscription }

// NodeResourceGroup returns the group that holds the machines.
func (s *MachineScope) NodeResourceGroup() string { return s.Cloud.ResourceGroup }

// Token returns the cluster's credential.
func (s *MachineScope) Token() azcore.TokenCredential { return s.Cloud.Credential }

// ClusterName returns the Cluster's name.
func (s *MachineScope) ClusterName() string { return s.Machine.Spec.ClusterName }

// APIServerLBName returns the name of the API server's load balancer.
func (s *MachineScope) APIServerLBName() string { return s.ClusterName() + "-public-lb" }

// Role returns control-plane or node.
func (s *MachineScope) Role() string {
	if util.IsControlPlaneMachine(s.Machine) {
		return ControlPlane
	}
	return "node"
}

// Name returns the VM's name.
func (s *MachineScope) Name() string {
	m := s.AzureMachine
	if m.Spec.ProviderID != nil {
		return path.Base(*m.Spec.ProviderID)
	}
	return azure.CAPIMachine(azure.CAPIOwner(s.ClusterName()), m.Name, &azure.CAPISpec{Windows: m.Spec.OSDisk.OSType == "Windows"}).Name
}

// ReconcileError is how a service says that an operation is not done.
type ReconcileError struct{ After time.Duration }

func (ReconcileError) Error() string { return "the operation is not done" }

// RequeueAfter returns when to ask again.
func (e ReconcileError) RequeueAfter() time.Duration { return e.After }
