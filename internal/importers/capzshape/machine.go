// Package capzshape has the names and shapes of what the lines for CAPZ use, since CAPZ cannot be had as
// a module. They follow kubernetes-sigs/cluster-api-provider-azure at 69ec3a40a8, and hold none of its code.
package capzshape

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // The provider uses it.
)

// CAPZ's names.
const (
	MachineFinalizer                                = "azuremachine.infrastructure.cluster.x-k8s.io"
	ControlPlane                                    = "control-plane"
	VMRunningCondition clusterv1beta1.ConditionType = "VMRunning"
)

// AzureMachine has v1beta1 conditions, and a pointer for its provider ID.
type AzureMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		ProviderID        *string            `json:"providerID,omitempty"`
		AllocatePublicIP  bool               `json:"allocatePublicIP,omitempty"`
		NetworkInterfaces []NetworkInterface `json:"networkInterfaces,omitempty"`
		DataDisks         []DataDisk         `json:"dataDisks,omitempty"`
		OSDisk            struct {
			OSType string `json:"osType,omitempty"`
		} `json:"osDisk"`
	} `json:"spec"`
	Status struct {
		Conditions clusterv1beta1.Conditions `json:"conditions,omitempty"`
	} `json:"status"`
}

// NetworkInterface is an entry of the spec.
type NetworkInterface struct {
	SubnetName string `json:"subnetName"`
}

// DataDisk is an entry of the spec.
type DataDisk struct {
	NameSuffix string `json:"nameSuffix"`
}

// GetConditions returns the conditions.
func (m *AzureMachine) GetConditions() clusterv1beta1.Conditions { return m.Status.Conditions }

// SetConditions replaces the conditions.
func (m *AzureMachine) SetConditions(c clusterv1beta1.Conditions) { m.Status.Conditions = c }

// DeepCopyObject implements [runtime.Object].
func (m *AzureMachine) DeepCopyObject() runtime.Object {
	c := *m
	m.DeepCopyInto(&c.ObjectMeta)
	if id := m.Spec.ProviderID; id != nil {
		c.Spec.ProviderID = new(string)
		*c.Spec.ProviderID = *id
	}
	c.Spec.NetworkInterfaces, c.Spec.DataDisks = slices.Clone(m.Spec.NetworkInterfaces), slices.Clone(m.Spec.DataDisks)
	c.Status.Conditions = m.Status.Conditions.DeepCopy()
	return &c
}
