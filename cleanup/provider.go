package cleanup

import (
	"context"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
	"github.com/machinegraph/machinegraph/graph"
)

// Provider connects the engine to one cloud account. It reports facts and sends
// calls; every decision is the engine's. It must be safe for concurrent use,
// must not retry or wait, and wraps its cloud's errors in [Error].
//
// Further abilities are optional interfaces: [Lister], [Surveyor], [TokenChecker] and
// [RefusalChecker]. A provider that wraps another keeps them by having a method Unwrap() Provider.
type Provider interface {
	// Scope describes the account. It does no I/O.
	Scope() Scope
	// Resolve refuses a machine that this provider cannot address, and returns
	// it with the one spelling of its name and its owner. It does no I/O.
	Resolve(Machine) (Machine, error)
	// Observe reads the cloud, and returns one observation for each query.
	Observe(context.Context, []Query) []Observation
	// Apply sends the actions, and returns one outcome for each. All the actions
	// of one call have the same verb, kind and Force.
	Apply(context.Context, []Action) []Outcome
}

// Scope describes a provider's account and how its cloud behaves.
type Scope struct {
	// Key identifies the account and place. Providers with equal keys share the
	// engine's memory. It is required, and must hold no secret.
	Key string
	// Settle is how long a create may take to show in reads. Zero means 5 minutes.
	Settle time.Duration
	// StuckAfter is how long a delete may take before it counts as stuck. Zero means 10 minutes.
	StuckAfter time.Duration
	// Batch is the most queries to give the provider at once. Zero means 1.
	Batch int
	// BatchDeletes lists the kinds whose deletes it takes in batches of that
	// size. Every other action comes alone.
	BatchDeletes []graph.Kind
	// ReadBudgets are those that Observe gives to [Charge]. While one is spent,
	// teardowns get a RetryAfter in place of a pass.
	ReadBudgets []Budget
	// SearchBudgets are like them, but hold back no pass that only looks at what it waits for.
	SearchBudgets []Budget
	// Twins is set if names are not unique, so that a machine may have several VMs.
	Twins bool
	// UnguardedKinds are those that can read as free, and be deleted, while a VM
	// that reads do not show yet is taking them.
	UnguardedKinds []graph.Kind
	// UnlistedKinds are those that no listing shows. A sweep takes their age to be their machine's.
	UnlistedKinds []graph.Kind
	// RewriteKinds are those that, once they read Failed, may refuse every delete until they are written again.
	RewriteKinds []graph.Kind
	// Tombstones is set if a deleted VM stays listed for a while, so that a
	// young VM that is simply missing is a stale read.
	Tombstones bool
	// NoForce is set if the cloud has no forced delete. [Action.Force] is then never set.
	NoForce bool
}

// Query asks for the resources of one machine.
type Query struct {
	// Machine has passed [Provider.Resolve].
	Machine Machine
	// Skip lists the kinds that are switched off. No call may be made about
	// them; those that a holder names go into the graph as [graph.Skipped].
	Skip []graph.Kind
	// Known lists resources that an earlier pass found to be owned. Each is to
	// be read even if nothing leads to it any more.
	Known []graph.Ref
	// Operations are those that earlier actions started and that have not been
	// seen to end.
	Operations []Operation
	// Marks are the values of [TagOwner] in the owner's machine marks.
	Marks []string

	// The rest only saves calls, and a provider may ignore it.

	// OnlyVM asks only whether the machine has a VM, and in what state. Every other
	// kind counts as skipped, and the VM's operations need not be read.
	OnlyVM bool
	// Listed is, in a sweep, what its listing showed of the machine. A provider
	// that reads these may leave out the searches that its listing covers.
	Listed []graph.Ref
	// Earlier is the memo of the last observation, or nil. The provider may answer
	// from it where [Query.MayRecall] says so, and for searches unless SearchAgain
	// is set. It reads whatever the memo lacks. A resource that is read again must
	// still have the facts that took further calls, such as CreateFailed.
	Earlier     Memo
	Reread      []graph.Ref
	SearchAgain bool
}

// Memo is a provider's own record of the reads behind an [Observation]. The
// engine only hands it back, to any provider with the same [Scope.Key].
type Memo interface {
	// Memo does nothing: it marks the type. A memo never changes once it is given out.
	Memo()
}

// MayRecall reports whether an earlier read of a resource may stand.
func (q Query) MayRecall(ref graph.Ref) bool {
	return planner.Query{Recall: q.Earlier != nil, Known: q.Known, Reread: q.Reread, SearchAgain: q.SearchAgain}.MayRecall(ref)
}

// Skips reports whether a kind is switched off, or not asked for.
func (q Query) Skips(kind graph.Kind) bool {
	return slices.Contains(q.Skip, kind) || q.OnlyVM && kind != graph.VM
}

// Operation is work in the cloud that an action started.
type Operation struct {
	Verb     Verb
	Resource graph.Ref
	// ID is the [Outcome.Operation] that the provider gave.
	ID string
	// Age is how long ago it began.
	Age time.Duration
}

// Observation is what a provider saw of one machine.
type Observation struct {
	// Graph holds every resource that may be the machine's: those with an
	// expected name or the machine mark, and all that these hold. A VM that the
	// provider ID names is in it even when it is gone.
	Graph graph.Graph
	// Gaps are the reads that failed. With a gap the machine is not done, unless it is about what the caller keeps.
	Gaps []Gap
	// CreateInFlight names an unfinished create that the cloud shows, if any.
	CreateInFlight string
	// Progress reports on the query's operations, by ID. A provider leaves
	// out those that it need not or could not read.
	Progress map[string]Progress
	// Notes say what the provider could not check, although it may go on.
	Notes []string
	// Memo, if set, lets the engine ask for less next time.
	Memo Memo
	// PartialMemo says that the memo holds only answers, and that the provider
	// makes again each read and search that failed. Otherwise one with gaps is never recalled.
	// Such a provider may find a VM with no ID in [Query.Reread], and then looks up the machine's name again.
	PartialMemo bool
	// SearchLag is set while a VM shows that something may make resources for it
	// until its end. It is how long searches take to show a new one.
	SearchLag time.Duration
	// CloudTime, if set, is the cloud's own time at some moment of this call, such as a reply's
	// Date. If the engine's clock is over a minute off, it shifts the cloud's timestamps to match.
	CloudTime time.Time
	// Err is set if nothing at all could be observed.
	Err error
}

// Gap is a read that failed.
type Gap struct {
	// Kind is what may have been missed. It is empty for a search over several
	// kinds that cannot have missed the VM.
	Kind graph.Kind
	// Name is the resource or the search, for the explanation.
	Name string
	// Holder, if set, may hold something that was missed, and so cannot go yet.
	Holder graph.Ref
	Err    error
}

// Progress is the state of an operation.
type Progress struct {
	Running bool
	// Err is why it failed. With no field set, it succeeded.
	Err error
	// RetryAfter is set instead if the cloud would not tell before that long.
	RetryAfter time.Duration
}

// Verb is something that the engine asks of a provider.
type Verb string

// The verbs. A provider answers one that it does not know with class [Invalid].
const (
	// Delete deletes the resource.
	Delete Verb = planner.Delete
	// Mark adds [Action.Tags] to the resource, and leaves its other tags alone.
	Mark Verb = planner.Mark
	// ClearCascade makes the resource stop deleting [Action.Held] with itself.
	ClearCascade Verb = planner.ClearCascade
	// Unprotect lifts the resource's deletion protection.
	Unprotect Verb = planner.Unprotect
	// Rewrite writes the resource back as it is, if it has not changed. See [Scope.RewriteKinds].
	Rewrite Verb = planner.Rewrite
)

// Action is one change to one resource.
type Action struct {
	Verb Verb
	// Resource is as it was observed in this pass.
	Resource graph.Resource
	// Force asks for a VM's delete to skip the orderly shutdown.
	Force bool
	Tags  map[string]string
	// Held is, for ClearCascade, what is to be saved, and for Delete, all that may go with the resource.
	Held []graph.Resource
	// Recheck is set on a Delete whose observation is no longer fresh. The
	// provider reads a holder again, and refuses as [Busy] if it is another
	// resource by now, has other tags, or would take along anything that is not in Held.
	Recheck bool
	// Memo is that of the observation behind the action, or nil.
	Memo Memo
	// JustRead is set on a Delete whose resource that observation has read in the last
	// second. It does for the second look at what the cloud would delete in use.
	JustRead bool
	// RequestID is a UUID for clouds that take an idempotency key. It repeats
	// only when the answer to the last attempt was lost.
	RequestID string

	freshness planner.Freshness
}

// Outcome is the cloud's first answer to an action.
type Outcome struct {
	// Err is nil if the cloud accepted it. [Unavailable] means that the answer was
	// lost, and repeats the request ID; an operation that has failed already is
	// better given as Operation, and reported by the next observation.
	Err error
	// Operation, if the work goes on in the cloud, is an ID by which the
	// provider can ask about it later.
	Operation string
	// LookAfter, if set, replaces the pause before the first look at whether the work has ended.
	LookAfter time.Duration
}
