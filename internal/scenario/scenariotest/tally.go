package scenariotest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// feature is something that only some worlds have.
type feature string

const (
	busyNeighbour     feature = "a busy neighbour"
	failingPages      feature = "failing pages"
	skewedCloud       feature = "a skewed cloud clock"
	slowCall          feature = "a slow call"
	slowChange        feature = "a change during a slow call"
	crash             feature = "a crash"
	eviction          feature = "an eviction"
	failedVM          feature = "a failed VM"
	interruptedCreate feature = "an interrupted create"
	lateKeep          feature = "a keep tag added in mid-teardown"
	tightBudget       feature = "a tight rate budget"
	markRefused       feature = "a part lost to a refused mark (a stated limit)"
	portChanged       feature = "a disk reported as kept since its port changed (a stated limit)"
	nameReused        feature = "a name reused"
	promptPasses      feature = "prompt passes"
	sharedDisk        feature = "a shared disk"
	smallPages        feature = "small pages"
	staleReads        feature = "drawn staleness"
	stall             feature = "a rightful stall"
	surrounded        feature = "parts that plugins and backups made"
	sweep             feature = "a sweep beside creates"
	twins             feature = "a twin"
	twoEngines        feature = "two engines"
	youngMachine      feature = "a young machine that is not live"
)

// tally sums up a soak. It is safe for concurrent use.
type tally struct {
	mu                              sync.Mutex
	worlds, machines, faults, calls int
	fewestMachines, fewestFaults    int
	features                        map[feature]int
	failing                         []uint64
}

func (t *tally) add(seed uint64, r report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.worlds == 0 {
		t.features, t.fewestMachines, t.fewestFaults = map[feature]int{}, r.made, r.fired
	}
	t.worlds, t.machines, t.faults, t.calls = t.worlds+1, t.machines+r.made, t.faults+r.fired, t.calls+len(r.calls)
	t.fewestMachines, t.fewestFaults = min(t.fewestMachines, r.made), min(t.fewestFaults, r.fired)
	for f, had := range r.features {
		if had {
			t.features[f]++
		}
	}
	if len(r.violations) > 0 {
		t.failing = append(t.failing, seed)
	}
}

func (t *tally) String() string {
	var had []string
	for _, f := range slices.Sorted(maps.Keys(t.features)) {
		had = append(had, fmt.Sprint(f, " ", t.features[f]))
	}
	return fmt.Sprintf("%d worlds, %d failing; %d machines (at least %d a world), %d faults fired (at least %d), %d calls; worlds with %s",
		t.worlds, len(t.failing), t.machines, t.fewestMachines, t.faults, t.fewestFaults, t.calls, strings.Join(had, ", "))
}
