package gcpsim

import (
	"cmp"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// The scope of a simulator, and of a seeded resource, that names none. Every
// region and zone with a name of this shape exists, with zones from a to f.
const (
	DefaultProject = "sim-project"
	DefaultRegion  = "europe-west1"
	DefaultZone    = DefaultRegion + "-b"
)

// Config describes a project. The zero value works.
type Config struct {
	cloudsim.Config
	// Project defaults to [DefaultProject]. No other project exists.
	Project   string
	Latencies Latencies
	Staleness Staleness
	// PageSize caps a page, whatever the request asks for. Zero means 500.
	PageSize int
	// NoRateLimits switches the rate quotas off.
	NoRateLimits bool
	// MaxOperations is how many operations can be unfinished at once. Zero means any number.
	MaxOperations int
	Switches      Switches
}

// Latencies say how long the cloud's work takes. A zero span selects the default.
type Latencies struct {
	// Launch is an instance's insert: 9 to 13 s.
	Launch cloudsim.Span
	// Shutdown is the stop or the delete of an instance, after any graceful shutdown: 45 to 60 s.
	Shutdown cloudsim.Span
	// PowerOff replaces Shutdown if the instance is stopped or skips the guest's shutdown: 5 to 15 s.
	PowerOff cloudsim.Span
	// Replace is how long a managed group takes to start recreating a member: 30 to 90 s.
	Replace cloudsim.Span
	// CreateDisk and DeleteDisk take 2 to 6 s.
	CreateDisk, DeleteDisk cloudsim.Span
	// CreateAddress and DeleteAddress take 1 to 4 s.
	CreateAddress, DeleteAddress cloudsim.Span
	// Attach takes 2 to 4 s, and Detach 3 to 5 s.
	Attach, Detach cloudsim.Span
	// Update is setLabels or setDiskAutoDelete: 0.5 to 2 s.
	Update cloudsim.Span
}

// Staleness says how far answers trail the truth. A zero span selects the default.
type Staleness struct {
	// New is how long a resource gives 404 after its insert was accepted: 0.5 to
	// 4 s, and never longer than the insert.
	New cloudsim.Span
	// Search is how much longer lists miss it, under [Switches.ListsLag]: 0 to 5 s.
	Search cloudsim.Span
	// Users is how long a disk still names an instance that has gone: 0 to 30 s.
	Users cloudsim.Span
	// Address is the same for an address, which stays IN_USE meanwhile: 0 to 10 s.
	Address cloudsim.Span
	// Operation is how long a finished operation and its request ID are kept: 1 h.
	Operation cloudsim.Span
}

func (c Config) withDefaults() Config {
	c.Project = cmp.Or(c.Project, DefaultProject)
	if c.Clock == nil {
		c.Clock = cloudsim.NewFastClock(1)
	}
	fill := func(span *cloudsim.Span, low, high time.Duration) {
		*span = span.Or(cloudsim.Span{Min: low, Max: high})
	}
	l, s := &c.Latencies, &c.Staleness
	fill(&l.Launch, 9*time.Second, 13*time.Second)
	fill(&l.Shutdown, 45*time.Second, time.Minute)
	fill(&l.PowerOff, 5*time.Second, 15*time.Second)
	fill(&l.Replace, 30*time.Second, 90*time.Second)
	fill(&l.CreateDisk, 2*time.Second, 6*time.Second)
	fill(&l.DeleteDisk, 2*time.Second, 6*time.Second)
	fill(&l.CreateAddress, time.Second, 4*time.Second)
	fill(&l.DeleteAddress, time.Second, 4*time.Second)
	fill(&l.Attach, 2*time.Second, 4*time.Second)
	fill(&l.Detach, 3*time.Second, 5*time.Second)
	fill(&l.Update, 500*time.Millisecond, 2*time.Second)
	fill(&s.New, 500*time.Millisecond, 4*time.Second)
	fill(&s.Search, 0, 5*time.Second)
	fill(&s.Users, 0, 30*time.Second)
	fill(&s.Address, 0, 10*time.Second)
	// The least that https://docs.cloud.google.com/compute/docs/instances/viewing-compute-operations promises.
	fill(&s.Operation, time.Hour, time.Hour)
	return c
}
