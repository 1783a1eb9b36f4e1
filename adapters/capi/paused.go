package capi

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// deleteForMove is what clusterctl puts on an object just before it deletes it from the source cluster.
	deleteForMove = "clusterctl.cluster.x-k8s.io/delete-for-move"
	// pausedRetry serves a controller that does not watch Clusters.
	pausedRetry = time.Minute
)

// paused reports whether the object is to be left alone, and shows that in its conditions.
func (o *object) paused(ctx context.Context) (bool, error) {
	why, err := o.whyPaused(ctx)
	if err != nil {
		return false, err
	}
	condition := metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.NotPausedReason}
	if why != "" {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, clusterv1.PausedReason, why
	}
	_, err = o.setConditions(ctx, condition)
	return why != "", err
}

func (o *object) whyPaused(ctx context.Context) (string, error) {
	for _, key := range []string{clusterv1.PausedAnnotation, deleteForMove} {
		if _, ok := o.GetAnnotations()[key]; ok {
			return "The object has the annotation " + key, nil
		}
	}
	name := o.GetLabels()[clusterv1.ClusterNameLabel]
	if name == "" {
		return "", nil
	}
	// A Cluster that has gone pauses nothing, or its machines could never go.
	var cluster clusterv1.Cluster
	if err := o.config.Reader.Get(ctx, client.ObjectKey{Namespace: o.GetNamespace(), Name: name}, &cluster); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("read whether Cluster %s is paused: %w", name, err)
	}
	if cluster.Spec.Paused != nil && *cluster.Spec.Paused {
		return "Cluster " + name + " is paused", nil
	}
	return "", nil
}
