package capi

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinegraph/machinegraph/cleanup"
)

// view is what an object of any type tells. It is zero for no object.
type view struct {
	uid, providerID string
	generation      int64
	annotations     map[string]string
	// digest changes with the spec, the labels and the annotations. The status does not count, as the reconciler writes it.
	digest [sha256.Size]byte
	// These are zero where the object does not tell. A VM is older than the write of its ID.
	deleted, teardownBegan, providerIDWritten time.Time
}

func viewOf(object client.Object) (view, error) {
	if object == nil {
		return view{}, nil
	}
	raw, err := json.Marshal(object)
	if err != nil {
		return view{}, fmt.Errorf("%w: capi: read the %T: %w", cleanup.ErrBadInput, object, err)
	}
	var fields struct {
		Spec struct {
			ProviderID string `json:"providerID"`
		} `json:"spec"`
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	_ = json.Unmarshal(raw, &fields) // A field of another shape is left empty.
	v := view{
		uid: string(object.GetUID()), providerID: fields.Spec.ProviderID, generation: object.GetGeneration(),
		annotations: object.GetAnnotations(),
	}
	var whole struct {
		Spec json.RawMessage `json:"spec"`
	}
	_ = json.Unmarshal(raw, &whole) // It has just been marshalled.
	v.digest = sha256.Sum256(fmt.Appendf(whole.Spec, "%q %q", object.GetLabels(), v.annotations))
	if deleted := object.GetDeletionTimestamp(); deleted != nil {
		v.deleted = deleted.Time
	}
	if c := meta.FindStatusCondition(fields.Status.Conditions, deletingCondition); c != nil && c.Status == metav1.ConditionTrue {
		v.teardownBegan = c.LastTransitionTime.Time
	}
	for _, entry := range object.GetManagedFields() {
		if v.providerID != "" && entry.Time != nil && ownsProviderID(entry) {
			v.providerIDWritten = earliest(v.providerIDWritten, entry.Time.Time)
		}
	}
	return v, nil
}

func ownsProviderID(entry metav1.ManagedFieldsEntry) bool {
	var fields struct {
		Spec struct {
			ProviderID *struct{} `json:"f:providerID"`
		} `json:"f:spec"`
	}
	raw, err := json.Marshal(entry.FieldsV1)
	return err == nil && json.Unmarshal(raw, &fields) == nil && fields.Spec.ProviderID != nil
}

// earliest ignores a time that is zero.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
