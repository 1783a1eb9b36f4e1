package providertest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Creator is a [Harness] that can create a machine as a driver does. The tests
// of Create, List and Sweep need it.
type Creator interface {
	// Machine returns what the driver would pass to the engine.
	Machine(cluster, name string) cleanup.Machine
	// Create makes at least one part by a call of its own, then the VM, and waits
	// until that runs. It uses the attempt's tags and token, if it has any.
	Create(ctx context.Context, cluster, name string, attempt cleanup.Attempt) (providerID string, err error)
}

// These effects apply to the call that creates a VM, whatever else the [Fault] says.
const (
	RefuseCreate Effect = "refuse-create" // refuse it for want of capacity
	FailCreate   Effect = "fail-create"   // accept it, and let it fail afterwards
	LandLate     Effect = "land-late"     // break the connection, and act on it after [Fault.Takes]
)

// birth is a machine that a test creates.
type birth struct {
	*trial
	cluster, name string
	machine       cleanup.Machine
	creator       Creator
	// attempts are those that the create function got.
	attempts []cleanup.Attempt
}

func (t *trial) birth(cluster, name string) *birth {
	t.Helper()
	creator, ok := t.harness.(Creator)
	if !ok {
		t.Skip("the harness is no Creator")
	}
	return &birth{trial: t, cluster: cluster, name: name, machine: creator.Machine(cluster, name), creator: creator}
}

func (b *birth) create(ctx context.Context, attempt cleanup.Attempt) (string, error) {
	// The harness knows nothing of the kinds that the suite adds.
	attempt.Reusable = slices.DeleteFunc(attempt.Reusable, func(r graph.Resource) bool { return r.Kind == firstKind || r.Kind == lastKind })
	b.attempts = append(b.attempts, attempt)
	return b.creator.Create(ctx, b.cluster, b.name, attempt)
}

// try calls Create until the answer is no longer "not yet".
func (b *birth) try(engine func() *cleanup.Engine) (cleanup.Creation, error) {
	b.Helper()
	for deadline := time.Now().Add(b.Patience); ; {
		creation, err := engine().Create(b.Context(), b.machine, b.create)
		if err != nil || creation.RetryAfter == 0 {
			return creation, err
		}
		if _, explained := creation.Clearing.Cause(); !explained || creation.Called || time.Now().After(deadline) {
			b.Fatalf("not explained: Create says not yet: %+v", creation)
		}
		time.Sleep(creation.RetryAfter)
	}
}

// succeed creates the machine, and returns its provider ID and the UIDs of what is new.
func (b *birth) succeed() (providerID string, uids []string) {
	b.Helper()
	uids = b.newSince(func() {
		creation, err := b.try(b.restarted)
		if providerID = creation.ProviderID; err != nil || providerID == "" {
			b.Fatalf("Create gives %+v, %v", creation, err)
		}
	})
	return providerID, uids
}

// abort makes a create fail, and returns the UIDs of what it left.
func (b *birth) abort(effect Effect) []string {
	b.Helper()
	defer b.fail(Fault{Effect: effect})()
	return b.newSince(func() {
		if creation, err := b.try(b.restarted); err == nil || !creation.Called {
			b.Fatalf("a create that was to fail gives %+v, %v", creation, err)
		}
	})
}

func (t *trial) restarted() *cleanup.Engine { return t.engine() }

// newSince returns what exists, once reads have caught up, that did not before f.
func (t *trial) newSince(f func()) (uids []string) {
	t.Helper()
	before := t.truth()
	f()
	time.Sleep(t.Lag)
	for uid, r := range t.truth() {
		if _, old := before[uid]; !old {
			r.Tags = maps.Clone(r.Tags)
			t.made[uid], uids = r, append(uids, uid)
		}
	}
	return uids
}

func (t *trial) wantEmpty(when string) {
	t.Helper()
	for _, r := range t.truth() {
		t.Errorf("not complete: %s %s exists %s", r.Kind, r.Name, when)
	}
}

func (t *trial) wantVMs(n int) {
	t.Helper()
	vms := slices.DeleteFunc(slices.Collect(maps.Values(t.truth())), func(r Resource) bool { return r.Kind != graph.VM })
	if len(vms) != n {
		t.Errorf("the cloud has %d VMs, want %d", len(vms), n)
	}
}

// finish runs a machine's teardown to its end.
func (t *trial) finish(engine *cleanup.Engine, m cleanup.Machine) {
	t.Helper()
	t.wantDone(t.run(engine, Made{Machine: m}))
}
