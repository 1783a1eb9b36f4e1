package azure

import (
	"fmt"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// Resolve implements [cleanup.Provider]. If the provider ID names a VM, that is
// the machine's name from here on.
func (p *Provider) Resolve(m cleanup.Machine) (cleanup.Machine, error) {
	if err := facts.CheckMachine(m, graph.NIC, graph.Disk, graph.IP, NATRule); err != nil {
		return m, err
	}
	if m.ProviderID != "" {
		named, err := p.parseProviderID(m.ProviderID)
		if err != nil {
			return m, err
		}
		// Those would be the resources of one machine, and the VM of another.
		shortened := len(m.Expect) == 0 && strings.EqualFold(named.name, conventionOf(m.Owner.Convention).shortName(m.Name))
		if (m.AllInstances || len(m.Expect) > 0) && !strings.EqualFold(named.name, m.Name) && !shortened {
			return m, fmt.Errorf("the provider ID names another VM, %s; to give a spec or ask for every instance, use that name", named.name)
		}
		m.Name = named.name
	}
	if err := checkName("VM's name", m.Name); err != nil {
		return m, err
	}
	m.Name = strings.ToLower(m.Name)
	m.NothingRetained = true // A cascade flag that is off retains nothing here.
	for _, expected := range m.Expect {
		if _, err := p.expectedID(expected); err != nil {
			return m, err
		}
	}
	var err error
	m.Owner, err = p.resolveOwner(m.Owner)
	return m, err
}

func (p *Provider) resolveOwner(owner cleanup.Owner) (cleanup.Owner, error) {
	tags := make(map[string]string, len(owner.Tags))
	for key, value := range owner.Tags {
		if strings.ContainsAny(key, `<>%&\?/`) {
			return owner, fmt.Errorf(`the owner tag %q can match nothing: Azure allows none of < > %% & \ ? / in a key`, key)
		}
		if _, twice := tags[strings.ToLower(key)]; twice {
			return owner, fmt.Errorf("the owner tag %q is given twice: Azure ignores the case of keys", strings.ToLower(key))
		}
		tags[strings.ToLower(key)] = value
	}
	owner.Tags = tags
	// Marks are searched for across the subscription, where another group may
	// hold a cluster and a machine of the same names.
	if prefix := strings.ToLower(p.group) + "/"; !strings.HasPrefix(owner.Namespace, prefix) {
		owner.Namespace = prefix + owner.Namespace
	}
	return owner, nil
}

// expectedID reads a name in the provider's group, or a full ID.
func (p *Provider) expectedID(expected cleanup.Expected) (resourceID, error) {
	switch balancer, rule, _ := strings.Cut(expected.Name, "/"); {
	case strings.HasPrefix(expected.Name, "/"):
	case expected.Kind == NATRule:
		return p.natRuleID(balancer, rule)
	default:
		return p.idOf(expected.Kind, expected.Name), checkName("expected "+string(expected.Kind), expected.Name)
	}
	id, ok := parseID(expected.Name)
	switch {
	case !ok || id.kind != expected.Kind:
		return id, fmt.Errorf("%q is not the ID of a %s", expected.Name, expected.Kind)
	case !p.reaches(id):
		return id, fmt.Errorf("the expected %s is in subscription %s, and the provider is for %s", id.kind, id.subscription, p.subscription)
	}
	return id, nil
}
