package capi_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cleanup"
)

// oldCondition has the JSON of Cluster API's v1beta1 type. internal/importers tests the real one.
type oldCondition struct {
	Type, Status, Severity, Reason, Message string
	LastTransitionTime                      metav1.Time
}

type holder[Condition any] struct{ conditions []Condition }

func (h *holder[Condition]) GetConditions() []Condition  { return h.conditions }
func (h *holder[Condition]) SetConditions(c []Condition) { h.conditions = c }

func TestV1Beta1ConditionKeepsItsTimeAndItsNeighbours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &holder[oldCondition]{[]oldCondition{{Type: "VMRunning", Status: "True"}, {Type: "Other", Status: "True"}}}
		first := metav1.Now()
		for _, reason := range []string{capi.ReasonDeleting, capi.ReasonDeletionBlocked, capi.ReasonCloudUnread} {
			if err := capi.SetV1Beta1Condition(h, "VMRunning", capi.Outcome{Reason: reason, Severity: capi.SeverityError, Message: "m"}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Minute)
		}
		want := []oldCondition{{"VMRunning", "False", "Error", capi.ReasonDeletionBlocked, "m", first}, {Type: "Other", Status: "True"}}
		if !h.conditions[0].LastTransitionTime.Equal(&first) {
			t.Errorf("its time is %v", h.conditions[0].LastTransitionTime)
		}
		if h.conditions[0].LastTransitionTime = first; !slices.Equal(h.conditions, want) {
			t.Errorf("got %+v", h.conditions)
		}
	})
}

func TestV1Beta1ConditionRefusesAnotherShape(t *testing.T) {
	if err := capi.SetV1Beta1Condition(&holder[int]{}, "Ready", capi.Outcome{Reason: capi.ReasonDeleting}); !errors.Is(err, cleanup.ErrBadInput) {
		t.Errorf("got %v", err)
	}
}

func TestConditionHasTheObjectsGeneration(t *testing.T) {
	m := deletedMachine()
	m.Generation = 7
	capi.SetCondition(m, "Ready", must(newLifecycle().Delete(t.Context(), request(cloudWith("vm"), m))))
	if c := m.Status.Conditions; len(c) != 1 || c[0].Status != metav1.ConditionFalse || c[0].Reason != capi.ReasonDeleting || c[0].ObservedGeneration != 7 {
		t.Errorf("got %+v", c)
	}
}
