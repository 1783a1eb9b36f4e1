package scenariotest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// Harness is a [providertest.Harness] on any simulator.
type Harness struct {
	scenario.Driver
	Cloud   cloudsim.Cloud
	Connect func(context.Context) (cleanup.Provider, error)
	// Options are for [Harness.Engine].
	Options []cleanup.Option
	// Seed makes a machine. What is its own and what is foreign is read off the cloud.
	Seed func(providertest.Spec) (m cleanup.Machine, providerID string, err error)
}

var (
	_ providertest.Creator  = Harness{}
	_ providertest.Failer   = Harness{}
	_ providertest.Recorder = Harness{}
)

// Conform runs the conformance suite under both conventions.
func Conform(t *testing.T, harness func(cleanup.Convention) Harness) {
	for _, convention := range []cleanup.Convention{cleanup.MCM, cleanup.CAPI} {
		t.Run(string(convention), func(t *testing.T) {
			t.Parallel()
			providertest.Run(t, providertest.Suite{New: func(*testing.T) providertest.Harness { return harness(convention) }})
		})
	}
}

// Provider implements [providertest.Harness].
func (h Harness) Provider(ctx context.Context) (cleanup.Provider, error) { return h.Connect(ctx) }

// Make implements [providertest.Harness].
func (h Harness) Make(_ context.Context, spec providertest.Spec) (made providertest.Made, err error) {
	before := h.Cloud.Snapshot().Resources
	made.Machine, made.ProviderID, err = h.Seed(spec)
	for _, r := range h.Cloud.Snapshot().Resources {
		switch {
		case slices.ContainsFunc(before, func(old cloudsim.Resource) bool { return old.UID == r.UID }):
		case slices.ContainsFunc(spec.Attached, func(disk providertest.ForeignDisk) bool { return disk.Name == r.Name }):
			made.Foreign = append(made.Foreign, r.UID)
		default:
			made.Own = append(made.Own, r.UID)
		}
	}
	return made, err
}

// Truth implements [providertest.Harness].
func (h Harness) Truth(context.Context) (truth []providertest.Resource, err error) {
	for _, r := range h.Cloud.Snapshot().Resources {
		truth = append(truth, providertest.Resource{Kind: graph.Kind(r.Kind), UID: r.UID, Name: r.Name, Tags: r.Tags})
	}
	return truth, nil
}

// Fail implements [providertest.Failer].
func (h Harness) Fail(f providertest.Fault) (repair func(), err error) {
	if fault, ok := map[providertest.Effect]cloudsim.Fault{
		providertest.RefuseCreate: {Refuse: cloudsim.NoCapacity()},
		providertest.FailCreate:   {FailOperation: cloudsim.NoCapacity()},
		providertest.LandLate:     {LandAfter: f.Takes},
	}[f.Effect]; ok {
		fault.When = cloudsim.On(cloudsim.Create, cloudsim.VM)
		return h.Cloud.Inject(fault), nil
	}
	fault, ok := map[providertest.Effect]cloudsim.Fault{
		providertest.Deny:      {Refuse: cloudsim.Denied()},
		providertest.Throttle:  {Refuse: cloudsim.Throttled(0)},
		providertest.Break:     {Refuse: cloudsim.Internal()},
		providertest.LoseReply: {LoseReply: true},
		providertest.Slow:      {Takes: f.Takes},
	}[f.Effect]
	if !ok {
		return nil, fmt.Errorf("the effect %q: %w", f.Effect, errors.ErrUnsupported)
	}
	fault.When = func(call cloudsim.Call) bool {
		return call.Verb.Writes() == f.Writes && (f.Kind == "" || graph.Kind(call.Kind) == f.Kind)
	}
	return h.Cloud.Inject(fault), nil
}

// Calls implements [providertest.Recorder].
func (h Harness) Calls() (calls []providertest.Call) {
	for _, call := range h.Cloud.Calls() {
		calls = append(calls, providertest.Call{Name: call.Operation, Kind: graph.Kind(call.Kind), Writes: call.Verb.Writes()})
	}
	return calls
}
