package gcp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/graph"
)

// The collections that a path can name, among others.
const (
	instances  = "instances"
	disks      = "disks"
	addresses  = "addresses"
	operations = "operations"
)

const (
	letters = "abcdefghijklmnopqrstuvwxyz"
	digits  = "0123456789"
)

// resourceID is a zonal or regional path. Links to one resource differ in their
// host and API version, so they are compared only in this form.
type resourceID struct {
	project  string
	regional bool
	// location is the zone or the region.
	location, collection, name string
}

// parseID reads a path, or a link that ends in one.
func parseID(text string) (resourceID, bool) {
	s := strings.Split(text, "/")
	if len(s) < 6 {
		return resourceID{}, false
	}
	s = s[len(s)-6:]
	if s[0] != "projects" || s[2] != "zones" && s[2] != "regions" || slices.Contains(s, "") {
		return resourceID{}, false
	}
	return resourceID{project: s[1], regional: s[2] == "regions", location: s[3], collection: s[4], name: s[5]}, true
}

func (id resourceID) String() string { return "projects/" + id.project + "/" + id.inProject() }

func (id resourceID) inProject() string {
	scope := "zones/"
	if id.regional {
		scope = "regions/"
	}
	return scope + id.location + "/" + id.collection + "/" + id.name
}

// kind is empty for anything that this provider does not delete.
func (id resourceID) kind() graph.Kind {
	switch {
	case id.collection == instances && !id.regional:
		return graph.VM
	case id.collection == disks:
		return graph.Disk
	case id.collection == addresses && id.regional:
		return graph.IP
	}
	return ""
}

func (id resourceID) ref() graph.Ref { return graph.Ref{Kind: id.kind(), ID: id.String()} }

func (id resourceID) named(name string) resourceID {
	id.name = name
	return id
}

func (p *Provider) inZone(collection, name string) resourceID {
	return resourceID{project: p.project, location: p.zone, collection: collection, name: name}
}

func (p *Provider) inRegion(collection, name string) resourceID {
	return resourceID{project: p.project, regional: true, location: p.region, collection: collection, name: name}
}

// reaches reports whether id is in the provider's zone or region.
func (p *Provider) reaches(id resourceID) bool {
	return id == p.inZone(id.collection, id.name) || id == p.inRegion(id.collection, id.name)
}

func regionOf(zone string) string { return zone[:max(strings.LastIndexByte(zone, '-'), 0)] }

func only(text, allowed string) bool { return text != "" && strings.Trim(text, allowed) == "" }

// isName follows RFC 1035. A name is thus safe in a path, a filter and a
// pattern, and is never taken for a numeric id.
func isName(name string) bool {
	return only(name, letters+digits+"-") && len(name) <= 63 && only(name[:1], letters) && !strings.HasSuffix(name, "-")
}

func checkName(what, name string) error {
	if !isName(name) {
		return fmt.Errorf("the %s, %q, is not 1 to 63 lower-case letters, digits and hyphens that begin with a letter and end in no hyphen", what, name)
	}
	return nil
}

// checkProject refuses a number, since links spell the project by its ID.
func checkProject(project string) error {
	domain, name, scoped := strings.Cut(project, ":")
	if !scoped && isName(project) || scoped && only(domain, letters+digits+"-.") && isName(name) {
		return nil
	}
	return fmt.Errorf("%q is not a project ID, such as my-project; a project's number will not do", project)
}

func checkZone(zone string) error {
	if region := regionOf(zone); !isName(zone) || region == "" || !only(region[len(region)-1:], digits) {
		return fmt.Errorf("%q is not a zone, such as europe-west1-b", zone)
	}
	return nil
}
