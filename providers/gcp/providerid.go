package gcp

import (
	"fmt"
	"strings"

	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

const providerIDScheme = "gce://"

// ZoneOf returns the zone that a provider ID names, or "" if it is none. CAPG's own idea
// of a machine's zone can change while the instance stays where it is.
func ZoneOf(providerID string) string {
	if s, ok := splitProviderID(providerID); ok {
		return s[1]
	}
	return ""
}

// splitProviderID returns the project, the zone and the name.
func splitProviderID(text string) ([]string, bool) {
	path, ok := strings.CutPrefix(text, providerIDScheme)
	s := strings.Split(strings.TrimPrefix(path, "/"), "/")
	return s, ok && len(s) == 3 && s[0] != "" && s[1] != "" && isName(s[2])
}

// parseProviderID returns the instance's name from MCM's form, which has three
// slashes, or from that of Cluster API and the cloud controller, which has two.
func (p *Provider) parseProviderID(text string) (string, error) {
	switch s, ok := splitProviderID(text); {
	case !ok:
		return "", fmt.Errorf("the provider ID %q is neither gce://<project>/<zone>/<name> nor gce:///<project>/<zone>/<name>", text)
	case s[0] != p.project:
		return s[2], facts.OutOfScope("the provider ID names project %q, and the provider is for %s", s[0], p.project)
	case s[1] != p.zone:
		// A read in the wrong zone gives the same 404 as an instance that has gone.
		return s[2], facts.OutOfScope("the provider ID names zone %q, and the provider is for %s", s[1], p.zone)
	default:
		return s[2], nil
	}
}
