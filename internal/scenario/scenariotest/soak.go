package scenariotest

import (
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
)

// Worlds generates hostile worlds on one cloud.
type Worlds struct {
	Switches []string
	// New returns an empty cloud. Evict takes a VM away, given its ID.
	New func(config cloudsim.Config, switches []string, convention cleanup.Convention) (h Harness, evict func(id string) error, err error)
}

// leastFaults is how many faults must fire for a world to count as hostile.
const leastFaults = 5

// Soak plays $WORLDS worlds, from the seed $SEED on.
func (w Worlds) Soak(t *testing.T) {
	worlds := 50
	if testing.Short() {
		worlds = 10
	}
	worlds, first := fromEnv(t, "WORLDS", worlds), fromEnv(t, "SEED", 1)
	var hostile atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d worlds, %d of them with at least %d faults that fired", worlds, hostile.Load(), leastFaults)
	})
	const lanes = 2
	for lane := range lanes {
		t.Run(fmt.Sprint("lane-", lane), func(t *testing.T) {
			t.Parallel()
			for seed := first + lane; seed < first+worlds; seed += lanes {
				synctest.Test(t, func(t *testing.T) {
					if playWorld(t, w, uint64(seed)) >= leastFaults {
						hostile.Add(1)
					}
				})
			}
		})
	}
}

func fromEnv(t *testing.T, name string, fallback int) int {
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		t.Fatalf("$%s is %q, which is not a count", name, text)
	}
	return n
}
