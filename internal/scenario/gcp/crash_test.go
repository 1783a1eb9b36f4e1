package gcp_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
)

// TestCrashAfterEveryCall ends the process after each call in turn, and has a
// new one finish: cdapio/coopr#495.
func TestCrashAfterEveryCall(t *testing.T) {
	stride := int64(1)
	if testing.Short() {
		stride = 7
	}
	for _, s := range gcp.All() {
		if s.Name != "pages-of-one" && s.Name != "foreign-disks-set-to-auto-delete" {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			for n, crashed := int64(1), true; crashed && !t.Failed(); n += stride {
				synctest.Test(t, func(t *testing.T) { crashed = crashAfter(t, s, n) })
			}
		})
	}
}

func crashAfter(t *testing.T, s scenario.Scenario, n int64) (crashed bool) {
	stage, err := s.Build(scenario.Setup{})
	if err != nil {
		t.Fatal(err)
	}
	engine, err := cleanup.New(stage.Provider, stage.Options...)
	if err != nil {
		t.Fatal(err)
	}
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	var calls atomic.Int64
	remove := stage.Cloud.Inject(cloudsim.Fault{After: func() {
		if calls.Add(1) == n {
			crash()
		}
	}})
	_, _ = engine.Run(ctx, stage.Machine) // It ends with the crash.
	remove()

	passes := scenariotest.Drive(t, stage, false)
	got, want := stage.Cloud.Snapshot().Names(), slices.Sorted(slices.Values(stage.End.Left))
	if last := passes[len(passes)-1]; !last.Done || !slices.Equal(got, want) {
		t.Errorf("after a crash at call %d it ends %v with %q, want %q", n, last, got, want)
	}
	return ctx.Err() != nil
}
