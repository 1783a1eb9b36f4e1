package awssim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// resource is anything that has an ID and tags.
type resource interface {
	base() *record
	// describe gives the resource for a snapshot, and whether it counts as existing.
	describe() (cloudsim.Resource, bool)
	// publish sends its present state on the way to the Describe calls.
	publish(*cloud)
}

// record is what all resources share.
type record struct {
	id      string
	created time.Time
	tags    map[string]tagXML
	managed bool
	visibility
	// epoch counts the changes of state, so that work overtaken by one lapses.
	epoch int
}

func (r *record) base() *record { return r }

// newRecord starts a resource. Its ID derives from key and its tags.
func (c *cloud) newRecord(prefix, key string, tags map[string]string, created time.Time) record {
	r := record{id: c.freshID(prefix, key+fmt.Sprint(tags)), created: created, tags: map[string]tagXML{}}
	r.visibility = c.newVisibility(c.kernel.Draw(c.lag(c.Staleness.ReadMissesNew), "new", r.id), r.id)
	for key, value := range tags {
		r.tags[key] = tagXML{Key: key, Value: value}
	}
	return r
}

func (c *cloud) freshID(prefix, key string) string {
	for {
		dice := c.kernel.Fresh(prefix, key)
		id := fmt.Sprintf("%s-0%016x", prefix, dice)
		if prefix == spotPrefix {
			id = fmt.Sprintf("%s-%08x", prefix, dice>>32)
		}
		if c.resources[id] == nil {
			return id
		}
	}
}

func (c *cloud) add(r resource) {
	c.resources[r.base().id] = r
	r.publish(c)
}

// then schedules the end of the work that starts now, which supersedes any under way.
func (c *cloud) then(r *record, d time.Duration, finish func()) {
	r.epoch++
	epoch := r.epoch
	c.kernel.After(d, func() {
		if r.epoch == epoch {
			finish()
		}
	})
}

func (c *cloud) recordRemoval(r resource, by cloudsim.Agent, forced bool) {
	described, _ := r.describe()
	c.kernel.Removed(described, by, forced)
}

func (r *record) resource(kind cloudsim.Kind, state string) cloudsim.Resource {
	tags := make(map[string]string, len(r.tags))
	for key, tag := range r.tags {
		tags[key] = tag.Value
	}
	return cloudsim.Resource{Kind: kind, Name: tags[nameTag], ID: r.id, UID: r.id, State: state, Tags: tags, Created: r.created}
}

func (r *record) listing() listing {
	l := listing{
		Tags:       slices.SortedFunc(maps.Values(r.tags), func(a, b tagXML) int { return cmp.Compare(a.Key, b.Key) }),
		Operator:   &operatorXML{Managed: r.managed},
		visibility: r.visibility,
	}
	if r.managed {
		l.Operator.Principal = "eks.amazonaws.com"
	}
	return l
}

// refuseManaged keeps the account's own callers off a resource that a service operates.
func (r *record) refuseManaged() error {
	if r.managed {
		return refusal(codeNotPermitted, "The resource '%s' is managed by a service and cannot be changed.", r.id)
	}
	return nil
}
