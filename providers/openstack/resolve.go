package openstack

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

const providerIDScheme = "openstack://"

func kinds() []graph.Kind { return []graph.Kind{graph.VM, graph.NIC, Trunk, graph.Disk, graph.IP} }

// Resolve implements [cleanup.Provider]. An expected resource is given by its ID or
// its name; a floating IP, which has none, by its address or its description.
func (p *Provider) Resolve(m cleanup.Machine) (cleanup.Machine, error) {
	if err := facts.CheckMachine(m, graph.NIC, Trunk, graph.Disk, graph.IP); err != nil {
		return m, err
	}
	if strings.Contains(m.Name, ",") {
		return m, fmt.Errorf("the name %q has a comma, so Neutron cannot search for its mark", m.Name)
	}
	if !p.cinder.exists() && slices.ContainsFunc(m.Expect, func(e cleanup.Expected) bool { return e.Kind == graph.Disk }) {
		return m, fmt.Errorf("a disk is expected, and the provider has no Volume client")
	}
	if m.ProviderID != "" {
		_, err := p.parseProviderID(m.ProviderID)
		return m, err
	}
	if uuid.MatchString(strings.ToLower(m.Name)) {
		// As a name it would match nothing, and the server would be reported gone.
		return m, fmt.Errorf("%s looks like a server's ID; give it as the provider ID %s/%[1]s", m.Name, providerIDScheme)
	}
	return m, nil
}

// parseProviderID returns the server of MCM's form, openstack:///<region>/<id>, or of
// Cluster API's and the cloud controller's, openstack://<region>/<id>, whose region may be empty.
func (p *Provider) parseProviderID(text string) (graph.Ref, error) {
	path, ok := strings.CutPrefix(text, providerIDScheme)
	cut := strings.LastIndex(path, "/")
	region, id := strings.TrimPrefix(path[:max(cut, 0)], "/"), strings.ToLower(path[cut+1:])
	if !ok || cut < 0 || strings.Contains(region, "/") || !uuid.MatchString(id) {
		return graph.Ref{}, fmt.Errorf("the provider ID %q is not openstack:///<region>/<server ID> or openstack://<region>/<server ID>", text)
	}
	if region != "" && p.region != "" && !strings.EqualFold(region, p.region) {
		return graph.Ref{}, facts.OutOfScope("the provider ID is in region %s, and the provider is for %s", region, p.region)
	}
	return graph.Ref{Kind: graph.VM, ID: id}, nil
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// goesBy reports whether r is what a name in a spec means.
func (r record) goesBy(name string) bool {
	return strings.EqualFold(name, r.ID) || name == r.Name || r.Kind == graph.IP && name == r.description
}
