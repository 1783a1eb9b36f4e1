package azuresim

import (
	"cmp"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// The defaults of [Config].
const (
	DefaultSubscription  = "00000000-0000-4000-8000-00000000a2e5"
	DefaultResourceGroup = "Machines-rg"
	DefaultLocation      = "westeurope"
)

// Config sets up a [Sim]. The zero value works.
type Config struct {
	cloudsim.Config

	// Subscription is the only one that exists.
	Subscription string
	// ResourceGroup exists from the start.
	ResourceGroup string
	// Location is where seeded resources are.
	Location string

	Latencies Latencies
	Stale     Staleness
	Switches  Switches

	// PageSize is the most resources on a page of a list. Zero means 50.
	PageSize int
	// NoRateLimits switches the token buckets off.
	NoRateLimits bool
	// ImageSizeGB is the size of every image, and so the least size of an OS
	// disk. Zero means 30.
	ImageSizeGB int
	// RoleOnGroups says that the caller's role is assigned on resource groups,
	// not on the subscription. A missing group then answers 403, not 404.
	RoleOnGroups bool
}

// Latencies says how long each piece of work in the cloud takes. A zero span
// selects the default in its comment.
type Latencies struct {
	VMCreate      cloudsim.Span // 20 to 55 s
	VMUpdate      cloudsim.Span // 2 to 10 s
	VMDelete      cloudsim.Span // 20 to 45 s, after any grace period
	VMForceDelete cloudsim.Span // 5 to 15 s
	DiskAttach    cloudsim.Span // 5 to 30 s: a VM update that attaches or detaches
	ImplicitDisk  cloudsim.Span // 0.2 to 3 s from a VM write until the disks that it implies exist

	NICCreate cloudsim.Span // no time
	NICUpdate cloudsim.Span // 1 to 5 s
	NICDelete cloudsim.Span // 1 to 11 s

	DiskWrite  cloudsim.Span // 0.1 to 2 s
	DiskDelete cloudsim.Span // 0.1 to 2 s

	IPWrite  cloudsim.Span // 1 to 4 s
	IPDelete cloudsim.Span // 2 to 22 s

	Cascade     cloudsim.Span // 1 to 20 s from a holder's end until what goes with it has gone
	DiskRelease cloudsim.Span // 1 to 15 s from a VM's end until managedBy is cleared
	IPRelease   cloudsim.Span // 0 to 8 s from a NIC's end until its address is free

	NICReservation cloudsim.Span // 180 s
	Unlock         cloudsim.Span // 5 to 60 s until a removed lock stops refusing
	GroupDelete    cloudsim.Span // 1 to 3 min

	// RetryAfter is the pause that an unfinished operation asks of a poller:
	// 10 s. [cloudsim.Instant] leaves the header out.
	RetryAfter cloudsim.Span
}

// Staleness says how long reads lag behind the truth. A zero span selects the
// default in its comment. Seeded resources show at once.
type Staleness struct {
	ListMissesNew    cloudsim.Span // 0 to 30 s
	ListShowsDeleted cloudsim.Span // 0 to 60 s
	GetMissesNew     cloudsim.Span // no time
	GetShowsDeleted  cloudsim.Span // no time
}

func (c Config) withDefaults() Config {
	c.Subscription = cmp.Or(c.Subscription, DefaultSubscription)
	c.ResourceGroup = cmp.Or(c.ResourceGroup, DefaultResourceGroup)
	c.Location = cmp.Or(c.Location, DefaultLocation)
	c.PageSize = cmp.Or(max(c.PageSize, 0), 50)
	c.ImageSizeGB = cmp.Or(max(c.ImageSizeGB, 0), 30)

	l := &c.Latencies
	l.VMCreate = l.VMCreate.Or(seconds(20, 55))
	l.VMUpdate = l.VMUpdate.Or(seconds(2, 10))
	l.VMDelete = l.VMDelete.Or(seconds(20, 45))
	l.VMForceDelete = l.VMForceDelete.Or(seconds(5, 15))
	l.DiskAttach = l.DiskAttach.Or(seconds(5, 30))
	l.ImplicitDisk = l.ImplicitDisk.Or(seconds(0.2, 3))
	l.NICUpdate = l.NICUpdate.Or(seconds(1, 5))
	l.NICDelete = l.NICDelete.Or(seconds(1, 11))
	l.DiskWrite = l.DiskWrite.Or(seconds(0.1, 2))
	l.DiskDelete = l.DiskDelete.Or(seconds(0.1, 2))
	l.IPWrite = l.IPWrite.Or(seconds(1, 4))
	l.IPDelete = l.IPDelete.Or(seconds(2, 22))
	l.Cascade = l.Cascade.Or(seconds(1, 20))
	l.DiskRelease = l.DiskRelease.Or(seconds(1, 15))
	l.IPRelease = l.IPRelease.Or(seconds(0, 8))
	l.NICReservation = l.NICReservation.Or(seconds(180, 180))
	l.Unlock = l.Unlock.Or(seconds(5, 60))
	l.GroupDelete = l.GroupDelete.Or(seconds(60, 180))
	l.RetryAfter = l.RetryAfter.Or(seconds(10, 10))

	c.Stale.ListMissesNew = c.Stale.ListMissesNew.Or(seconds(0, 30))
	c.Stale.ListShowsDeleted = c.Stale.ListShowsDeleted.Or(seconds(0, 60))
	return c
}

func seconds(low, high float64) cloudsim.Span {
	return cloudsim.Span{
		Min: time.Duration(low * float64(time.Second)),
		Max: time.Duration(high * float64(time.Second)),
	}
}
