package gcpsim

import (
	"cmp"
	"maps"
	"strconv"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// resource is anything that a path can name.
type resource interface {
	base() *record
	// json gives the resource as the API shows it.
	json(*cloud) any
	// attributes gives what filters can test, beyond the fields that all kinds have.
	attributes() map[string]string
	holders() []cloudsim.Holder
}

// record is what all resources share.
type record struct {
	ref
	// id is that of this incarnation of the name.
	id          string
	created     time.Time
	status      string
	description string
	labels      map[string]string

	visibleAt, listedAt time.Time
	// inserting and deleting are set while such an operation runs.
	inserting, deleting bool
	gone                bool
	// epoch counts the pieces of work begun, so that one overtaken by another lapses.
	epoch int
}

func (r *record) base() *record { return r }

func (c *cloud) newRecord(at ref, status string, age time.Duration) record {
	r := record{ref: at, status: status, created: c.kernel.Now().Add(-age)}
	// Real ids have 18 or 19 digits, which is more than a float64 keeps.
	r.id = strconv.FormatUint(c.kernel.Fresh("id", at.path())>>1|1<<60, 10)
	if at.collection != operations {
		c.names[r.id] = at.name
	}
	return r
}

// hide makes a new resource give 404 for a while, although its name is taken:
// GoogleCloudPlatform/compute-image-tools#542.
func (c *cloud) hide(r *record, d time.Duration) {
	r.visibleAt, r.listedAt = c.in(d), c.in(d)
	if c.Switches.ListsLag {
		r.listedAt = c.in(d + c.draw(c.Staleness.ListMissesNew, "search", r))
	}
}

// save stores a resource, and must follow each change to what filters can test.
func (c *cloud) save(r resource) {
	if b := r.base(); !b.gone {
		c.tables[b.collection].Put(b.key(), r)
	}
}

func (c *cloud) setStatus(r resource, status string) {
	r.base().status = status
	c.save(r)
}

func (c *cloud) remove(r resource, by cloudsim.Agent, forced bool) {
	b := r.base()
	c.kernel.Removed(describe(r), by, forced)
	c.tables[b.collection].Delete(b.key())
	b.gone = true
	b.epoch++
}

// then schedules the next stage of the work on a resource, and supersedes any other.
func (c *cloud) then(r *record, d time.Duration, stage func()) {
	r.epoch++
	epoch := r.epoch
	c.kernel.After(d, func() {
		if r.epoch == epoch {
			stage()
		}
	})
}

// refuseBusy is the answer of googleapis/google-api-python-client#485 and opstrace/opstrace#976.
func (r *record) refuseBusy() error {
	switch {
	case r.gone:
		return notFound(r.path())
	case r.inserting || r.deleting:
		return notReady(r.ref)
	}
	return nil
}

// stored returns the resource at a name or a numeric id, even one that is still hidden.
func (c *cloud) stored(at ref) (resource, bool) {
	table := c.tables[at.collection]
	if table == nil || at.project != c.Project {
		return nil, false
	}
	if !numeric(at.name) {
		return table.Get(at.key())
	}
	for _, key := range table.Find(indexKey(at.scope, "id", at.name)) {
		return table.Get(key)
	}
	return nil, false
}

// find returns a resource that calls can see.
func find[R resource](c *cloud, at ref) (found R, err error) {
	r, _ := c.stored(at)
	if typed, ok := r.(R); ok && (c.kernel.Staging() || !c.kernel.Now().Before(r.base().visibleAt)) {
		return typed, nil
	}
	return found, notFound(at.path())
}

// checkNew refuses a name that is taken, also by a resource that is still being
// made or deleted: dstackai/dstack#989.
func (c *cloud) checkNew(at ref, labels map[string]string) error {
	if err := cmp.Or(at.scope.check(), checkName("resource.name", at.name), checkLabels(labels)); err != nil {
		return err
	}
	if _, taken := c.stored(at); taken {
		return alreadyExists(at)
	}
	return nil
}

func describe(r resource) cloudsim.Resource {
	b := r.base()
	return cloudsim.Resource{
		Kind: b.collection.kind(), Name: b.name, ID: b.path(), UID: b.id, State: b.status,
		Tags: maps.Clone(b.labels), Created: b.created, Holders: r.holders(),
	}
}
