package providertest

import (
	"context"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Harness is the suite's way into one cloud, past the provider. It never gains
// a method: further abilities are optional interfaces, such as [Failer] and
// [Recorder], and the tests that need a missing one are skipped.
type Harness interface {
	// Provider returns a new provider, as a restarted process would make it.
	Provider(context.Context) (cleanup.Provider, error)
	// Make puts a machine in the cloud, and returns once reads show all of it.
	// An error that wraps [errors.ErrUnsupported] skips the test.
	Make(context.Context, Spec) (Made, error)
	// Truth returns what exists of all that was made, however stale the
	// provider's reads are. A resource that is being deleted exists.
	Truth(context.Context) ([]Resource, error)
}

// Spec describes a machine in words that fit every cloud. With only a name and a
// cluster, it is a VM with a disk and, if the cloud has them, a NIC.
type Spec struct {
	// Name and Cluster hold lower-case letters, digits and hyphens.
	Name, Cluster string
	// NoVM makes only the parts, unattached, as a failed create leaves them.
	NoVM bool
	// Cascade sets the machine's own parts to go with their holders, where the cloud can.
	Cascade bool
	// Address gives it a public address of its own.
	Address bool
	// Attached are disks that are not its own. They were made apart from the VM.
	Attached []ForeignDisk
}

// ForeignDisk is somebody else's disk, attached to a machine's VM.
type ForeignDisk struct {
	Name string
	// PersistentVolume gives it the marks of the cloud's CSI driver, and the
	// cluster's tags. Otherwise it has no tags.
	PersistentVolume bool
	// Cascade sets it to go with the VM.
	Cascade bool
}

// Made is a machine that a harness has made.
type Made struct {
	// Machine is what a driver that knows the spec would pass to the engine, with no provider ID.
	Machine cleanup.Machine
	// ProviderID is the VM's, if there is one.
	ProviderID string
	// Own holds the UIDs of what a teardown must delete, and Foreign those of [Spec.Attached].
	Own, Foreign []string
}

// Resource is the truth about one resource.
type Resource struct {
	Kind graph.Kind
	// UID is never reused, and is what the provider reports as [graph.Resource.UID].
	UID  string
	Name string
	Tags map[string]string
}

// Failer is a [Harness] that can make the cloud's calls go wrong.
type Failer interface {
	// Fail applies a fault to the provider's calls until repair is called. An
	// error that wraps [errors.ErrUnsupported] skips the test; it is the answer
	// to an effect that the harness does not know.
	Fail(Fault) (repair func(), err error)
}

// Fault makes some calls go wrong.
type Fault struct {
	Effect Effect
	// Writes selects the calls that can change the cloud. Otherwise it is the reads.
	Writes bool
	// Kind, if set, narrows it to the calls about that kind.
	Kind graph.Kind
	// Takes is for [Slow] and [LandLate].
	Takes time.Duration
}

// Effect is a way for a call to go wrong. Later releases may add effects.
type Effect string

// The effects.
const (
	Deny      Effect = "deny"       // refuse it for want of a permission
	Throttle  Effect = "throttle"   // refuse it for a rate limit
	Break     Effect = "break"      // refuse it with a failure on the cloud's side
	LoseReply Effect = "lose-reply" // act on it, and then break the connection
	Slow      Effect = "slow"       // accept it, and let its work take [Fault.Takes]
)

// Recorder is a [Harness] that sees the provider's calls to the cloud.
type Recorder interface {
	// Calls returns all of them so far, oldest first.
	Calls() []Call
}

// Call is one request to the cloud.
type Call struct {
	// Name is for messages.
	Name string
	// Kind is what it is about. A call about several kinds has none of theirs.
	Kind graph.Kind
	// Writes is set if it can change the cloud.
	Writes bool
}
