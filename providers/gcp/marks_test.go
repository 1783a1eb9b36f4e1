package gcp_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestMarkOutlastsPassingFaultsWhenPassesComeLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := harness(cleanup.CAPI) // Its disks have no labels.
		made, err := h.Make(t.Context(), providertest.Spec{Name: "m1", Cluster: "c"})
		if err != nil {
			t.Fatal(err)
		}
		h.Cloud.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Update), cloudsim.FirstAttempts(3)), FailOperation: cloudsim.Internal()})
		engine := h.Engine(t)
		for range 20 {
			if _, ok := h.Cloud.Snapshot().Find(cloudsim.VM, "m1"); !ok {
				engine = h.Engine(t)
			}
			if _, err := engine.Step(t.Context(), made.Machine); err != nil {
				t.Fatal(err)
			}
			time.Sleep(3 * time.Minute)
		}
		scenariotest.WantLeft(t, h.Cloud)
	})
}

func TestSweepThatDiesLosesNoAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := harness(cleanup.MCM)
		made, err := h.Make(t.Context(), providertest.Spec{Name: "m1", Cluster: "c", Cascade: true, Address: true})
		if err != nil {
			t.Fatal(err)
		}
		ctx, crash := context.WithCancel(t.Context())
		defer crash()
		h.Cloud.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM), After: crash})
		noneLive := func(context.Context) ([]cleanup.Live, error) { return nil, nil }
		if _, err := h.Engine(t).Sweep(ctx, made.Machine.Owner, noneLive, cleanup.SweepAllowNoneLive()); ctx.Err() == nil {
			t.Fatalf("the sweep deleted no instance: %v", err)
		}
		time.Sleep(time.Hour)
		h.SweepTwice(t, made.Machine.Owner, nil, cleanup.SweepAllowNoneLive())
		scenariotest.WantLeft(t, h.Cloud)
	})
}
