package mcm_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinegraph/machinegraph/adapters/mcm"
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func TestCreateRunsAfterTheLeftoversAndUnderGuard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, part(graph.Disk, "disk"))
		var attempt cleanup.Attempt
		f.inner.create = func(ctx context.Context) error {
			f.wantLeft()
			f.wantCode(f.delete(), codes.Unavailable)
			attempt = mcm.AttemptFrom(ctx)
			return nil
		}
		_, err := f.create()
		f.wantCode(err, codes.Unavailable)
		time.Sleep(5 * time.Second)
		response, err := f.create()
		if f.wantCode(err, codes.OK); response.NodeName != "new-node" || attempt.Token == "" || attempt.Tags[cleanup.TagMachine] != name {
			t.Errorf("got %+v, and the driver was given %+v", response, attempt)
		}
	})
}

func TestCreateMakesNoSecondVM(t *testing.T) {
	f := newFixture(t, vm("a", graph.Present))
	response, err := f.create()
	if f.wantCode(err, codes.OK); response.ProviderID != "fake:///a" || response.NodeName != "node" {
		t.Errorf("got %+v, want the VM that exists", response)
	}
	f.inner.statusErr = status.Error(codes.NotFound, "a stale read")
	_, err = f.create()
	f.wantCode(err, codes.Unavailable)
	_, err = twins(t).create()
	f.wantCode(err, codes.OutOfRange)
}

func TestStatus(t *testing.T) {
	stillborn := vm("a", graph.Failed)
	stillborn.CreateFailed = true
	one := func(r graph.Resource) []graph.Resource { return []graph.Resource{r} }
	for story, c := range map[string]struct {
		resources          []graph.Resource
		readErr, statusErr error
		creating, deleting codes.Code
	}{
		"nothing":       {creating: codes.NotFound, deleting: codes.NotFound},
		"leftovers":     {resources: one(part(graph.NIC, "nic")), creating: codes.NotFound, deleting: codes.NotFound},
		"healthy":       {resources: one(vm("a", graph.Present))},
		"failed update": {resources: one(vm("a", graph.Failed))},
		"failed create": {resources: one(stillborn), creating: codes.NotFound, deleting: codes.NotFound},
		"being deleted": {resources: one(vm("a", graph.Deleting)), creating: codes.NotFound, deleting: codes.NotFound},
		"being created": {resources: one(vm("a", graph.Creating)), creating: codes.Unavailable},
		"twins":         {resources: twins(t).resources, creating: codes.OutOfRange, deleting: codes.NotFound},
		"denied":        {readErr: &cleanup.Error{Class: cleanup.Denied}, creating: codes.PermissionDenied, deleting: codes.NotFound},
		"throttled":     {readErr: &cleanup.Error{Class: cleanup.Throttled}, creating: codes.Unavailable, deleting: codes.Unavailable},
		"uninitialized": {
			resources: one(vm("a", graph.Present)), statusErr: status.Error(codes.Uninitialized, "["),
			creating: codes.Uninitialized, deleting: codes.Uninitialized,
		},
	} {
		t.Run(story, func(t *testing.T) {
			f := newFixture(t, c.resources...)
			f.readErr, f.inner.statusErr = c.readErr, c.statusErr
			for _, want := range []codes.Code{c.creating, c.deleting} {
				response, err := f.status()
				if f.wantCode(err, want); response == nil && (want == codes.OK || want == codes.Uninitialized) {
					t.Error("MCM would dereference a nil response")
				}
				f.machine.DeletionTimestamp = new(metav1.Now())
			}
		})
	}
}

func TestADeadTwinIsNotAdopted(t *testing.T) {
	// The inner driver answers with a.
	for _, state := range []graph.State{graph.Deleting, graph.Gone} {
		f := newFixture(t, vm("a", state), vm("b", graph.Present))
		_, err := f.status()
		f.wantCode(err, codes.Unavailable)
		_, err = f.create()
		f.wantCode(err, codes.Unavailable)
	}
	_, err := newFixture(t, vm("a", graph.Present), vm("b", graph.Deleting)).status()
	if err != nil {
		t.Error(err)
	}
}

func TestAStatusThatKeepsFailingDoesNotHoldUpDeletion(t *testing.T) {
	f := newFixture(t, vm("a", graph.Present))
	f.inner.statusErr = status.Error(codes.Unavailable, "the driver calls every error so")
	f.machine.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(-time.Hour)))
	_, err := f.status()
	f.wantCode(err, codes.NotFound)
}

func TestAnErrorOfInitializeDecodes(t *testing.T) {
	f := newFixture(t)
	for _, want := range []codes.Code{codes.Uninitialized, codes.Unimplemented} {
		f.inner.statusErr = status.Error(want, "cut off at [")
		_, err := f.wrapped.InitializeMachine(t.Context(), &driver.InitializeMachineRequest{Machine: f.machine})
		f.wantCode(err, want)
	}
}
