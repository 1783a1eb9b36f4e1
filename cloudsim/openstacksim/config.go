package openstacksim

import (
	"cmp"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// Config describes a cloud. The zero value is OpenStack Zed as a project's member sees it.
type Config struct {
	cloudsim.Config
	Latencies Latencies
	// PageSize caps a page. Zero means 1,000 in Nova and Cinder, and no cap in Neutron.
	PageSize int
	// SoftDelete is Nova's reclaim_instance_interval: how long a deleted server stays SOFT_DELETED.
	SoftDelete time.Duration
	// OperatorResets is how long a volume stays in error_deleting until an operator
	// resets it to error. Zero means for ever.
	OperatorResets time.Duration
	// Admin gives the caller the admin role, which passes locks and sees other projects.
	Admin bool
	// NoTrunks takes Neutron's trunk extension away, and NoCinder the volume service.
	NoTrunks, NoCinder bool
	// ComputeMicroversion and VolumeMicroversion are the newest that are served,
	// by the number after the dot. Zero means 93 and 70.
	ComputeMicroversion, VolumeMicroversion int
	Switches                                Switches
}

// Latencies say how long the cloud's work takes. A zero span selects the default.
// Neutron's work is done within its calls.
type Latencies struct {
	// CreateVM takes 10 to 40 s. Ports are bound, and volumes made and attached, a third of the way through.
	CreateVM cloudsim.Span
	// DeleteVM takes 3 to 12 s, and so does a soft delete.
	DeleteVM cloudsim.Span
	// CreateDisk takes 1 to 8 s, and DeleteDisk 1 to 5 s.
	CreateDisk, DeleteDisk cloudsim.Span
	// Attach and Detach take 2 to 6 s.
	Attach, Detach cloudsim.Span
}

// Switches flip the rules that differ between deployments, or that show only in a
// race. False is the usual behaviour. A sound client works with any of them set.
type Switches struct {
	// DeletedLingers has a server read DELETED for two seconds before it gives 404.
	DeletedLingers bool
	// InterruptedBuildReadsActive has a server that is deleted during its build
	// read ACTIVE, with no task, for the first half of the delete.
	InterruptedBuildReadsActive bool
	// BoundTrunksCanGo lets a trunk be deleted while a server has its parent port.
	BoundTrunksCanGo bool
	// SubportsNameTheirTrunk gives a subport the device_owner trunk:subport, and its trunk as device_id.
	SubportsNameTheirTrunk bool
	// FiltersMindCase makes filters tell upper from lower case, as on PostgreSQL.
	FiltersMindCase bool
}

func (c Config) withDefaults() Config {
	c.ComputeMicroversion, c.VolumeMicroversion = cmp.Or(c.ComputeMicroversion, 93), cmp.Or(c.VolumeMicroversion, 70)
	l := &c.Latencies
	kernel.Default(&l.CreateVM, 10*time.Second, 40*time.Second)
	kernel.Default(&l.DeleteVM, 3*time.Second, 12*time.Second)
	kernel.Default(&l.CreateDisk, time.Second, 8*time.Second)
	kernel.Default(&l.DeleteDisk, time.Second, 5*time.Second)
	kernel.Default(&l.Attach, 2*time.Second, 6*time.Second)
	kernel.Default(&l.Detach, 2*time.Second, 6*time.Second)
	return c
}
