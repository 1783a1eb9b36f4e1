// Package pasted reads an ID as a cloud's console, its command line or Kubernetes shows it.
package pasted

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/machinegraph/machinegraph/graph"
)

// ID is what a text says without any call.
type ID struct {
	Cloud string
	// Place holds the values of the flags that it implies, by name.
	Place map[string]string
	// Region is set, and no zone, for a regional resource on GCP.
	Region string
	// Kind is empty where the ID does not tell.
	Kind graph.Kind
	// Name is the resource's name or, where names are not unique, its ID.
	Name string
	// Path is the end of the resource's ID, in lower case.
	Path string
	// ProviderID is the text, if that is one.
	ProviderID string
	// Bare is set for an ID that could be a machine's name too.
	Bare bool
}

const (
	awsID   = `((i|vol|eni|eipalloc)-[0-9a-f]{8}(?:[0-9a-f]{9})?)`
	uuid    = `([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`
	segment = `([^/?#\s]+)`
)

var (
	armID = regexp.MustCompile(`(?i)/subscriptions/` + segment + `/resourceGroups/` + segment +
		`/providers/Microsoft\.(?:Compute|Network)/(virtualMachines|disks|networkInterfaces|publicIPAddresses)/` + segment + `(.*)`)
	// armTail is what may follow, besides the name of a portal's page. Anything else names a child, such as a VM's extension.
	armTail         = regexp.MustCompile(`(?i)^(/?|/ipConfigurations/[^/]+)$`)
	azureByLocation = regexp.MustCompile(`(?i)^azure:///` + segment + `/` + segment + `$`)
	arn             = regexp.MustCompile(`^arn:aws[a-z-]*:ec2:([a-z0-9-]+):\d*:[a-z-]+/` + awsID + `$`)
	awsProviderID   = regexp.MustCompile(`^aws:///(?:([a-z]+(?:-[a-z]+)+-\d+)[a-z0-9-]*/)?` + awsID + `$`)
	bareAWS         = regexp.MustCompile(`^` + awsID + `$`)
	selfLink        = regexp.MustCompile(`(?:^|/)projects/` + segment + `/(zones|regions)/` + segment + `/(instances|disks|addresses)/` + segment + `$`)
	gceProviderID   = regexp.MustCompile(`^gce:///?` + segment + `/` + segment + `/` + segment + `$`)
	openstackID     = regexp.MustCompile(`(?i)^openstack:///?([^/]*)/` + uuid + `$`)
	bareUUID        = regexp.MustCompile(`(?i)^` + uuid + `$`)
)

func kindOf(word string) graph.Kind {
	return map[string]graph.Kind{
		"i": graph.VM, "virtualmachines": graph.VM, "instances": graph.VM,
		"vol": graph.Disk, "disks": graph.Disk,
		"eni": graph.NIC, "networkinterfaces": graph.NIC,
		"eipalloc": graph.IP, "publicipaddresses": graph.IP, "addresses": graph.IP,
	}[strings.ToLower(word)]
}

// Parse reports whether text is the ID of a VM or of a part. It ignores the quotes that come along from JSON.
func Parse(text string) (id ID, ok bool) {
	text = strings.Trim(text, " \t\r\n\"',")
	var m []string
	matches := func(pattern *regexp.Regexp) bool { m = pattern.FindStringSubmatch(text); return m != nil }
	switch {
	case strings.ContainsFunc(text, separates):
		return ID{}, false
	case matches(armID) && (armTail.MatchString(m[5]) || strings.HasPrefix(text, "https://") && strings.Contains(text, "#") && strings.Count(m[5], "/") == 1):
		id = ID{Cloud: "azure", Place: map[string]string{"subscription": m[1], "resource-group": m[2]}, Kind: kindOf(m[3]), Name: m[4], Path: m[3] + "/" + m[4]}
	case matches(azureByLocation):
		id = ID{Cloud: "azure", Kind: graph.VM, Name: m[2], Path: "virtualMachines/" + m[2], ProviderID: text}
	case matches(arn), matches(awsProviderID):
		id = ID{Cloud: "aws", Place: map[string]string{"region": m[1]}, Kind: kindOf(m[3]), Name: m[2], Path: m[2]}
	case matches(bareAWS):
		id = ID{Cloud: "aws", Kind: kindOf(m[2]), Name: m[1], Path: m[1], Bare: true}
	case matches(selfLink):
		id = ID{Cloud: "gcp", Place: map[string]string{"project": m[1], "zone": m[3]}, Kind: kindOf(m[4]), Name: m[5], Path: strings.Join(m[2:], "/")}
		if m[2] == "regions" {
			id.Region, id.Place["zone"] = m[3], ""
		}
	case matches(gceProviderID):
		id = ID{Cloud: "gcp", Place: map[string]string{"project": m[1], "zone": m[2]}, Kind: graph.VM, Name: m[3], Path: "zones/" + m[2] + "/instances/" + m[3]}
	case matches(openstackID):
		id = ID{Cloud: "openstack", Place: map[string]string{"region": m[1]}, Kind: graph.VM, Name: strings.ToLower(m[2]), Path: m[2]}
	case matches(bareUUID):
		id = ID{Cloud: "openstack", Name: strings.ToLower(m[1]), Path: m[1], Bare: true}
	default:
		return ID{}, false
	}
	id.Path = strings.ToLower(id.Path)
	return id, true
}

func separates(c rune) bool { return c == ',' || unicode.IsSpace(c) }

// Several reports whether text is a list of IDs.
func Several(text string) bool {
	pieces := strings.FieldsFunc(text, separates)
	return len(pieces) > 1 && !slices.ContainsFunc(pieces, func(piece string) bool { _, ok := Parse(piece); return !ok })
}

// Means reports whether ref is the resource, given that it is in the ID's place.
func (id ID) Means(ref graph.Ref) bool {
	return (id.Kind == "" || id.Kind == ref.Kind) && strings.HasSuffix("/"+strings.ToLower(ref.ID), "/"+id.Path)
}
