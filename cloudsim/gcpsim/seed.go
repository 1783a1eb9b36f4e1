package gcpsim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// AddInstance puts an instance in the cloud, with its disks. Like all seeding it
// takes no time, reads see it at once, and an error leaves nothing behind.
func (s *Sim) AddInstance(spec Instance) (cloudsim.Resource, error) {
	return s.stage.Add("instance "+spec.Name, spec.Age, func(c *cloud) (resource, error) {
		b := blueprintOf(spec)
		if err := checkSeed(b.Instance); err != nil {
			return nil, err
		}
		plan, err := c.planLaunch(b)
		if err != nil {
			return nil, err
		}
		i := c.launch(plan)
		c.bringTo(i, b.Instance)
		return i, nil
	})
}

func blueprintOf(spec Instance) blueprint {
	if spec.Deleting {
		spec.State = cmp.Or(spec.State, Stopping)
	}
	spec.Zone, spec.State = cmp.Or(spec.Zone, DefaultZone), cmp.Or(spec.State, Running)
	// The instance keeps its blueprint, so that must share nothing with the caller.
	spec.Labels, spec.Metadata = maps.Clone(spec.Labels), maps.Collect(maps.All(spec.Metadata))
	spec.NetworkTags, spec.UnmanagedGroups = slices.Clone(spec.NetworkTags), slices.Clone(spec.UnmanagedGroups)
	spec.Disks = slices.Clone(spec.Disks)
	for n := range spec.Disks {
		spec.Disks[n].New.Labels = maps.Clone(spec.Disks[n].New.Labels)
	}
	if len(spec.Disks) == 0 {
		spec.Disks = []DiskAttachment{{New: Disk{Labels: spec.Labels}, AutoDelete: true}}
	}
	for range spec.LocalSSDs {
		spec.Disks = append(spec.Disks, DiskAttachment{localSSD: true})
	}
	if spec.ManagedGroup != "" {
		spec.Metadata[createdByKey] = ref{projectNumber, zoneScope(spec.Zone), "instanceGroupManagers", spec.ManagedGroup}.path()
	}
	b := blueprint{Instance: spec, machineType: defaultMachineType, nics: []nicJSON{{}}}
	b.scheduling.ProvisioningModel = "STANDARD"
	if spec.Spot {
		b.scheduling.ProvisioningModel, b.scheduling.Preemptible = "SPOT", true
	}
	if spec.GracefulShutdown > 0 {
		b.scheduling.GracefulShutdown = &gracefulJSON{Enabled: true, MaxDuration: newDurationJSON(spec.GracefulShutdown)}
	}
	return b
}

func checkSeed(spec Instance) error {
	switch {
	case !slices.Contains([]State{Provisioning, Running, PendingStop, Stopping, Terminated, Suspended, Repairing}, spec.State):
		return fmt.Errorf("the state %q cannot be seeded", spec.State)
	case spec.Deleting && (spec.DeletionProtection || !slices.Contains([]State{PendingStop, Stopping, Terminated}, spec.State)):
		return errors.New("an instance that is being deleted is unprotected, and PENDING_STOP, STOPPING or TERMINATED")
	case spec.State == PendingStop && spec.GracefulShutdown == 0:
		return errors.New("PENDING_STOP needs a GracefulShutdown")
	case spec.HiddenFor > 0 && spec.State != Provisioning:
		return errors.New("only a provisioning instance can be hidden")
	case spec.Abandoned && spec.ManagedGroup == "":
		return errors.New("only a member of a ManagedGroup can be abandoned")
	case slices.ContainsFunc(spec.Disks, func(a DiskAttachment) bool { return a.After < 0 || a.After > spec.Age }):
		return errors.New("an After is negative, or more than the instance's Age")
	}
	return nil
}

func (c *cloud) bringTo(i *instance, spec Instance) {
	remaining := func(usual cloudsim.Span) time.Duration {
		return cmp.Or(spec.Remaining, spec.HiddenFor+c.kernel.Draw(usual, "remaining", i.id))
	}
	begin := func(kind string) *operation { return c.begin(exchange{operationType: kind}, &i.record) }
	if spec.State == Provisioning {
		c.boot(i, begin("insert"), remaining(c.Latencies.CreateVM), nil)
		return
	}
	i.started = i.created
	c.setState(i, Running)
	grace := i.graceLeft(c, spec.State != PendingStop)
	switch spec.State {
	case Terminated:
		c.halt(i)
	case Suspended, Repairing:
		c.setState(i, spec.State)
	}
	switch {
	case spec.Deleting:
		c.startDelete(i, begin("delete"), grace, remaining(c.shutdownSpan(i)), nil, cloudsim.ByCloud)
	case spec.State == PendingStop || spec.State == Stopping:
		c.startStop(i, begin("stop"), grace, remaining(c.shutdownSpan(i)), nil)
	}
}

// AddDisk puts an unattached disk in the cloud.
func (s *Sim) AddDisk(spec Disk) (cloudsim.Resource, error) {
	return s.stage.Add("disk "+spec.Name, spec.Age, func(c *cloud) (resource, error) {
		state := cmp.Or(spec.State, diskReady)
		if !slices.Contains([]string{diskReady, diskFailed, "UNAVAILABLE"}, state) {
			return nil, fmt.Errorf("the state %q cannot be seeded", state)
		}
		if err := c.checkDisk(spec); err != nil {
			return nil, err
		}
		return c.newDisk(spec, state), nil
	})
}

// AddAddress puts a static address in the cloud.
func (s *Sim) AddAddress(spec Address) (cloudsim.Resource, error) {
	return s.stage.Add("address "+spec.Name, spec.Age, func(c *cloud) (_ resource, err error) {
		var holder *instance
		if spec.Holder != "" {
			if holder, err = resolve[*instance](c, instances, spec.Holder); err != nil {
				return nil, err
			}
			region := holder.scope.region().name()
			if spec.Region = cmp.Or(spec.Region, region); spec.Region != region || spec.Router != "" {
				return nil, errors.New("an address has one user, in its own region")
			}
		}
		spec.Region = cmp.Or(spec.Region, DefaultRegion)
		a, err := c.newAddress(spec, addressReserved)
		switch {
		case err != nil:
			return nil, err
		case holder != nil:
			c.give(a, holder)
		case spec.Router != "":
			a.service = ref{c.Project, a.scope, "routers", spec.Router}.path()
			c.refresh(a)
		}
		return a, nil
	})
}
