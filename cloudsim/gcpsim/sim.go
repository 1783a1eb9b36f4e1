// Package gcpsim simulates one project of Google Compute Engine: instances,
// zonal and regional disks, regional addresses and their operations. It speaks
// the v1 REST API, so a test drives it with a real client, and it is as slow, as
// stale and as ambiguous as Compute Engine is known to be.
//
// A path, a parameter, a field or a filter that it does not model gets status
// 501. docs/simulators/gcp.md lists its rules.
//
// In a snapshot a resource's ID is its path, such as
// projects/P/zones/Z/disks/N, and its UID is its numeric id. Where a method of
// [Sim] takes a resource, it takes that path, or a name that only one resource has.
package gcpsim

import (
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
	"github.com/machinegraph/machinegraph/cloudsim/internal/store"
)

// Endpoint is the endpoint to give to a client that has the simulator as its
// transport. It resolves nowhere, so a request that misses the transport fails.
const Endpoint = "https://compute.gcpsim.invalid"

const projectNumber = "123456789012"

// Sim is a simulated project. Make one with [New]. It is safe for concurrent use.
type Sim struct {
	cloudsim.Cloud
	stage kernel.Stage[*cloud, resource]
}

// New returns an empty project.
func New(config Config) *Sim {
	c := &cloud{
		Config:   config.withDefaults(),
		tables:   map[collection]*store.Table[resource]{},
		names:    map[string]string{},
		patterns: patternCache{},
		requests: map[string]*operation{},
	}
	for _, kind := range []collection{instances, disks, addresses, operations} {
		c.tables[kind] = store.NewTable(indexKeys)
	}
	c.kernel = kernel.New(c.Config.Config, c)
	c.methods = c.methodTable()
	return &Sim{Cloud: patient{c.kernel.Cloud(), c}, stage: kernel.NewStage(c.kernel, "gcpsim", c, describe)}
}

// cloud is the state of a project, and its kernel.Protocol.
type cloud struct {
	Config
	kernel   *kernel.Kernel
	methods  map[string]method
	patterns patternCache

	tables map[collection]*store.Table[resource]
	// names has the name behind each numeric id that was ever given out.
	names map[string]string
	// requests has the operation that each request ID started.
	requests   map[string]*operation
	unfinished int
}

// Resources implements kernel.Protocol.
func (c *cloud) Resources() []cloudsim.Resource {
	var all []cloudsim.Resource
	for _, kind := range []collection{instances, disks, addresses} {
		for _, key := range c.tables[kind].IDs("") {
			r, _ := c.tables[kind].Get(key)
			all = append(all, describe(r))
		}
	}
	return all
}

// draw returns how long something about a resource takes. For a change that
// the test makes, that is no time.
func (c *cloud) draw(span cloudsim.Span, what string, r *record) time.Duration {
	if c.kernel.Staging() {
		return 0
	}
	return c.kernel.Draw(span, what, r.id)
}

// in returns the time when d of the cloud's time will have passed.
func (c *cloud) in(d time.Duration) time.Time { return c.kernel.Now().Add(c.kernel.Scale(d)) }
