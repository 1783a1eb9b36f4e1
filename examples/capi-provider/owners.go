package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// bootstrapData returns nil until a Machine owns the object and has its data.
func (r *reconciler) bootstrapData(ctx context.Context, machine *SimMachine) ([]byte, error) {
	ref := metav1.GetControllerOf(machine)
	if ref == nil || ref.Kind != "Machine" {
		return nil, nil
	}
	var owner clusterv1.Machine
	if err := r.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: ref.Name}, &owner); err != nil || owner.Spec.Bootstrap.DataSecretName == nil {
		return nil, client.IgnoreNotFound(err)
	}
	var secret corev1.Secret
	if err := r.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: *owner.Spec.Bootstrap.DataSecretName}, &secret); err != nil {
		return nil, err
	}
	if len(secret.Data["value"]) == 0 {
		return nil, fmt.Errorf("the bootstrap secret %s has no value", secret.Name)
	}
	return secret.Data["value"], nil
}

func infrastructureOf(_ context.Context, object client.Object) []ctrl.Request {
	machine, ok := object.(*clusterv1.Machine)
	if !ok || machine.Spec.InfrastructureRef.Kind != "SimMachine" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.InfrastructureRef.Name}}}
}

// machinesOf wakes a Cluster's machines when it is paused or resumed.
func (r *reconciler) machinesOf(ctx context.Context, cluster client.Object) (requests []ctrl.Request) {
	var machines SimMachineList
	if err := r.List(ctx, &machines, client.InNamespace(cluster.GetNamespace()), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.GetName()}); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "list the machines of a Cluster")
	}
	for _, machine := range machines.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&machine)})
	}
	return requests
}
