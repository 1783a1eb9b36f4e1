package awssim

import (
	"cmp"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

func (c *cloud) stopInstances(r *request) handler {
	ids, h := r.targets("InstanceId"), r.haste()
	if r.flag("Hibernate") {
		r.unmodelled("hibernation")
	}
	return func(x kernel.Exchange) (any, error) {
		instances, err := findAll[*instance](c, x.Call, cloudsim.VM, ids)
		for _, i := range instances {
			err = cmp.Or(err, i.refuseManaged(), i.refuseStop())
		}
		if err != nil {
			return nil, err
		}
		return c.changeStates(instances, func(i *instance) {
			takes := c.shutdownTime(x, i, h)
			if i.state == Running || i.state == Stopping && h != (haste{}) && c.endsSooner(i, takes) {
				i.reason = c.userInitiated()
				c.stop(i, takes, x.FailOperation != nil)
			}
		}), nil
	}
}

func (i *instance) refuseStop() error {
	switch {
	case i.state == Pending || i.ending():
		return refusal(codeInstanceState, "This instance '%s' is not in a state from which it can be stopped.", i.id)
	case i.stopProtected:
		return refusal(codeNotPermitted, "The instance '%s' may not be stopped. Modify its '%s' instance attribute and try again.", i.id, stopProtection)
	case i.spot != nil && i.spot.kind == OneTime:
		return refusal(codeUnsupported, "You can't stop the Spot Instance '%s' because it is associated with a one-time Spot Instance request.", i.id)
	}
	return nil
}

func (c *cloud) stop(i *instance, takes time.Duration, fails bool) {
	i.shutdownEnds = c.kernel.Now().Add(c.kernel.Scale(takes))
	c.setState(i, Stopping)
	c.then(&i.record, takes, func() {
		if fails {
			c.run(i)
		} else {
			c.halt(i)
		}
	})
}

// halt makes an instance stopped. It keeps all that is attached to it.
func (c *cloud) halt(i *instance) {
	c.setState(i, Stopped)
	if i.spot != nil && i.spot.state == spotActive {
		c.setSpotState(i.spot, spotDisabled, "instance-stopped-by-user")
	}
}

func (c *cloud) startInstances(r *request) handler {
	ids := r.targets("InstanceId")
	return func(x kernel.Exchange) (any, error) {
		instances, err := findAll[*instance](c, x.Call, cloudsim.VM, ids)
		for _, i := range instances {
			err = cmp.Or(err, i.refuseManaged(), i.refuseStart())
		}
		if err != nil {
			return nil, err
		}
		return c.changeStates(instances, func(i *instance) {
			if i.state == Stopped {
				c.start(i, x.Takes(c.Latencies.CreateVM), x.FailOperation)
			}
		}), nil
	}
}

func (i *instance) refuseStart() error {
	switch {
	case i.state == Stopping || i.ending():
		return refusal(codeInstanceState, "The instance '%s' is not in a state from which it can be started.", i.id)
	case i.state == Stopped && i.spot != nil && i.spot.state != spotDisabled:
		return refusal(codeSpotState, "The Spot Instance request of '%s' is not in a state that supports a start.", i.id)
	}
	return nil
}

func (c *cloud) start(i *instance, takes time.Duration, failure *cloudsim.Failure) {
	i.launched = c.kernel.Now()
	if i.spot != nil {
		c.setSpotState(i.spot, spotActive, "fulfilled")
	}
	c.setState(i, Pending)
	c.then(&i.record, takes, func() {
		if failure == nil {
			c.run(i)
			return
		}
		i.reason = failedLaunch(*failure)
		c.halt(i)
	})
}
