package scenariotest

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/internal/scenario"
)

// Engine returns a new engine on the harness's cloud, as after a restart.
func (h Harness) Engine(t *testing.T) *cleanup.Engine {
	t.Helper()
	provider, err := h.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	engine, err := cleanup.New(provider, h.Options...)
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

// CreateFunc returns a driver's create of one machine.
func CreateFunc(driver scenario.Driver, cluster, name string) cleanup.CreateFunc {
	return func(ctx context.Context, attempt cleanup.Attempt) (string, error) {
		return driver.Create(ctx, cluster, name, attempt)
	}
}

// Create calls Create until the answer is no longer "not yet".
func Create(t *testing.T, engine *cleanup.Engine, m cleanup.Machine, create cleanup.CreateFunc) (cleanup.Creation, error) {
	t.Helper()
	for deadline := time.Now().Add(longest); time.Now().Before(deadline); {
		creation, err := engine.Create(t.Context(), m, create)
		if err != nil || creation.RetryAfter == 0 || creation.Clearing.Stalled {
			return creation, err
		}
		time.Sleep(creation.RetryAfter)
	}
	t.Fatalf("Create still says not yet after %v", longest)
	return cleanup.Creation{}, nil
}

// SweepTwice sweeps, lets the minimum age pass, and sweeps with a new engine.
func (h Harness) SweepTwice(t *testing.T, owner cleanup.Owner, live []cleanup.Live, options ...cleanup.SweepOption) (result cleanup.SweepResult) {
	t.Helper()
	for range 2 {
		var err error
		result, err = h.Engine(t).Sweep(t.Context(), owner, func(context.Context) ([]cleanup.Live, error) { return live, nil }, options...)
		if err != nil || !result.Done {
			t.Fatalf("Sweep gives %+v, %v", result, err)
		}
		time.Sleep(31 * time.Minute)
	}
	return result
}

// WantLeft checks that the cloud has just these resources, as "kind/name".
func WantLeft(t *testing.T, cloud cloudsim.Cloud, want ...string) {
	t.Helper()
	if got := cloud.Snapshot().Names(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the cloud has %q, want %q", got, want)
	}
}

// EachSwitch runs a test on virtual time with no switch on, with all, and unless
// tests are short with each alone.
func EachSwitch(t *testing.T, switches []string, test func(t *testing.T, on []string)) {
	variant := func(name string, on ...string) {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, on) }) })
	}
	variant("plain")
	variant("all-switches", switches...)
	for _, name := range switches {
		if !testing.Short() {
			variant(name, name)
		}
	}
}
