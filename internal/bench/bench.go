// Package bench measures teardowns in simulated time and calls, beside a floor
// and a baseline that owe nothing to the engine. `make bench` prints its table.
package bench

import (
	"context"
	"net/http"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
)

const (
	cluster = "bench"
	age     = 24 * time.Hour
)

// Shape describes a machine: a VM with a NIC, two disks and an address, or on OpenStack with a port and a volume.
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
	// ReadLimits lists the rate limits that a teardown's reads can draw on.
	ReadLimits() []ReadLimit

	// Get and Delete make one call, with no retry. Delete takes several only if Batches says so.
	Get(context.Context, cloudsim.Resource) error
	Delete(context.Context, ...cloudsim.Resource) error
	Batches(cloudsim.Kind) bool
	// Remove deletes a resource and waits for its end, with the SDK's defaults. On OpenStack it does as MCM's driver does.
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

// Clouds returns them all.
func Clouds() []Cloud {
	return []Cloud{{"AWS", newAWS}, {"Azure", newAzure}, {"GCP", newGCP}, {"OpenStack", newOpenStack}}
}
