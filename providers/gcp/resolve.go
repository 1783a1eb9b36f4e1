package gcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// Resolve implements [cleanup.Provider]. If the provider ID names an instance,
// that is the machine's name from here on.
func (p *Provider) Resolve(m cleanup.Machine) (cleanup.Machine, error) {
	if err := facts.CheckMachine(m, graph.Disk, graph.IP); err != nil {
		return m, err
	}
	if m.ProviderID != "" {
		name, err := p.parseProviderID(m.ProviderID)
		if err != nil {
			return m, err
		}
		// Those would be the resources of one machine, and the instance of another.
		if (m.AllInstances || len(m.Expect) > 0) && name != m.Name {
			return m, fmt.Errorf("the provider ID names another one, %s; to give a spec or ask for every instance, use that name", name)
		}
		m.Name = name
	}
	if err := checkName("instance's name", m.Name); err != nil {
		return m, err
	}
	for _, expected := range m.Expect {
		if _, err := p.expectedIDs(expected); err != nil {
			return m, err
		}
	}
	var err error
	m.Owner, err = p.resolveOwner(m.Owner)
	return m, err
}

func (p *Provider) resolveOwner(owner cleanup.Owner) (cleanup.Owner, error) {
	for _, key := range slices.Sorted(maps.Keys(owner.Tags)) {
		if value := owner.Tags[key]; !fitsLabel(key) || !fitsLabel(value) {
			return owner, fmt.Errorf("the owner tag %q can match nothing: labels and network tags have "+
				"at most 63 lower-case letters, digits, hyphens and underscores", key+"="+value)
		}
	}
	// Marks are searched for across the region, where another zone may hold a
	// machine of the same name.
	if prefix := p.zone + "/"; !strings.HasPrefix(owner.Namespace, prefix) {
		owner.Namespace = prefix + owner.Namespace
	}
	return owner, nil
}

// fitsLabel follows https://docs.cloud.google.com/compute/docs/labeling-resources.
func fitsLabel(text string) bool {
	return utf8.RuneCountInString(text) <= 63 && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.Ll, unicode.Lo, unicode.N) && r != '_' && r != '-'
	})
}

// expectedIDs returns what a name, a path or a link can mean, the likeliest
// first: a disk's bare name may be zonal or regional.
func (p *Provider) expectedIDs(expected cleanup.Expected) ([]resourceID, error) {
	id, isPath := parseID(expected.Name)
	if !isPath {
		return p.withName(expected.Kind, expected.Name), checkName("expected "+string(expected.Kind), expected.Name)
	}
	switch {
	case id.kind() != expected.Kind || !isName(id.name):
		return nil, fmt.Errorf("%q is not the path of a %s", expected.Name, expected.Kind)
	case !p.reaches(id):
		return nil, fmt.Errorf("the expected %s is %s, and the provider is for %s in project %s", expected.Kind, id, p.zone, p.project)
	}
	return []resourceID{id}, nil
}

// withName returns the places in which a machine's disk or address can be.
func (p *Provider) withName(kind graph.Kind, name string) []resourceID {
	switch kind {
	case graph.Disk:
		return []resourceID{p.inZone(disks, name), p.inRegion(disks, name)}
	case graph.IP:
		return []resourceID{p.inRegion(addresses, name)}
	}
	return nil
}
