package gcpsim

import (
	"cmp"
	"path"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// update runs a change to an instance, which a delete can overtake and so defeat.
func (c *cloud) update(x exchange, usual cloudsim.Span, check, apply func(*instance) error) (any, error) {
	i, err := find[*instance](c, x.at)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(i.refuseUpdate(), check(i)); err != nil {
		return nil, err
	}
	return c.perform(x, &i.record, usual, func() error {
		if err := cmp.Or(i.refuseUpdate(), check(i)); err != nil {
			return err
		}
		return apply(i)
	}), nil
}

// setDeletionProtection protects if the parameter is left out, and needs the
// permission to create:
// https://docs.cloud.google.com/compute/docs/instances/preventing-accidental-vm-deletion.
func (c *cloud) setDeletionProtection(r *request) handler {
	on := r.flag("deletionProtection", true)
	r.alsoNeeds("compute.instances.create", true)
	return func(x exchange) (any, error) {
		return c.update(x, cloudsim.Instant(), func(i *instance) error {
			if on && i.blueprint.managed() {
				return memberCannotBeProtected()
			}
			return nil
		}, func(i *instance) error {
			i.protected = on
			return nil
		})
	}
}

func (c *cloud) setDiskAutoDelete(r *request) handler {
	device, on := r.text("deviceName"), r.flag("autoDelete", false)
	r.alsoNeeds("compute.disks.update", true)
	return func(x exchange) (any, error) {
		return c.update(x, c.Latencies.Update, func(i *instance) error {
			switch a := i.diskAt(device); {
			case a == nil:
				return invalidField("deviceName", device, noSuchDevice(device))
			case a.disk == nil && !on:
				return invalidUsage("A Local SSD is always deleted with its instance.")
			}
			return nil
		}, func(i *instance) error {
			i.diskAt(device).autoDelete = on
			return nil
		})
	}
}

func noSuchDevice(device string) string {
	return "No attached disk found with device name '" + device + "'"
}

// attachDisk finds out only inside its operation that the disk is in use.
func (c *cloud) attachDisk(r *request) handler {
	var body attachedDiskJSON
	r.decode(&body)
	if body.Source == "" || body.Boot || r.flag("forceAttach", false) {
		r.unmodelled("a forced attach, or one of a boot disk or of no source")
	}
	r.call.Targets = append(r.call.Targets, path.Base(body.Source))
	r.alsoNeeds("compute.disks.use", true)
	return func(x exchange) (any, error) {
		return c.update(x, c.Latencies.Attach, func(*instance) error {
			_, err := resolve[*disk](c, disks, body.Source)
			return err
		}, func(i *instance) error {
			_, err := c.attach(i, body.spec(x.at))
			return err
		})
	}
}

// detachDisk takes a device name rather than a disk's, and accepts one that it does not know.
func (c *cloud) detachDisk(r *request) handler {
	device := r.text("deviceName")
	return func(x exchange) (any, error) {
		return c.update(x, c.Latencies.Detach, func(i *instance) error {
			if a := i.diskAt(device); a != nil {
				return a.refuseDetach()
			}
			return nil
		}, func(i *instance) error {
			a := i.diskAt(device)
			if a == nil {
				return badRequest("invalid", "INVALID_USAGE", "%s", noSuchDevice(device))
			}
			c.unplugDisk(a)
			return nil
		})
	}
}
