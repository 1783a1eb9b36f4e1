package gcpsim

import (
	"path"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// linkBase starts every link, although clients call another host.
const linkBase = "https://www.googleapis.com/compute/v1/"

// collection is a kind of resource, as paths name it.
type collection string

const (
	instances      collection = "instances"
	disks          collection = "disks"
	addresses      collection = "addresses"
	operations     collection = "operations"
	instanceGroups collection = "instanceGroups"
)

func (c collection) kind() cloudsim.Kind {
	switch c {
	case instances:
		return cloudsim.VM
	case disks:
		return cloudsim.Disk
	case addresses:
		return cloudsim.IP
	case instanceGroups:
		return groupKind
	}
	return cloudsim.Operation
}

func (c collection) singular() string {
	if c == addresses {
		return "address"
	}
	return strings.TrimSuffix(string(c), "s")
}

// scope is "zones/Z" or "regions/R".
type scope string

func zoneScope(zone string) scope     { return scope("zones/" + zone) }
func regionScope(region string) scope { return scope("regions/" + region) }

func (s scope) zonal() bool  { return strings.HasPrefix(string(s), "zones/") }
func (s scope) name() string { return path.Base(string(s)) }

func (s scope) region() scope {
	if dash := strings.LastIndexByte(s.name(), '-'); s.zonal() && dash >= 0 {
		return regionScope(s.name()[:dash])
	}
	return s
}

// check accepts names such as europe-west1 and europe-west1-b.
func (s scope) check() error {
	field, parts := "region", strings.Split(s.name(), "-")
	valid := len(parts) == 2
	if s.zonal() {
		field, valid = "zone", len(parts) == 3 && len(parts[2]) == 1 && parts[2] >= "a" && parts[2] <= "f"
	}
	if !valid || !validName(s.name()) || strings.TrimRight(parts[1], digits) == parts[1] {
		return invalidField(field, s.name(), "Unknown "+field+".")
	}
	return nil
}

// ref is where a resource is. In a request the name may be a numeric id.
type ref struct {
	project    string
	scope      scope
	collection collection
	name       string
}

// parseRef reads a link, or a path that may lack the project.
func parseRef(link, project string) (ref, bool) {
	if _, rest, isURL := strings.Cut(link, "/compute/v1/"); isURL {
		link = rest
	}
	parts := strings.Split(strings.TrimPrefix(link, "/"), "/")
	if len(parts) > 2 && parts[0] == "projects" {
		project, parts = parts[1], parts[2:]
	}
	if len(parts) != 4 || parts[0] != "zones" && parts[0] != "regions" {
		return ref{}, false
	}
	return ref{project, scope(parts[0] + "/" + parts[1]), collection(parts[2]), parts[3]}, true
}

func (r ref) scopePath() string { return "projects/" + r.project + "/" + string(r.scope) }
func (r ref) path() string      { return path.Join(r.scopePath(), string(r.collection), r.name) }
func (r ref) link() string      { return linkBase + r.path() }

// key orders a table by scope and then by name.
func (r ref) key() string { return string(r.scope) + "/" + r.name }

func (r ref) named(name string) ref {
	r.name = name
	return r
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
)

func numeric(name string) bool {
	return name != "" && name[0] != '0' && len(name) <= 20 && strings.Trim(name, digits) == ""
}

// validName is RFC 1035, as google.golang.org/api/compute/v1/compute-api.json has it.
func validName(name string) bool {
	return name != "" && len(name) <= 63 && strings.Trim(name, letters+digits+"-") == "" &&
		strings.Contains(letters, name[:1]) && !strings.HasSuffix(name, "-")
}

func checkName(field, name string) error {
	if !validName(name) {
		return invalidField(field, name, "Must be a match of regex '(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)'")
	}
	return nil
}
