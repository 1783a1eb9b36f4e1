// Package bench measures teardowns in simulated time and calls, beside a floor
// and a baseline that owe nothing to the engine. `make bench` prints its table.
package bench

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
)

const (
	cluster = "bench"
	age     = 24 * time.Hour
)

// Shape describes a machine: a VM with a NIC, two disks and an address.
type Shape struct {
	// Failed is Azure's state. The other clouds have none, and get a stopped VM.
	Failed    bool
	Cascade   bool
	NoAddress bool
}

// Setup varies a simulator.
type Setup struct {
	cloudsim.Config
	NoRateLimits bool
}

// Site is one simulated cloud, with the SDK's own clients beside the provider.
type Site interface {
	cloudsim.Cloud
	// Provider reaches the cloud through a transport that leads to it.
	Provider(http.RoundTripper) (cleanup.Provider, error)
	Owner() cleanup.Owner
	// Add seeds a machine, and describes it as an adapter would.
	Add(name string, shape Shape) (cleanup.Machine, error)
	// Kinds counts the collections that a machine's resources can be in.
	Kinds() int

	// Get and Delete make one call, with no retry. Delete takes several only if Batches says so.
	Get(context.Context, cloudsim.Resource) error
	Delete(context.Context, ...cloudsim.Resource) error
	Batches(cloudsim.Kind) bool
	// Remove deletes a resource and waits for its end, with the SDK's defaults.
	Remove(context.Context, cloudsim.Resource) error
	// Throttled and Missing classify the SDK's errors.
	Throttled(error) bool
	Missing(error) bool
}

// Cloud makes sites.
type Cloud struct {
	Name string
	New  func(Setup) (Site, error)
}

// Clouds returns the three.
func Clouds() []Cloud { return []Cloud{{"AWS", newAWS}, {"Azure", newAzure}, {"GCP", newGCP}} }

// Fleet is a site with machines.
type Fleet struct {
	Site
	Machines []cleanup.Machine
	// Parts holds each machine's resources.
	Parts [][]cloudsim.Resource
}

// Work is what is to be torn down.
type Work struct {
	Cloud Cloud
	Seed  uint64
	// Shapes are given to the machines in turn.
	Shapes   []Shape
	Machines int
}

// Usage is what a teardown took.
type Usage struct {
	Time                     time.Duration
	Calls, Writes, Throttled int
}

// Measure runs f, and checks that it has left nothing.
func Measure(cloud cloudsim.Cloud, f func() error) (Usage, error) {
	before, start := len(cloud.Calls()), time.Now()
	err := f()
	usage := Usage{Time: time.Since(start)}
	for _, call := range cloud.Calls()[before:] {
		usage.Calls++
		if call.Verb.Writes() {
			usage.Writes++
		}
		if call.Throttled {
			usage.Throttled++
		}
	}
	if left := cloud.Snapshot().Names(); len(left) > 0 {
		err = errors.Join(err, errors.New("it has left "+left[0]))
	}
	return usage, err
}
