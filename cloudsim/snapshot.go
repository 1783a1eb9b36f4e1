package cloudsim

import (
	"strings"
	"time"
)

// Snapshot is the truth about a simulated cloud at one instant.
type Snapshot struct {
	Time time.Time
	// Resources are those that exist, by kind, name and UID. One that is still
	// being created or deleted exists; a terminated EC2 instance does not.
	Resources []Resource
	// Removed are those that existed once, in the order in which they went.
	Removed []Removal
	// InTransit are the calls that [Fault.LandAfter] still holds back.
	InTransit []Call
}

// Resource is one resource, described alike for every cloud.
type Resource struct {
	Kind Kind
	// Name is the resource's name, or on AWS its Name tag.
	Name string
	// ID is the cloud's identifier. A successor with the same name may reuse it.
	ID string
	// UID is never reused.
	UID string
	// State is the cloud's own word.
	State   string
	Tags    map[string]string
	Created time.Time
	// Holders are the resources that this one is attached to.
	Holders []Holder
}

// Holder is the other end of an attachment.
type Holder struct {
	UID string
	// Cascade is set if the cloud deletes the held resource with its holder.
	Cascade bool
}

// Agent says what removed a resource.
type Agent string

// The agents.
const (
	ByCall    Agent = "call"    // a client's delete of this resource
	ByCascade Agent = "cascade" // the removal of its holder
	ByCloud   Agent = "cloud"   // an eviction, a failed create's rollback, or the test itself
)

// Removal records the end of a resource.
type Removal struct {
	Resource
	Time time.Time
	By   Agent
	// Forced is set on a VM whose shutdown was cut short at a client's request.
	Forced bool
}

// Find returns the first existing resource of a kind that has the given name
// or ID, in any letter case.
func (s Snapshot) Find(kind Kind, nameOrID string) (Resource, bool) {
	for _, r := range s.Resources {
		if r.Kind == kind && (strings.EqualFold(r.Name, nameOrID) || strings.EqualFold(r.ID, nameOrID)) {
			return r, true
		}
	}
	return Resource{}, false
}

// Names lists the existing resources as "kind/name", for comparing end states.
func (s Snapshot) Names() []string {
	var names []string
	for _, r := range s.Resources {
		names = append(names, string(r.Kind)+"/"+r.Name)
	}
	return names
}
