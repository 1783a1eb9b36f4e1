// Package openstack is the [cleanup.Provider] for OpenStack: Nova's servers,
// Neutron's ports, trunks and floating IPs, and Cinder's volumes.
//
// The caller gives gophercloud's clients, so it never looks for credentials. A
// project member's role is enough.
package openstack

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Trunk is the kind of a Neutron trunk. A server is a [graph.VM], a port or
// subport a [graph.NIC], a volume a [graph.Disk] and a floating IP a [graph.IP].
const Trunk graph.Kind = "trunk"

// Config says where machines are and how to reach them.
type Config struct {
	// Compute and Network are required. Volume is nil on a cloud with no Cinder.
	// The provider works on copies, and chooses its own microversions.
	Compute, Network, Volume *gophercloud.ServiceClient
	// ProjectID is the project that holds the machines; nothing in another is touched,
	// even with an admin's token. It may be empty if Compute holds a Keystone v3 token for it.
	ProjectID string
	// Region is that of the clients. MCM's provider IDs hold it, and one of another region is refused.
	Region string
	// SkipSoftDelete deletes servers with Nova's forceDelete. On a cloud that keeps
	// deleted servers for a while, that takes away the chance to restore one.
	SkipSoftDelete bool
}

// Provider reaches the machines of one project in one region. Make it with [New].
type Provider struct {
	nova, neutron, cinder service
	project, region       string
	skipSoftDelete        bool
}

var _ cleanup.Provider = (*Provider)(nil)

// New returns a provider. It does no I/O.
func New(config Config) (*Provider, error) {
	if config.ProjectID == "" {
		config.ProjectID = projectOf(config.Compute)
	}
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("%w: openstack: %w", cleanup.ErrBadInput, err)
	}
	return &Provider{
		nova: newService(config.Compute, "compute"), neutron: newService(config.Network, "network"), cinder: newService(config.Volume, "volume"),
		project: config.ProjectID, region: config.Region, skipSoftDelete: config.SkipSoftDelete,
	}, nil
}

func (c Config) check() error {
	usable := func(client *gophercloud.ServiceClient) bool {
		return client != nil && client.ProviderClient != nil && strings.HasSuffix(client.ResourceBaseURL(), "/")
	}
	switch {
	case !usable(c.Compute), !usable(c.Network), c.Volume != nil && !usable(c.Volume):
		return errors.New("the Compute and Network clients, and Volume if it is given, need a ProviderClient and an endpoint that ends in /")
	case c.ProjectID == "":
		return errors.New("no ProjectID, and the Compute client holds no token for a project")
	case strings.Contains(c.Region, "/"):
		return fmt.Errorf("the region %q has a slash", c.Region)
	}
	return nil
}

func projectOf(client *gophercloud.ServiceClient) string {
	if client == nil || client.ProviderClient == nil {
		return ""
	}
	token, ok := client.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
	})
	if !ok {
		return ""
	}
	project, err := token.ExtractProject()
	if err != nil || project == nil {
		return ""
	}
	return project.ID
}

// Scope implements [cleanup.Provider].
func (p *Provider) Scope() cleanup.Scope {
	if p == nil || !p.nova.exists() {
		return cleanup.Scope{} // The engine refuses it.
	}
	return cleanup.Scope{
		Key: fmt.Sprintf("openstack %s %s", p.nova.client.ResourceBaseURL(), p.project),
		// A create shows as soon as it is answered, so this only has to outlast a request.
		Settle:      2 * time.Minute,
		StuckAfter:  10 * time.Minute,
		ReadBudgets: []cleanup.Budget{p.nova.readBudget(), p.neutron.readBudget(), p.cinder.readBudget()},
		Twins:       true,
		// forceDelete only skips soft delete. What cures a failed delete is another.
		NoForce:        true,
		UnguardedKinds: []graph.Kind{graph.NIC},
	}
}
