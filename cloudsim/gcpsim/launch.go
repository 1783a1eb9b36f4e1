package gcpsim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// launch makes a provisioning instance with all that its plan has.
func (c *cloud) launch(plan launchPlan) *instance {
	i := &instance{
		record:    c.newRecord(plan.at, string(Provisioning), plan.Age),
		blueprint: plan.blueprint, protected: plan.DeletionProtection,
	}
	i.labels, i.description = maps.Clone(plan.Labels), plan.Description
	for n, d := range plan.disks {
		// The disks of an insert are stamped within moments of the instance.
		moment := c.kernel.Draw(cloudsim.Span{Min: 5 * time.Millisecond, Max: 900 * time.Millisecond}, "disk stamp", i.id, d.DeviceName)
		c.plugDisk(i, d, max(plan.Age-cmp.Or(d.After, moment), 0)).boot = n == 0
	}
	for _, n := range plan.nics {
		c.plugNIC(i, n)
	}
	c.save(i)
	return i
}

// boot runs the insert of an instance.
func (c *cloud) boot(i *instance, o *operation, takes time.Duration, failure error) {
	i.inserting, i.work = true, []work{{operation: o}}
	hidden := min(takes, cmp.Or(i.blueprint.HiddenFor, c.draw(c.Staleness.ReadMissesNew, "new", &i.record)))
	c.hide(&i.record, hidden)
	for _, d := range i.madeDisks() {
		d.inserting = true
		c.hide(&d.record, hidden)
		c.setStatus(d, diskCreating)
	}
	c.then(&i.record, takes*3/4, func() {
		c.setState(i, Staging)
		if failure != nil {
			c.setState(i, Stopping)
		}
		c.then(&i.record, takes-takes*3/4, func() {
			c.endInsert(i)
			if failure != nil {
				c.rollBack(i)
			} else {
				c.run(i)
			}
			c.settle(i, failure)
		})
	})
}

// madeDisks returns the attached disks that were made for the instance.
func (i *instance) madeDisks() []*disk {
	var made []*disk
	for _, a := range i.disks {
		if a.madeDisk {
			made = append(made, a.disk)
		}
	}
	return made
}

func (c *cloud) endInsert(i *instance) {
	if !i.inserting {
		return
	}
	i.inserting = false
	for _, d := range i.madeDisks() {
		d.inserting = false
		c.setStatus(d, diskReady)
	}
}

func (c *cloud) run(i *instance) {
	i.started = c.kernel.Now()
	c.setState(i, Running)
	if limit := i.blueprint.scheduling.MaxRunDuration.duration(); limit > 0 {
		c.kernel.After(limit, func() {
			if !i.gone && i.state() == Running {
				c.evict(i, cloudsim.Eviction(strings.ToLower(i.blueprint.scheduling.TerminationAction)))
			}
		})
	}
}

// rollBack makes a failed instance vanish, so that only its operation tells of it:
// cloud-barista/cb-spider#1186. Disks that existed before stay, whatever their
// flag: mitchellh/vagrant-google#112.
func (c *cloud) rollBack(i *instance) {
	c.remove(i, cloudsim.ByCloud, false)
	for _, a := range slices.Clone(i.disks) {
		switch {
		case a.madeDisk && c.Switches.FailedInsertLeavesDisks:
			i.warn("CLEANUP_FAILED", "Failed to clean up the resource '"+a.disk.path()+"'.")
		case a.madeDisk:
			c.remove(a.disk, cloudsim.ByCloud, false)
		}
		c.unplugDisk(a)
	}
	c.freeAddresses(i)
}
