package capi

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinegraph/machinegraph/cleanup"
)

// Conditioned is an object with a list of conditions.
type Conditioned[List any] interface {
	GetConditions() List
	SetConditions(List)
}

// SetCondition sets a v1beta2 condition, such as Ready, to False with the outcome's reason and
// message, in memory. It does nothing if the machine is up, is paused, or could not be read.
func SetCondition(object Conditioned[[]metav1.Condition], conditionType string, outcome Outcome) {
	if outcome.isCondition() {
		conditions := slices.Clone(object.GetConditions())
		meta.SetStatusCondition(&conditions, outcome.condition(conditionType))
		object.SetConditions(conditions)
	}
}

// SetV1Beta1Condition is like [SetCondition] for Cluster API's v1beta1 conditions, which have a
// severity. It goes through their JSON, and fails only for a type that has another.
func SetV1Beta1Condition[List ~[]Condition, Condition any, Type ~string](object Conditioned[List], conditionType Type, outcome Outcome) error {
	if !outcome.isCondition() {
		return nil
	}
	conditions := slices.Clone(object.GetConditions())
	wanted := v1beta1Condition{string(conditionType), metav1.ConditionFalse, outcome.Severity, outcome.Reason, outcome.Message, metav1.NewTime(time.Now())}
	existing, err := recode[[]v1beta1Condition](conditions)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(existing, func(c v1beta1Condition) bool { return c.Type == wanted.Type })
	if i >= 0 && existing[i].Status == wanted.Status {
		wanted.LastTransitionTime = existing[i].LastTransitionTime
	}
	condition, err := recode[Condition](wanted)
	switch {
	case err != nil:
		return err
	case i < 0:
		conditions = append(conditions, condition)
	default:
		conditions[i] = condition
	}
	object.SetConditions(conditions)
	return nil
}

type v1beta1Condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Severity           Severity               `json:"severity"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime"`
}

func recode[To, From any](from From) (to To, err error) {
	raw, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(raw, &to)
	}
	if err != nil {
		return to, fmt.Errorf("%w: capi: these are not v1beta1 conditions: %w", cleanup.ErrBadInput, err)
	}
	return to, nil
}

func (o Outcome) isCondition() bool {
	return o.Reason != "" && o.Reason != ReasonPaused && o.Reason != ReasonCloudUnread
}

func (o Outcome) condition(conditionType string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: o.Reason, Message: o.Message, ObservedGeneration: o.generation}
}
