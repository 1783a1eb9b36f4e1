package main

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// SimMachine is an InfraMachine on a cloud simulator.
type SimMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   SimMachineSpec   `json:"spec"`
	Status SimMachineStatus `json:"status,omitzero"`
}

// SimMachineSpec says where the machine is.
type SimMachineSpec struct {
	// Cloud is aws, azure, gcp or openstack, and Endpoint is its simulator's URL.
	Cloud      string `json:"cloud"`
	Endpoint   string `json:"endpoint"`
	ProviderID string `json:"providerID,omitempty"`
}

// SimMachineStatus is what Cluster API reads.
type SimMachineStatus struct {
	Initialization struct {
		Provisioned bool `json:"provisioned,omitempty"`
	} `json:"initialization,omitzero"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// GetConditions implements capi.InfraMachine.
func (m *SimMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions implements capi.InfraMachine.
func (m *SimMachine) SetConditions(conditions []metav1.Condition) { m.Status.Conditions = conditions }

// DeepCopyObject implements [runtime.Object].
func (m *SimMachine) DeepCopyObject() runtime.Object { return m.deepCopy() }

func (m *SimMachine) deepCopy() *SimMachine {
	c := *m
	m.DeepCopyInto(&c.ObjectMeta)
	c.Status.Conditions = slices.Clone(m.Status.Conditions)
	return &c
}

// SimMachineList is a list of SimMachines.
type SimMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []SimMachine `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (l *SimMachineList) DeepCopyObject() runtime.Object {
	c := &SimMachineList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		c.Items = append(c.Items, *l.Items[i].deepCopy())
	}
	return c
}

func addToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1alpha1"}
	scheme.AddKnownTypes(version, &SimMachine{}, &SimMachineList{})
	metav1.AddToGroupVersion(scheme, version)
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, clusterv1.AddToScheme)
	return builder.AddToScheme(scheme)
}
