// Package awssim simulates one region of Amazon EC2: instances, EBS volumes,
// network interfaces, Elastic IPs, spot requests and Dedicated Hosts. It speaks the EC2 Query
// protocol, so a test drives it with the real SDK, and it is as slow, as stale
// and as ambiguous as EC2 is known to be.
//
// An action, a parameter or a filter that it does not model gets status 501.
// docs/simulators/aws.md lists its rules.
package awssim

import (
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// Endpoint is the base endpoint to give to an SDK that has the simulator as its
// transport. It resolves nowhere, so a request that misses the transport fails.
const Endpoint = "https://ec2.awssim.invalid"

// SpotRequest is the kind of a spot request. A snapshot holds one for as long
// as it can launch again: while it is persistent and has not been cancelled.
const SpotRequest cloudsim.Kind = "spot-request"

const accountID = "123456789012"

// Sim is a simulated region. Make one with [New]. It is safe for concurrent use.
type Sim struct {
	cloudsim.Cloud
	stage kernel.Stage[*cloud, resource]
}

// New returns an empty region.
func New(config Config) *Sim {
	c := &cloud{
		Config:      config.withDefaults(),
		resources:   map[string]resource{},
		attachments: map[string]*networkInterface{},
		associated:  map[string]*address{},
		retired:     map[string]bool{},
		tokens:      map[string]tokenUse{},
		impaired:    map[string]int{},
	}
	c.kernel = kernel.New(config.Config, c)
	c.actions = c.actionTable()
	c.instances = newCatalog(c, cloudsim.VM, "instance-id", instanceFilters())
	c.volumes = newCatalog(c, cloudsim.Disk, "volume-id", volumeFilters())
	c.interfaces = newCatalog(c, cloudsim.NIC, "network-interface-id", interfaceFilters())
	c.addresses = newCatalog(c, cloudsim.IP, "allocation-id", addressFilters())
	c.spotRequests = newCatalog(c, SpotRequest, "spot-instance-request-id", spotFilters())
	c.hosts = newCatalog(c, DedicatedHost, "", fields[hostXML]{})
	describe := func(r resource) cloudsim.Resource {
		described, _ := r.describe()
		return described
	}
	return &Sim{Cloud: c.kernel.Cloud(), stage: kernel.NewStage(c.kernel, "awssim", c, describe)}
}

// cloud is the state of a region, and its kernel.Protocol.
type cloud struct {
	Config
	kernel  *kernel.Kernel
	actions map[string]action

	// The truth, which writes act on.
	resources   map[string]resource
	attachments map[string]*networkInterface // by attachment ID
	associated  map[string]*address          // by association ID
	retired     map[string]bool              // IDs that were valid once and still get an answer of their own
	tokens      map[string]tokenUse
	impaired    map[string]int // by zone

	// What the Describe calls see, which trails the truth.
	instances    *catalog[instanceXML]
	volumes      *catalog[volumeXML]
	interfaces   *catalog[interfaceXML]
	addresses    *catalog[addressXML]
	spotRequests *catalog[spotRequestXML]
	hosts        *catalog[hostXML]
}

// Resources implements kernel.Protocol.
func (c *cloud) Resources() []cloudsim.Resource {
	var all []cloudsim.Resource
	for _, r := range c.resources {
		if described, exists := r.describe(); exists {
			all = append(all, described)
		}
	}
	return all
}

// lag returns span, or no time at all for a change that the test makes.
func (c *cloud) lag(span cloudsim.Span) cloudsim.Span {
	if c.kernel.Staging() {
		return cloudsim.Instant()
	}
	return span
}

// after schedules the cloud's own work on a resource.
func (c *cloud) after(span cloudsim.Span, work, id string, f func()) {
	c.kernel.After(c.kernel.Draw(span, work, id), f)
}
