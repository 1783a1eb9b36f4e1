package gcpsim

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const (
	defaultMachineType = "n2-standard-2"
	// maxGrace is that of https://docs.cloud.google.com/compute/docs/instances/graceful-shutdown-overview.
	maxGrace = 6 * time.Hour
)

// blueprint is what an instance is made from, by a call, by the test, or again by its group.
type blueprint struct {
	Instance
	machineType string
	scheduling  schedulingJSON
	nics        []nicJSON
}

// launchPlan is a blueprint that has passed every check, so that a refused
// insert leaves nothing behind.
type launchPlan struct {
	blueprint
	at    ref
	disks []diskPlan
	nics  []*nic
}

// diskPlan is an attachment and its disk, which exists or is to be made at a ref.
type diskPlan struct {
	DiskAttachment
	existing *disk
	at       ref
}

func (c *cloud) planLaunch(b blueprint) (launchPlan, error) {
	plan := launchPlan{blueprint: b, at: ref{c.Project, zoneScope(b.Zone), instances, b.Name}}
	if err := cmp.Or(c.checkNew(plan.at, b.Labels), b.check()); err != nil {
		return plan, err
	}
	taken := map[string]bool{}
	for n, a := range b.Disks {
		d, err := c.planDisk(plan.at, n, a)
		if err != nil {
			return plan, err
		}
		if taken[d.DeviceName] || taken[d.at.path()] && !d.localSSD {
			return plan, invalidField("resource.disks", d.DeviceName, "A disk or a device name is used twice.")
		}
		taken[d.DeviceName], taken[d.at.path()] = true, true
		plan.disks = append(plan.disks, d)
	}
	for _, j := range b.nics {
		n, err := c.planNIC(plan.at, j)
		if err != nil {
			return plan, err
		}
		plan.nics = append(plan.nics, n)
	}
	return plan, nil
}

func (b blueprint) check() error {
	for _, tag := range b.NetworkTags {
		if err := checkName("resource.tags.items", tag); err != nil {
			return err
		}
	}
	switch {
	case b.GracefulShutdown != 0 && (b.GracefulShutdown < time.Second || b.GracefulShutdown > maxGrace):
		return invalidField("resource.scheduling.gracefulShutdown.maxDuration", b.GracefulShutdown.String(), "Must be from 1 second to 6 hours.")
	case b.DeletionProtection && b.managed():
		return memberCannotBeProtected()
	}
	return nil
}

// planDisk names the nth disk of a new instance. If a disk of that name exists,
// it is attached in place of a new one: diskName in
// google.golang.org/api/compute/v1/compute-api.json. An older report
// has 409 instead: hashicorp/terraform#7998.
func (c *cloud) planDisk(holder ref, n int, a DiskAttachment) (diskPlan, error) {
	if a.localSSD {
		a.DeviceName = cmp.Or(a.DeviceName, "local-ssd-"+strconv.Itoa(n))
		return diskPlan{DiskAttachment: a}, nil
	}
	a.DeviceName = cmp.Or(a.DeviceName, "persistent-disk-"+strconv.Itoa(n))
	if a.ID == "" && a.New.Name == "" {
		a.New.Name = holder.name
		if n > 0 {
			a.New.Name += "-" + strconv.Itoa(n)
		}
	}
	a.New.Zone = holder.scope.name()
	if _, exists := c.stored(c.diskRef(a.New)); exists && a.ID == "" && !c.kernel.Staging() && !c.Switches.ExistingDiskNameConflicts {
		a.ID = c.diskRef(a.New).path()
	}
	return c.planAttachment(holder, a)
}

// planAttachment says why a disk, new or not, cannot join an instance.
func (c *cloud) planAttachment(holder ref, a DiskAttachment) (diskPlan, error) {
	if a.ID == "" {
		a.New.Zone = holder.scope.name()
		if a.New.State != "" {
			return diskPlan{}, errors.New("a disk that is made with its attachment has no State of its own")
		}
		return diskPlan{DiskAttachment: a, at: c.diskRef(a.New)}, c.checkDisk(a.New)
	}
	d, err := resolve[*disk](c, disks, a.ID)
	if err != nil {
		return diskPlan{}, err
	}
	return diskPlan{DiskAttachment: a, existing: d, at: d.ref}, d.refuseAttach(holder, a.ReadOnly)
}

// resolve finds a resource by its link or path. The test itself may give a bare name.
func resolve[R resource](c *cloud, in collection, id string) (found R, err error) {
	if at, ok := parseRef(id, c.Project); ok {
		return find[R](c, at)
	}
	if !c.kernel.Staging() {
		return found, invalidField("source", id, "The URL is malformed.")
	}
	keys := c.tables[in].Find(indexKey(anyScope, "name", id))
	if len(keys) != 1 {
		return found, fmt.Errorf("%d %s are named %q", len(keys), in, id)
	}
	r, _ := c.tables[in].Get(keys[0])
	return find[R](c, r.base().ref)
}
