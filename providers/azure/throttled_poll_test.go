package azure_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestThrottledPollHonoursRetryAfter(t *testing.T) {
	const pause = 2 * time.Minute
	synctest.Test(t, func(t *testing.T) {
		h := harness(cleanup.MCM)
		made := must(h.Make(t.Context(), providertest.Spec{Name: "m1", Cluster: "c", Cascade: true}))
		h.Cloud.Inject(
			cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM), Takes: 8 * time.Minute},
			cloudsim.Fault{When: cloudsim.On(cloudsim.Poll), Refuse: cloudsim.Throttled(pause)},
		)
		if result := must(h.Engine(t).Run(t.Context(), made.Machine)); !result.Done {
			t.Fatalf("it ends %v", result)
		}
		polls := slices.DeleteFunc(h.Cloud.Calls(), cloudsim.Not(cloudsim.On(cloudsim.Poll)))
		if len(polls) == 0 {
			t.Fatal("no operation was polled")
		}
		last := map[string]time.Time{}
		for _, poll := range polls {
			if gap := poll.Time.Sub(last[poll.Targets[0]]); gap < pause {
				t.Errorf("%s was polled again after %v, want at least %v", poll.Targets[0], gap, pause)
			}
			last[poll.Targets[0]] = poll.Time
		}
	})
}
