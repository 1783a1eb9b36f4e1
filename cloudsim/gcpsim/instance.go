package gcpsim

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// State is the status of an instance. None of them means that it has gone.
type State string

// The states that the simulator moves through. A seeded instance can also rest in
// SUSPENDED or REPAIRING.
const (
	Provisioning State = "PROVISIONING"
	Staging      State = "STAGING"
	Running      State = "RUNNING"
	// PendingStop is a graceful shutdown.
	PendingStop State = "PENDING_STOP"
	// Stopping is a stop, a delete, or the end of a failed insert: dstackai/dstack#1386.
	Stopping State = "STOPPING"
	// Terminated is only stopped. The instance keeps its name, disks and
	// addresses: JetBrains/teamcity-google-agent#14.
	Terminated State = "TERMINATED"
	Suspended  State = "SUSPENDED"
	Repairing  State = "REPAIRING"
)

type instance struct {
	record
	blueprint        blueprint
	protected        bool
	started, stopped time.Time

	disks []*attachment
	nics  []*nic

	// work has the unfinished operations that will end with the insert, the stop or
	// the delete under way.
	work []work
	// shutdownAsked is when the stop or the delete under way began.
	shutdownAsked time.Time
	forced        bool
}

// work is an operation that waits for a change of an instance's state.
type work struct {
	*operation
	// outcome is how it ends if that change succeeds.
	outcome error
}

func (i *instance) state() State { return State(i.status) }

func (i *instance) holders() []cloudsim.Holder { return nil }

func (i *instance) attributes() map[string]string {
	return map[string]string{"deletionProtection": strconv.FormatBool(i.protected)}
}

func (c *cloud) setState(i *instance, state State) { c.setStatus(i, string(state)) }

// settle ends the operations that wait on an instance, with err if the change failed.
func (c *cloud) settle(i *instance, err error) {
	for _, w := range i.work {
		c.finish(w.operation, cmp.Or(err, w.outcome))
	}
	i.work = nil
}

func (i *instance) warn(code, message string) {
	if len(i.work) > 0 {
		i.work[0].warnings = append(i.work[0].warnings, noteJSON{code, message})
	}
}

// refuseUpdate holds during a graceful shutdown too:
// https://docs.cloud.google.com/compute/docs/instances/graceful-shutdown-overview.
func (i *instance) refuseUpdate() error {
	if !i.gone && i.state() == PendingStop {
		return notReady(i.ref)
	}
	return i.refuseBusy()
}

func (i *instance) diskAt(device string) *attachment {
	if at := slices.IndexFunc(i.disks, func(a *attachment) bool { return a.device == device }); at >= 0 {
		return i.disks[at]
	}
	return nil
}
