// Package openstacksim simulates one project of an OpenStack cloud: Nova's
// servers, Neutron's ports, trunks and floating IPs, and Cinder's volumes. It
// speaks their REST APIs under one base URL, so a test drives it with a real
// client. It has no Keystone and checks no token.
//
// A path, a parameter or a field that it does not model gets status 501.
// docs/simulators/openstack.md lists its rules, and how they are compared with
// the real services.
//
// In a snapshot a resource's ID and UID are both its UUID, and a floating IP's
// name is its address. Its tags are a server's or a volume's metadata, or
// Neutron's tags cut at the first "=". A server holds ports and volumes, a port
// its trunk and its floating IP, and a trunk its subports. Where a method of
// [Sim] takes a resource, it takes the UUID, or a name that only one of that kind has.
package openstacksim

import (
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// Endpoint is the base URL to give to a client that has the simulator as its
// transport. It resolves nowhere, so a request that misses the transport fails.
const Endpoint = "https://openstacksim.invalid"

// Each service's endpoint is the base URL followed by its path. Neutron's resources are under v2.0/ there.
const (
	ComputePath = "/compute/v2.1/"
	NetworkPath = "/network/"
	VolumePath  = "/volume/v3/" + Project + "/"
)

// What the cloud has from the start.
const (
	Project = "5a1e0000000040008000000000000001"
	Region  = "RegionOne"
	// Network is the one for ports, and PublicNetwork the one for floating IPs.
	Network       = "5a1e0000-0000-4000-8000-000000000002"
	PublicNetwork = "5a1e0000-0000-4000-8000-000000000003"
	Image         = "5a1e0000-0000-4000-8000-000000000004"

	subnet = "5a1e0000-0000-4000-8000-000000000005"
)

// The kinds beyond cloudsim's. Attachments and snapshots occur only in calls.
const (
	KindTrunk      cloudsim.Kind = "trunk"
	KindAttachment cloudsim.Kind = "attachment"
	KindSnapshot   cloudsim.Kind = "snapshot"
)

// Sim is a simulated project. Make one with [New]. It is safe for concurrent use.
type Sim struct {
	cloudsim.Cloud
	stage kernel.Stage[*cloud, resource]
}

// New returns an empty project.
func New(config Config) *Sim {
	c := &cloud{
		Config:      config.withDefaults(),
		servers:     newTable[*server](),
		deleted:     newTable[*server](),
		ports:       newTable[*port](),
		trunks:      newTable[*trunk](),
		floatingIPs: newTable[*floatingIP](),
		volumes:     newTable[*volume](),
		attachments: map[string]*attachment{},
		names:       map[string]string{},
		addresses:   map[string]bool{},
	}
	c.kernel = kernel.New(c.Config.Config, c)
	c.methods = c.methodTable()
	return &Sim{Cloud: c.kernel.Cloud(), stage: kernel.NewStage(c.kernel, "openstacksim", c, c.describe)}
}

// cloud is the state of a project, and its kernel.Protocol.
type cloud struct {
	Config
	kernel  *kernel.Kernel
	methods map[string]method

	// deleted has the rows that Nova keeps of servers that have gone.
	servers, deleted table[*server]
	ports            table[*port]
	trunks           table[*trunk]
	floatingIPs      table[*floatingIP]
	volumes          table[*volume]
	attachments      map[string]*attachment

	// names has the name behind each UUID that was ever given out, and addresses each IP.
	names     map[string]string
	addresses map[string]bool
}

// Resources implements kernel.Protocol.
func (c *cloud) Resources() []cloudsim.Resource {
	all := describeAll(nil, c, c.servers)
	all = describeAll(all, c, c.ports)
	all = describeAll(all, c, c.trunks)
	all = describeAll(all, c, c.floatingIPs)
	return describeAll(all, c, c.volumes)
}

func describeAll[R resource](to []cloudsim.Resource, c *cloud, t table[R]) []cloudsim.Resource {
	for _, r := range t.all() {
		to = append(to, c.describe(r))
	}
	return to
}
