package azuresim

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// Provisioning states, which are also the statuses of an operation.
const (
	creating   = "Creating"
	updating   = "Updating"
	deleting   = "Deleting"
	succeeded  = "Succeeded"
	failed     = "Failed"
	canceled   = "Canceled"
	inProgress = "InProgress"
)

// cloud is the state of a subscription, and the kernel's protocol.
type cloud struct {
	kernel *kernel.Kernel
	config Config

	groups     map[string]*group     // by lower-case name
	operations map[string]*operation // by ID
	locks      map[string][]*lock    // by lower-case scope
	addresses  map[string]*nic       // by private address
	balancers  map[string]*balancer  // by lower-case ID
	tagged     map[indexKey]map[*record]bool
	agreed     map[string]bool // by the key of a purchase plan
}

// resource is a VM, a NIC, a disk or a public IP.
type resource interface {
	base() *record
	// body is what a GET answers.
	body(*cloud) any
	holders() []cloudsim.Holder
}

// record is what every resource has.
type record struct {
	id       armID
	uid      string
	location string
	tags     map[string]string
	created  time.Time
	state    string
	// settled is when its last operation ended.
	settled time.Time
	version int
	running *operation
	gone    bool
	// needsRewrite makes every delete fail until a PUT has succeeded: Azure/ARO-RP#2034.
	needsRewrite bool

	inGet, inList visibility
	// indexed are its tags as Resource Manager's index has them.
	indexed map[string]string
}

func (r *record) base() *record { return r }

// touch notes a change, which gives the resource a new ETag.
func (r *record) touch() { r.version++ }

// etag is a quoted counter on a VM and a weak GUID on Network's resources, as
// in the recordings.
func (r *record) etag() string {
	if r.id.kind == cloudsim.VM {
		return strconv.Quote(strconv.Itoa(r.version))
	}
	serial := strconv.FormatInt(int64(r.version), 16)
	return `W/"` + r.uid[:24] + strings.Repeat("0", 12-len(serial)) + serial + `"`
}

func (r *record) beingDeleted() bool { return r.running != nil && r.running.verb == cloudsim.Delete }

func (c *cloud) newRecord(id armID, location string, tags map[string]string) record {
	return record{id: id, location: location, tags: maps.Clone(tags), created: c.kernel.Now(), state: succeeded, version: 1}
}

// find returns the resource that exists under id, or nil.
func (c *cloud) find(id armID) resource {
	g := c.group(id)
	if g == nil {
		return nil
	}
	return g.shelves[id.kind].live[strings.ToLower(id.name)]
}

// lookup is find for a caller that knows the type.
func lookup[R resource](c *cloud, id armID) (R, bool) {
	r, ok := c.find(id).(R)
	return r, ok
}

// add brings a resource into being, in a group that exists.
func (c *cloud) add(r resource) {
	rec := r.base()
	g := c.group(rec.id)
	rec.id.subscription, rec.id.group = c.config.Subscription, g.id.group
	rec.uid = c.kernel.FreshUUID("resource", rec.id.key())
	c.hideAtFirst(rec)
	c.index(rec, rec.tags)
	g.shelves[rec.id.kind].put(r)
}

// remove ends a resource. Its caller sees to what it held.
func (c *cloud) remove(r resource, by cloudsim.Agent, forced bool) {
	rec := r.base()
	c.kernel.Removed(describe(r), by, forced)
	if op := rec.running; op != nil {
		outcome := preempted(rec.id.kind)
		if op.verb == cloudsim.Delete {
			outcome = nil
		}
		c.conclude(op, outcome)
	}
	rec.gone = true
	delete(c.locks, rec.id.key())
	c.group(rec.id).shelves[rec.id.kind].bury(r, c)
}

// Resources implements [kernel.Protocol].
func (c *cloud) Resources() []cloudsim.Resource {
	all := c.natRules()
	for _, g := range c.groups {
		for _, s := range g.shelves {
			for _, r := range s.live {
				all = append(all, describe(r))
			}
		}
	}
	return all
}

func describe(r resource) cloudsim.Resource {
	rec := r.base()
	return cloudsim.Resource{
		Kind:    rec.id.kind,
		Name:    rec.id.name,
		ID:      rec.id.String(),
		UID:     rec.uid,
		State:   rec.state,
		Tags:    maps.Clone(rec.tags),
		Created: rec.created,
		Holders: r.holders(),
	}
}

// later runs f after a draw from span that is fixed by the resource and the reason.
func (c *cloud) later(span cloudsim.Span, r *record, reason string, f func()) {
	if d := c.kernel.Draw(span, reason, r.uid, strconv.Itoa(r.version)); d > 0 {
		c.kernel.After(d, f)
	} else {
		f()
	}
}
