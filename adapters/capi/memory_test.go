package capi_test

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// ec2Like shows a twin only once its lag is over.
type ec2Like struct {
	*cloud
	twinShows time.Time
	twin      *graph.Resource
}

func (*ec2Like) Scope() cleanup.Scope {
	return cleanup.Scope{Key: "fake", Twins: true, Settle: 5 * time.Minute}
}

func (c *ec2Like) Observe(ctx context.Context, q []cleanup.Query) []cleanup.Observation {
	if c.twin != nil && time.Now().After(c.twinShows) {
		c.resources, c.twin = append(c.resources, *c.twin), nil
	}
	for i := range c.resources {
		c.resources[i].Evidence.NamedByProviderID = c.resources[i].ProviderID == q[0].Machine.ProviderID
	}
	return c.cloud.Observe(ctx, q)
}

// The first VM is an hour old and unrecorded. A second create was sent just before the deletion.
func TestARecoveredIDKeepsTheSettleWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, twin := resource(graph.VM), resource(graph.VM)
		old.Created = time.Now().Add(-time.Hour)
		twin.ID, twin.ProviderID, twin.Created = "twin", "fake:///twin", time.Now()
		f := newFixture(t, old)
		c := &ec2Like{cloud: &f.cloud, twin: &twin, twinShows: time.Now().Add(3 * time.Minute)}
		adapter, err := capi.New(capi.Config{Client: f.client, Reader: f.client, Finalizer: finalizer})
		f.must(err)
		f.beginDeletion()
		start, target := time.Now(), f.target()
		target.Provider = c
		for n := 0; f.stored().Name != "" && n < 500; n++ {
			result, err := adapter.Delete(t.Context(), target)
			f.must(err)
			time.Sleep(result.RequeueAfter)
		}
		if c.twin != nil || slices.ContainsFunc(c.resources, func(r graph.Resource) bool { return r.ID == "twin" }) {
			t.Errorf("the finalizer went after %v, and the twin leaks", time.Since(start))
		}
	})
}

// With no object, nothing tells a later machine of the same name from the one that was torn down.
func TestDoneRestsOnARead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, l, waiting := cloudWith(graph.VM), newLifecycle(), true
		r := request(c, nil)
		r.Machine.ProviderID = "fake:///m1"
		r.After = []capi.Step{{Name: "set", Run: func(context.Context, string) error {
			if waiting {
				return capi.NotYet(time.Minute)
			}
			return nil
		}}}
		deleteFor(t, 10*time.Minute, func() *capi.Lifecycle { return l }, r)
		time.Sleep(time.Minute)
		c.resources, c.reads, waiting = append(c.resources, resource(graph.VM)), 0, false
		if o := must(l.Delete(t.Context(), r)); o.Done && c.has(graph.VM) {
			t.Errorf("Done after %d reads, beside a VM", c.reads)
		}
	})
}

func TestCreateSoonNoticesNewCredentials(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, resource(graph.VM))
		f.object.Spec.ProviderID = "fake:///m1"
		f.must(f.client.Update(t.Context(), f.object))
		f.readErr = &cleanup.Error{Class: cleanup.Denied}
		var wait time.Duration
		for end := time.Now().Add(time.Hour); time.Now().Before(end); {
			time.Sleep(wait)
			_, result, _ := f.adapter.Create(t.Context(), f.target(), func(context.Context, cleanup.Attempt) (string, error) { return "", nil })
			wait = result.RequeueAfter
			for len(f.events) > 0 {
				<-f.events
			}
		}
		f.readErr = nil
		time.Sleep(2 * time.Minute)
		if up, result, _ := f.adapter.Create(t.Context(), f.target(), func(context.Context, cleanup.Attempt) (string, error) { return "", nil }); !up {
			t.Errorf("not up for another %v", result.RequeueAfter)
		}
	})
}

func TestAChangeOfStatusCostsNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, l, m := cloudWith(graph.VM), newLifecycle(), &FakeMachine{}
		m.Spec.ProviderID, m.DeletionTimestamp, c.readErr = "fake:///m1", &metav1.Time{Time: time.Now()}, &cleanup.Error{Class: cleanup.Denied}
		for i := range 720 {
			m.ResourceVersion = strconv.Itoa(i)
			m.SetConditions([]metav1.Condition{{Type: "Ready", Message: m.ResourceVersion}})
			must(l.Delete(t.Context(), request(c, m)))
			time.Sleep(10 * time.Second)
		}
		if c.reads > 72 {
			t.Errorf("it read %d times in two hours", c.reads)
		}
	})
}

func TestALookAlikeThatAppearsDuringALaterStepBlocks(t *testing.T) {
	for name, lifecycle := range map[string]func() func() *capi.Lifecycle{"one": one, "restarts": func() func() *capi.Lifecycle { return newLifecycle }} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, calls := cloudWith(graph.VM), 0
				r := request(c, deletedMachine())
				r.After = []capi.Step{{Name: "set", Run: func(context.Context, string) error {
					if calls++; calls == 3 {
						vm := resource(graph.VM)
						vm.ID, vm.ProviderID, vm.Evidence.OtherOwner = "late", "fake:///late", "cluster=other"
						c.resources = append(c.resources, vm)
					}
					if calls < 5 {
						return capi.NotYet(time.Minute)
					}
					return nil
				}}}
				if o := deleteFor(t, time.Hour, lifecycle(), r); o.Reason != capi.ReasonDeletionBlocked || !c.has(graph.VM) {
					t.Errorf("it ends as %s: %s", o.Reason, o.Message)
				}
			})
		})
	}
}
