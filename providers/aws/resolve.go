package aws

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

const providerIDScheme = "aws:///"

// Resolve implements [cleanup.Provider]. An expected resource is given by its
// ID or by its Name tag. An expected VM is another name of the machine's: a Name
// tag, or CAPA's MachineName.
func (p *Provider) Resolve(m cleanup.Machine) (cleanup.Machine, error) {
	if err := facts.CheckMachine(m, graph.VM, graph.NIC, graph.Disk, graph.IP, SpotRequest, DedicatedHost); err != nil {
		return m, err
	}
	names := []string{m.Name}
	for _, expected := range m.Expect {
		if kind := kindOfID(expected.Name); kind != "" && (kind != expected.Kind || kind == graph.VM) {
			return m, fmt.Errorf("%s is not what an expected %s is named by; an instance's ID goes into the provider ID", expected.Name, expected.Kind)
		}
		if expected.Kind == DedicatedHost && kindOfID(expected.Name) == "" {
			return m, fmt.Errorf("%q is not the ID of a Dedicated Host", expected.Name)
		}
		names = append(names, expected.Name)
	}
	for _, name := range names {
		if utf8.RuneCountInString(escape(name)) > maxFilterLength {
			return m, fmt.Errorf("the name %.40q... is too long for EC2 to search for", name)
		}
	}
	if m.ProviderID != "" {
		_, err := p.parseProviderID(m.ProviderID)
		return m, err
	}
	if kindOfID(m.Name) == graph.VM {
		// As a name it would match nothing, and the instance would be reported gone.
		return m, fmt.Errorf("%s is an instance's ID; give it as the provider ID %s%s/%[1]s", m.Name, providerIDScheme, p.region)
	}
	return m, nil
}

// parseProviderID returns the instance of MCM's form, aws:///<region>/<id>, or of
// Cluster API's and the cloud controller's, aws:///<zone>/<id>.
func (p *Provider) parseProviderID(text string) (string, error) {
	path, ok := strings.CutPrefix(text, providerIDScheme)
	place, id, cut := strings.Cut(path, "/")
	if !cut {
		place, id = "", path
	}
	if !ok || kindOfID(id) != graph.VM {
		return "", fmt.Errorf("the provider ID %q is not aws:///<region or zone>/<instance ID>", text)
	}
	if zone, ok := strings.CutPrefix(place, p.region); place != "" && (!ok || zone != "" && zone[0] >= '0' && zone[0] <= '9') {
		return "", facts.OutOfScope("the provider ID is in %s, and the provider is for region %s", place, p.region)
	}
	return id, nil
}

func (p *Provider) providerID(convention cleanup.Convention, id, zone string) string {
	return providerIDScheme + conventionOf(convention).providerIDPlace(p.region, zone) + "/" + id
}

// kindOfID returns the kind of resource that text is the ID of, or "".
func kindOfID(text string) graph.Kind {
	prefix, serial, _ := strings.Cut(text, "-")
	if prefix == "sir" && len(serial) >= 8 && strings.Trim(serial, "0123456789abcdefghijklmnopqrstuvwxyz") == "" {
		return SpotRequest
	}
	if len(serial) != 8 && len(serial) != 17 || strings.Trim(serial, "0123456789abcdef") != "" {
		return ""
	}
	switch prefix {
	case "i":
		return graph.VM
	case "vol":
		return graph.Disk
	case "eni":
		return graph.NIC
	case "h":
		return DedicatedHost
	case "eipalloc":
		return graph.IP
	}
	return ""
}
