package azuresim

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
)

const (
	computeProvider = "Microsoft.Compute"
	networkProvider = "Microsoft.Network"
)

// kinds lists the modelled kinds, each before those that it can hold.
func kinds() []cloudsim.Kind {
	return []cloudsim.Kind{cloudsim.VM, cloudsim.NIC, cloudsim.Disk, cloudsim.IP}
}

func armType(kind cloudsim.Kind) string {
	switch kind {
	case cloudsim.VM:
		return computeProvider + "/virtualMachines"
	case cloudsim.Disk:
		return computeProvider + "/disks"
	case cloudsim.NIC:
		return networkProvider + "/networkInterfaces"
	case cloudsim.IP:
		return networkProvider + "/publicIPAddresses"
	}
	return "Microsoft.Resources/resourceGroups"
}

func kindOf(provider, collection string) (cloudsim.Kind, bool) {
	for _, kind := range kinds() {
		if strings.EqualFold(armType(kind), provider+"/"+collection) {
			return kind, true
		}
	}
	return "", false
}

func isCompute(kind cloudsim.Kind) bool { return kind == cloudsim.VM || kind == cloudsim.Disk }

// armID names a resource or, with no name, a resource group or a collection in it.
type armID struct {
	subscription, group string
	kind                cloudsim.Kind
	name                string
}

func (id armID) subscriptionPath() string { return "/subscriptions/" + id.subscription }
func (id armID) groupPath() string        { return id.subscriptionPath() + "/resourceGroups/" + id.group }

func (id armID) String() string {
	if id.name == "" {
		return id.groupPath()
	}
	return id.groupPath() + "/providers/" + armType(id.kind) + "/" + id.name
}

// key is equal for IDs that name the same thing.
func (id armID) key() string { return strings.ToLower(id.String()) }

// sibling spells the ID of something unmodelled in the same group.
func (id armID) sibling(path string) string { return id.groupPath() + "/providers/" + path }

// match compares a path's segments with a pattern in any letter case, and
// returns those that stand at each "*".
func match(segments []string, pattern ...string) ([]string, bool) {
	if len(segments) != len(pattern) {
		return nil, false
	}
	var values []string
	for i, want := range pattern {
		switch {
		case want == "*" && segments[i] != "":
			values = append(values, segments[i])
		case !strings.EqualFold(want, segments[i]):
			return nil, false
		}
	}
	return values, true
}

func split(path string) []string { return strings.Split(strings.TrimLeft(path, "/"), "/") }

// cutID reads a resource's ID off the front of a path.
func cutID(segments []string) (id armID, rest []string, ok bool) {
	const length = 8
	v, ok := match(segments[:min(length, len(segments))], "subscriptions", "*", "resourceGroups", "*", "providers", "*", "*", "*")
	if !ok {
		return armID{}, nil, false
	}
	kind, ok := kindOf(v[2], v[3])
	return armID{subscription: v[0], group: v[1], kind: kind, name: v[4]}, segments[length:], ok
}

// parseReference reads the ID by which a request's body refers to a resource.
func parseReference(kind cloudsim.Kind, text string) (armID, *problem) {
	id, rest, ok := cutID(split(text))
	if !ok || len(rest) > 0 || id.kind != kind {
		return armID{}, newProblem(http.StatusBadRequest, "LinkedInvalidPropertyId",
			"Property id '%s' is invalid. Expect the fully qualified id of a resource of type '%s'.", text, armType(kind))
	}
	return id, nil
}

// named gives the ID of a name in a group, by default the configured one.
func (c *cloud) named(kind cloudsim.Kind, group, name string) armID {
	return armID{subscription: c.config.Subscription, group: cmp.Or(group, c.config.ResourceGroup), kind: kind, name: name}
}

// qualify turns a test's reference, which may be a bare name, into an ID.
func (c *cloud) qualify(kind cloudsim.Kind, group, nameOrID string) string {
	if strings.HasPrefix(nameOrID, "/") {
		return nameOrID
	}
	return c.named(kind, group, nameOrID).String()
}

// spell writes id as it appears in the body of from. Azure does not preserve
// the case of a group (Azure/azure-sdk-for-java#2014), and one ID's spelling
// changes over time (kubernetes/kubernetes#74882).
func (c *cloud) spell(from *record, id armID) string {
	dice := c.kernel.Roll("case", from.uid, id.key(), strconv.Itoa(from.version))
	if c.config.Switches.NamesVaryInCase && from.id != id {
		id.name = strings.ToUpper(id.name)
	}
	switch dice % 3 {
	case 0:
		id.group = strings.ToUpper(id.group)
	case 1:
		id.group = strings.ToLower(id.group)
		return strings.Replace(id.String(), "/resourceGroups/", "/resourcegroups/", 1)
	}
	return id.String()
}

func checkName(id armID) *problem {
	longest := 80
	if id.kind == cloudsim.VM {
		longest = 64
	}
	if !validName(id.name, longest) {
		return newProblem(http.StatusBadRequest, "InvalidResourceName", "Resource name '%s' is invalid.", id.name)
	}
	return nil
}

func validName(name string, longest int) bool {
	return name != "" && len(name) <= longest && !strings.ContainsAny(name, " \\/\"'[]:|<>+=;,?*@&#%")
}
