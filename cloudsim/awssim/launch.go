package awssim

import (
	"cmp"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// launch makes a pending instance, with its interfaces, from a blueprint that
// has passed its checks.
func (c *cloud) launch(b blueprint, reservation string) *instance {
	created := c.kernel.Now().Add(-b.Age)
	key := ""
	if b.request != nil {
		key = b.request.id
	}
	i := &instance{
		record: c.newRecord(instancePrefix, key, b.Tags, created), blueprint: b, state: Pending, launched: created,
		terminationProtected: b.TerminationProtection, stopProtected: b.StopProtection,
		reason: &stateReasonXML{Code: string(Pending), Message: string(Pending)},
	}
	i.managed = b.Managed
	i.reservation = cmp.Or(reservation, c.freshID("r", i.id))
	if b.HiddenFor > 0 {
		i.visibility = c.newVisibility(b.HiddenFor, i.id)
	}
	if b.Spot != "" {
		c.fulfil(i)
	}
	for _, a := range b.NetworkInterfaces {
		c.plugInterface(i, a, created.Add(a.After), attaching)
	}
	for _, a := range b.Volumes {
		if a.ID != "" {
			c.plugVolume(i, a, created.Add(a.After), attaching)
		}
	}
	if h := c.hostOf(b); h != nil {
		h.placed = append(h.placed, i)
	}
	c.add(i)
	return i
}

// makeVolumes gives an instance the volumes of its launch, which are stamped a
// moment after it.
func (c *cloud) makeVolumes(i *instance) {
	for n, a := range i.blueprint.Volumes {
		if a.ID != "" {
			continue
		}
		if n == 0 {
			a.New.Snapshot = cmp.Or(a.New.Snapshot, imageSnapshot)
		}
		moment := c.kernel.Draw(cloudsim.Span{Min: 300 * time.Millisecond, Max: 2 * time.Second}, "volume stamp", i.id, a.Device)
		since := i.created.Add(min(cmp.Or(a.After, moment), c.kernel.Now().Sub(i.created)))
		c.plugVolume(i, a, since, attaching)
	}
}

// boot takes a new instance through pending. It lists no volume at first
// (gardener/machine-controller-manager#445), and they come even if it is already
// shutting down by then.
func (c *cloud) boot(i *instance, takes time.Duration, failure *cloudsim.Failure) {
	c.kernel.After(min(takes, c.kernel.Draw(c.Latencies.BlockDevices, "block devices", i.id)), func() {
		if i.state != Terminated {
			c.makeVolumes(i)
		}
	})
	c.then(&i.record, takes, func() {
		if failure == nil {
			c.run(i)
			return
		}
		// A launch can fail after its 200: aws/karpenter-provider-aws#1407.
		i.reason = failedLaunch(*failure)
		c.shutDown(i, cloudsim.ByCloud, c.kernel.Draw(c.Latencies.PowerOff, "failed launch", i.id))
	})
}

func failedLaunch(failure cloudsim.Failure) *stateReasonXML {
	failure = kernel.Worded(failure, func(cause cloudsim.Cause) cloudsim.Failure {
		switch cause {
		case cloudsim.CauseCapacity:
			return cloudsim.Failure{Code: "Server.InsufficientInstanceCapacity", Message: "Insufficient capacity."}
		case cloudsim.CauseDenied:
			return cloudsim.Failure{Code: "Client.InternalError", Message: "Client error on launch"}
		default:
			return cloudsim.Failure{Code: "Server.InternalError", Message: "Internal error on launch"}
		}
	})
	return stateReason(failure.Code, failure.Message)
}

// run ends pending.
func (c *cloud) run(i *instance) {
	for _, a := range i.volumes {
		if a.status == attaching {
			a.status = attached
			a.volume.publish(c)
		}
	}
	for _, n := range i.interfaces {
		if n.attachment.status == attaching {
			n.attachment.status = attached
			n.publish(c)
		}
	}
	i.reason = nil
	c.setState(i, Running)
}

// replace launches a successor in the background.
func (c *cloud) replace(b blueprint) {
	i := c.launch(b, "")
	c.boot(i, c.kernel.Draw(c.Latencies.CreateVM, "launch", i.id), nil)
}
