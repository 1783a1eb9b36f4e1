// Package planner holds all of a teardown's policy. It is pure: it does no I/O
// and reads no clock. The engine calls [Decide], does what that asks for, records
// the answers in the [History], and calls it again until nothing is asked.
package planner

import (
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/ownership"
	"github.com/machinegraph/machinegraph/graph"
)

// Input is everything that a decision depends on.
type Input struct {
	Goal      Goal
	Machine   Machine
	Cloud     Cloud
	Policy    Policy
	OwnCreate Create
	// Seen is this pass's last observation. Nil begins a pass.
	Seen    *Observation
	History *History
	Now     time.Time
	// Interrupted is set once the caller's context has ended.
	Interrupted bool
}

// Goal is what a pass is for. The zero Goal is a teardown.
type Goal struct {
	// Clear is set when the aim is a clean start for a create.
	Clear bool
	// Orphan, if set, confines a sweep to what it has found old enough.
	Orphan *AgeCheck
}

// Machine is the request. Package cleanup documents the fields.
type Machine struct {
	Name string
	// OwnerIDs are those of the owner's names, its own first.
	OwnerIDs                                          []string
	ProviderID                                        string
	AllInstances, NothingRetained, SpareUnmarkedDisks bool
	Keep                                              []string
	Reuse                                             []Expected
	LastCreate                                        time.Time
}

// Expected names a resource.
type Expected struct {
	Kind graph.Kind
	Name string
}

// BuiltIn reports whether a kind is one that every cloud has.
func BuiltIn(kind graph.Kind) bool {
	return slices.Contains([]graph.Kind{graph.VM, graph.NIC, graph.Disk, graph.IP}, kind)
}

// Rules returns what the ownership rules need to know of a machine.
func (m Machine) Rules(cloud Cloud) ownership.Machine {
	return ownership.Machine{
		Name: m.Name, OwnerIDs: m.OwnerIDs, Keep: m.Keep, NothingRetained: m.NothingRetained, SpareUnmarkedDisks: m.SpareUnmarkedDisks,
		Narrowed: cloud.Twins && m.ProviderID != "" && !m.AllInstances, Twins: cloud.Twins,
	}
}

// Cloud is how a cloud behaves. The Scope of package cleanup documents the fields.
type Cloud struct {
	Twins, Tombstones, NoForce                                bool
	Batch                                                     int
	BatchDeletes, UnguardedKinds, UnlistedKinds, RewriteKinds []graph.Kind
}

// Batches reports whether a call can take an action together with others.
func (c Cloud) Batches(a Action) bool {
	return a.Verb == Delete && slices.Contains(c.BatchDeletes, a.Resource.Kind)
}

// Calls groups actions, by index, into the calls that they take.
func (c Cloud) Calls(actions []Action) (calls [][]int) {
	open := map[BatchKey]int{}
	for i, a := range actions {
		if n, ok := open[a.BatchKey()]; ok && c.Batches(a) && len(calls[n]) < c.Batch {
			calls[n] = append(calls[n], i)
			continue
		}
		if calls = append(calls, []int{i}); c.Batches(a) {
			open[a.BatchKey()] = len(calls) - 1
		}
	}
	return calls
}

// Policy is what the caller has chosen.
type Policy struct {
	Force                                       string
	LiftProtection, TrustCascade, LeftoversOnly bool
	Settle, StuckAfter                          time.Duration
	// Parallelism is how many calls can leave at once.
	Parallelism int
}

// The force policies.
const (
	ForceWhenStuck = "when-stuck"
	ForceNever     = "never"
	ForceAlways    = "always"
)

// Create is what this process knows of a machine's creates.
type Create struct {
	Running bool
	// Returned is when the last create function returned, and ProviderID is what it made.
	Returned   time.Time
	ProviderID string
	// Failed is set once one has returned an error: a VM may have come of that too.
	Failed bool
}

// Since reports whether a create may have been sent after t.
func (c Create) Since(t time.Time) bool { return c.Running || c.Returned.After(t) }
