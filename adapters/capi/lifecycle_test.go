package capi_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLifecycle() *capi.Lifecycle { return must(capi.NewLifecycle(capi.Settings{})) }

func request(c *cloud, object client.Object) capi.Request {
	return capi.Request{Object: object, Provider: c, Machine: cleanup.Machine{Name: "m1", Owner: cleanup.Owner{Tags: map[string]string{"cluster": "demo"}}}}
}

func deletedMachine() *FakeMachine {
	m := &FakeMachine{ObjectMeta: metav1.ObjectMeta{Name: "m1", UID: "1", DeletionTimestamp: &metav1.Time{Time: time.Now()}}}
	m.Spec.ProviderID = "fake:///m1"
	return m
}

func cloudWith(kinds ...graph.Kind) *cloud {
	c := &cloud{}
	for _, kind := range kinds {
		c.resources = append(c.resources, resource(kind))
	}
	return c
}

func (c *cloud) has(kind graph.Kind) bool {
	return slices.ContainsFunc(c.resources, func(r graph.Resource) bool { return r.Kind == kind })
}

// deleteFor makes passes until one is done or the time is up, and returns the last outcome with all the events.
func deleteFor(t *testing.T, limit time.Duration, lifecycle func() *capi.Lifecycle, r capi.Request) (o capi.Outcome) {
	t.Helper()
	var events []capi.Event
	for end := time.Now().Add(limit); !o.Done && time.Now().Add(o.RetryAfter).Before(end); {
		time.Sleep(o.RetryAfter)
		o = must(lifecycle().Delete(t.Context(), r))
		if events = append(events, o.Events...); !o.Done && o.RetryAfter <= 0 {
			t.Fatalf("%+v has no delay", o)
		}
	}
	o.Events = events
	return o
}

func one() func() *capi.Lifecycle {
	l := newLifecycle()
	return func() *capi.Lifecycle { return l }
}

func reasons(o capi.Outcome) (all []string) {
	for _, event := range o.Events {
		all = append(all, event.Reason)
	}
	return all
}

func TestAnyObjectOrNone(t *testing.T) {
	for name, object := range map[string]func() client.Object{
		"none": func() client.Object { return nil },
		"with no spec": func() client.Object {
			return &corev1.ConfigMap{ObjectMeta: deletedMachine().ObjectMeta}
		},
		"unstructured": func() client.Object {
			u := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"providerID": nil}, "status": "odd"}}
			u.SetDeletionTimestamp(deletedMachine().DeletionTimestamp)
			return u
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, lifecycle := cloudWith(graph.VM, graph.Disk), one()
				r, original := request(c, object()), object()
				if o := must(lifecycle().Delete(t.Context(), r)); o.ProviderID != "fake:///m1" || !c.has(graph.VM) {
					t.Fatalf("the first pass gave %+v, and left %v", o, c.resources)
				}
				if o := deleteFor(t, time.Hour, lifecycle, r); !o.Done || o.ProviderID == "" || len(c.resources) > 0 {
					t.Errorf("it ended with %+v, and left %v", o, c.resources)
				}
				if !reflect.DeepEqual(r.Object, original) {
					t.Error("the object has changed")
				}
			})
		})
	}
}

func TestLifecycleLeavesTheCloudAlone(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*capi.Request, *FakeMachine)
		want   error
	}{
		"paused": {change: func(_ *capi.Request, m *FakeMachine) {
			m.Annotations = map[string]string{"cluster.x-k8s.io/paused": ""}
		}},
		"moved": {change: func(_ *capi.Request, m *FakeMachine) {
			m.Annotations = map[string]string{"clusterctl.cluster.x-k8s.io/delete-for-move": ""}
		}},
		"not deleted":  {func(_ *capi.Request, m *FakeMachine) { m.DeletionTimestamp = nil }, cleanup.ErrBadInput},
		"nil object":   {func(r *capi.Request, _ *FakeMachine) { r.Object = (*FakeMachine)(nil) }, cleanup.ErrBadInput},
		"no provider":  {func(r *capi.Request, _ *FakeMachine) { r.Provider = nil }, cleanup.ErrBadInput},
		"no owner":     {func(r *capi.Request, _ *FakeMachine) { r.Machine.Owner = cleanup.Owner{} }, cleanup.ErrBadInput},
		"unnamed step": {func(r *capi.Request, _ *FakeMachine) { r.After = []capi.Step{{}} }, cleanup.ErrBadInput},
	} {
		t.Run(name, func(t *testing.T) {
			c, m := cloudWith(graph.VM), deletedMachine()
			r := request(c, m)
			test.change(&r, m)
			o, err := newLifecycle().Delete(t.Context(), r)
			if capi.SetCondition(m, "Ready", o); o.Done || !errors.Is(err, test.want) || c.reads > 0 || len(m.Status.Conditions) > 0 {
				t.Errorf("got %+v and %v after %d reads, with %v", o, err, c.reads, m.Status.Conditions)
			}
		})
	}
}

// slowStep finishes a minute after its first run, as work in a cloud would.
func slowStep(name string, finished *bool, run func()) capi.Step {
	var began time.Time
	return capi.Step{Name: name, Run: func(_ context.Context, providerID string) error {
		if run(); began.IsZero() {
			began = time.Now()
		}
		if *finished = providerID == "fake:///m1" && time.Since(began) >= time.Minute; !*finished {
			return fmt.Errorf("wrapped: %w", capi.NotYet(20*time.Second))
		}
		return nil
	}}
}

func TestStepsSurviveRestarts(t *testing.T) {
	for name, lifecycle := range map[string]func() func() *capi.Lifecycle{
		"one process": one, "a restart before each pass": func() func() *capi.Lifecycle { return newLifecycle },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, left, freed := cloudWith(graph.VM, graph.Disk), false, false
				r := request(c, deletedMachine())
				r.Machine.LastCreate = time.Now().Add(-time.Hour)
				r.Before = []capi.Step{slowStep("balancer", &left, func() {})}
				r.After = []capi.Step{slowStep("set", &freed, func() {
					if c.has(graph.VM) {
						t.Error("a later step ran beside the VM")
					}
				})}
				c.onDelete = func() error {
					if !left {
						t.Error("a delete came before the earlier step had finished")
					}
					return nil
				}
				if o := deleteFor(t, time.Hour, lifecycle(), r); !o.Done || !freed || len(c.resources) > 0 {
					t.Errorf("it ended with %+v, freed %v, and left %v", o, freed, c.resources)
				}
			})
		})
	}
}

func TestALaterStepDoesNotWaitForABlockedDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, freed := cloudWith(graph.Disk), false
		c.onDelete = func() error { return &cleanup.Error{Class: cleanup.Locked} }
		r := request(c, deletedMachine())
		r.After = []capi.Step{slowStep("set", &freed, func() {})}
		if o := deleteFor(t, time.Hour, one(), r); o.Done || o.Severity != capi.SeverityError || !freed {
			t.Errorf("it ended with %+v, and freed %v", o, freed)
		}
	})
}

func TestAFailedStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, failure, lifecycle := cloudWith(graph.VM), errors.New("request 1 failed"), one()
		r := request(c, deletedMachine())
		r.Before = []capi.Step{{Name: "secret", Run: func(context.Context, string) error { return failure }}}
		o, err := lifecycle().Delete(t.Context(), r)
		want := []capi.Event{{Type: "Warning", Reason: capi.ReasonStepFailed, Message: "secret: request 1 failed"}}
		if !errors.Is(err, failure) || o.RetryAfter != 0 || o.Message != "Failed: secret; the events say why" || !slices.Equal(o.Events, want) || !c.has(graph.VM) {
			t.Errorf("got %+v and %v", o, err)
		}
		r.Before[0].Optional = true
		if o = deleteFor(t, time.Hour, lifecycle, r); !o.Done || o.Events[0] != want[0] || slices.Contains(o.Events[1:], want[0]) {
			t.Errorf("with an optional step it ended with %+v", o)
		}
	})
}

func TestABlockedMachineBacksOffUntilItChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, m, lifecycle := cloudWith(graph.VM), deletedMachine(), one()
		c.onDelete = func() error { return &cleanup.Error{Class: cleanup.Locked, Message: time.Now().String()} }
		r := request(c, m)
		o := deleteFor(t, 24*time.Hour, lifecycle, r)
		if got := reasons(o); o.RetryAfter != 15*time.Minute || !slices.Equal(got, []string{capi.ReasonDeletionBlocked}) {
			t.Errorf("after a day it waits %v, and has had the events %q", o.RetryAfter, got)
		}
		c.onDelete, c.reads = nil, 0
		time.Sleep(5 * time.Minute)
		if early := must(lifecycle().Delete(t.Context(), r)); c.reads > 0 || early.RetryAfter != 10*time.Minute || early.Message != o.Message {
			t.Errorf("a resync made %d reads, and gave %+v", c.reads, early)
		}
		m.Annotations = map[string]string{"unlocked": "now"}
		if must(lifecycle().Delete(t.Context(), r)); c.has(graph.VM) {
			t.Error("a change of the object led to no pass")
		}
	})
}

func TestACreateThatIsNotDoneIsCreating(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, lifecycle, calls := cloudWith(), newLifecycle(), 0
		m := &FakeMachine{}
		create := func(context.Context, cleanup.Attempt) (string, error) {
			if calls++; calls == 3 {
				c.resources = append(c.resources, resource(graph.VM))
			}
			return "", capi.NotYet(15 * time.Second)
		}
		for range 3 {
			o := must(lifecycle.Create(t.Context(), request(c, m), create))
			if o.Reason != capi.ReasonCreating || o.Severity != capi.SeverityInfo || o.RetryAfter != 15*time.Second {
				t.Fatalf("got %+v", o)
			}
			time.Sleep(o.RetryAfter)
		}
		if o := must(lifecycle.Create(t.Context(), request(c, m), create)); !o.Done || o.ProviderID != "fake:///m1" || calls != 3 {
			t.Errorf("got %+v after %d calls", o, calls)
		}
	})
}
