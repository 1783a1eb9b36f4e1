package capi

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	condition := metav1.Condition{Type: pausedCondition, Status: metav1.ConditionFalse, Reason: "NotPaused"}
	if why != "" {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, ReasonPaused, why
	}
	_, err = o.setConditions(ctx, condition)
	return why != "", err
}

// pausingAnnotation returns a sentence, or "" if there is none.
func pausingAnnotation(annotations map[string]string) string {
	for _, key := range []string{pausedAnnotation, deleteForMove} {
		if _, ok := annotations[key]; ok {
			return "The object has the annotation " + key
		}
	}
	return ""
}

func (o *object) whyPaused(ctx context.Context) (string, error) {
	if why := pausingAnnotation(o.GetAnnotations()); why != "" {
		return why, nil
	}
	name := o.GetLabels()[clusterNameLabel]
	if name == "" {
		return "", nil
	}
	// A Cluster that has gone pauses nothing, or its machines could never go.
	cluster := newCluster()
	err := o.config.Reader.Get(ctx, client.ObjectKey{Namespace: o.GetNamespace(), Name: name}, cluster)
	if apierrors.IsNotFound(err) {
		return "", o.stillThere(ctx)
	}
	paused := false
	if err == nil {
		paused, _, err = unstructured.NestedBool(cluster.Object, "spec", "paused")
	}
	if err != nil {
		return "", fmt.Errorf("read whether Cluster %s is paused: %w", name, err)
	}
	if paused {
		return "Cluster " + name + " is paused", nil
	}
	return "", nil
}

// stillThere fails if the object has changed or gone since it was read. A move
// takes the paused Cluster away last, and may have done so in between.
func (o *object) stillThere(ctx context.Context) error {
	again, _ := o.DeepCopyObject().(client.Object)
	if err := o.config.Reader.Get(ctx, client.ObjectKeyFromObject(o), again); err != nil {
		return err
	}
	if again.GetResourceVersion() != o.GetResourceVersion() {
		return apierrors.NewConflict(schema.GroupResource{}, o.GetName(), errors.New("it changed while its Cluster was read"))
	}
	return nil
}
