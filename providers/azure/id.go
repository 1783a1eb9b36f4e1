package azure

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/machinegraph/machinegraph/graph"
)

// resourceID is the ID of a VM, a NIC, a disk, a public IP or a NAT rule. Azure ignores the
// case of an ID and does not preserve it, so all but the name is lower case, and
// ref gives the form to compare.
type resourceID struct {
	subscription, group string
	kind                graph.Kind
	name                string
	// balancer is the load balancer of a NAT rule.
	balancer string
}

func armTypes() map[graph.Kind]string {
	return map[graph.Kind]string{
		graph.VM:   "Microsoft.Compute/virtualMachines",
		graph.Disk: "Microsoft.Compute/disks",
		graph.NIC:  "Microsoft.Network/networkInterfaces",
		graph.IP:   "Microsoft.Network/publicIPAddresses",
	}
}

func (id resourceID) String() string {
	if id.kind == NATRule {
		return id.balancerPath() + "/inboundNatRules/" + id.name
	}
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/%s/%s", id.subscription, id.group, armTypes()[id.kind], id.name)
}

func (id resourceID) ref() graph.Ref {
	return graph.Ref{Kind: id.kind, ID: strings.ToLower(id.String())}
}

// idOf returns the ID of a resource in the provider's own group.
func (p *Provider) idOf(kind graph.Kind, name string) resourceID {
	return resourceID{subscription: strings.ToLower(p.subscription), group: strings.ToLower(p.group), kind: kind, name: name}
}

func (p *Provider) reaches(id resourceID) bool {
	return strings.EqualFold(id.subscription, p.subscription)
}

// parseID accepts only the ID of a resource of one of the provider's kinds.
func parseID(text string) (resourceID, bool) {
	if id, ok := parseNATRuleID(text); ok {
		return id, true
	}
	id, rest, ok := cutID(text)
	return id, ok && rest == 0
}

// cutID also accepts the ID of a part of a VM, a NIC, a disk or a public IP, and counts the segments that follow.
func cutID(text string) (id resourceID, rest int, ok bool) {
	s := strings.Split(text, "/")
	if len(s) < 9 || s[0] != "" || !strings.EqualFold(s[1], "subscriptions") ||
		!strings.EqualFold(s[3], "resourceGroups") || !strings.EqualFold(s[5], "providers") {
		return id, 0, false
	}
	for kind, armType := range armTypes() {
		if strings.EqualFold(s[6]+"/"+s[7], armType) {
			id = resourceID{subscription: strings.ToLower(s[2]), group: strings.ToLower(s[4]), kind: kind, name: s[8]}
			return id, len(s) - 9, checkName("", s[2]) == nil && checkName("", s[4]) == nil && checkName("", s[8]) == nil
		}
	}
	return id, 0, false
}

// outside stands for a holder that this provider does not manage, named by its type.
func outside(text string) graph.Resource {
	r := graph.Resource{Ref: graph.Ref{Kind: "resource", ID: strings.ToLower(text)}, State: graph.Outside}
	if s := strings.Split(text, "/"); len(s) >= 9 && s[7] != "" {
		r.Kind, r.Name = graph.Kind(strings.ToLower(s[7])), s[8]
	}
	return r
}

// checkName admits what Azure does in the names that go into an ID, and so
// nothing that could change the meaning of a URL or a filter.
func checkName(what, name string) error {
	illegal := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.()", r)
	}
	switch {
	case name == "":
		return fmt.Errorf("the %s is empty", what)
	case len(name) > 256 || strings.ContainsFunc(name, illegal) || strings.HasSuffix(name, "."):
		return fmt.Errorf("the %s %q is not a name that Azure allows", what, name)
	}
	return nil
}
