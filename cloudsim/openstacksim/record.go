package openstacksim

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/store"
)

// resource is anything that a snapshot shows.
type resource interface {
	base() *record
	// attributes gives what filters can test, beyond the fields of the record.
	attributes() map[string]string
	holders(*cloud) []cloudsim.Holder
}

// record is what all resources share.
type record struct {
	kind                           cloudsim.Kind
	id, project, name, description string
	status                         string
	created, updated               time.Time
	metadata                       map[string]string
	tags                           []string
	// revision is Neutron's count of changes.
	revision int
	// task is Nova's task state.
	task string

	gone bool
	// epoch counts the pieces of work begun, so that one overtaken by another lapses.
	epoch int
	// tries counts the attempts at each step, for the faults that metadata asks for.
	tries map[string]int
}

func (r *record) base() *record { return r }

// newRecord completes a record. Its UUID follows from its name and from what it is made for,
// so that the order of parallel calls does not change it.
func (c *cloud) newRecord(r record, madeFor string, age time.Duration) record {
	r.id = c.kernel.FreshUUID(string(r.kind), r.name, madeFor)
	r.project = cmp.Or(r.project, Project)
	r.created = c.kernel.Now().Add(-age)
	r.updated, r.tries = r.created, map[string]int{}
	r.metadata, r.tags = maps.Collect(maps.All(r.metadata)), append([]string{}, r.tags...)
	c.names[r.id] = r.name
	return r
}

func (c *cloud) touch(r *record) {
	r.updated = c.kernel.Now()
	r.revision++
}

// then schedules the next stage of the work on a resource, and supersedes any other.
func (c *cloud) then(r *record, d time.Duration, stage func()) {
	r.epoch++
	epoch := r.epoch
	c.kernel.After(d, func() {
		if r.epoch == epoch && !r.gone {
			stage()
		}
	})
}

// askedFault reads the metadata keys that the real services of scripts/openstack obey too:
// how much longer this attempt at a step takes, and whether it fails.
func (r *record) askedFault(step string) (delay time.Duration, fails bool) {
	seconds, _ := strconv.ParseFloat(r.metadata["fault-"+step+"-seconds"], 64)
	failures, _ := strconv.Atoi(r.metadata["fault-"+step+"-failures"])
	r.tries[step]++
	return time.Duration(seconds * float64(time.Second)), r.tries[step] <= failures
}

func (c *cloud) describe(r resource) cloudsim.Resource {
	b := r.base()
	described := cloudsim.Resource{
		Kind: b.kind, Name: b.name, ID: b.id, UID: b.id, State: b.status, Tags: maps.Clone(b.metadata), Created: b.created, Holders: r.holders(c),
	}
	if b.task == taskDeleting {
		described.State = b.task
	}
	if b.kind != cloudsim.VM {
		for _, tag := range b.tags {
			key, value, _ := strings.Cut(tag, "=")
			described.Tags[key] = value
		}
	}
	return described
}

// table holds the resources of one kind. Put one again after a change to its name or its attributes.
type table[R resource] struct{ *store.Table[R] }

func newTable[R resource]() table[R] {
	return table[R]{store.NewTable(func(r R) []string {
		keys := []string{indexKey("name", r.base().name), indexKey("description", r.base().description)}
		for name, value := range r.attributes() {
			keys = append(keys, indexKey(name, value))
		}
		return keys
	})}
}

func indexKey(attribute, value string) string { return attribute + "=" + strings.ToLower(value) }

func (t table[R]) put(r R) {
	if b := r.base(); !b.gone {
		t.Put(b.id, r)
	}
}

func (t table[R]) all() []R { return t.rows(t.IDs("")) }

// with returns those whose attribute has one of the values, in any letter case.
func (t table[R]) with(attribute string, values ...string) []R {
	keys := make([]string, len(values))
	for i, value := range values {
		keys[i] = indexKey(attribute, value)
	}
	return t.rows(t.Find(keys...))
}

func (t table[R]) rows(ids []string) []R {
	rows := make([]R, len(ids))
	for i, id := range ids {
		rows[i], _ = t.Get(id)
	}
	return rows
}

// find returns a resource that the caller can see. The test itself may give a name.
func (t table[R]) find(c *cloud, id string) (found R, err error) {
	if r, ok := t.Get(id); ok && c.sees(r.base()) {
		return r, nil
	}
	if !c.kernel.Staging() {
		return found, notFound(found, id)
	}
	var named []R
	for _, r := range t.with("name", id) {
		if r.base().name == id {
			named = append(named, r)
		}
	}
	if len(named) != 1 {
		return found, fmt.Errorf("%d of that kind have the ID or the name %q", len(named), id)
	}
	return named[0], nil
}

func (t table[R]) remove(c *cloud, r R, by cloudsim.Agent, forced bool) {
	c.kernel.Removed(c.describe(r), by, forced)
	t.Delete(r.base().id)
	r.base().gone = true
}

func (c *cloud) sees(r *record) bool { return r.project == Project || c.Admin || c.kernel.Staging() }

// same compares as the database does.
func (c *cloud) same(a, b string) bool {
	return a == b || !c.Switches.FiltersMindCase && strings.EqualFold(a, b)
}

// freshAddress returns an unused IP that starts with two given bytes.
func (c *cloud) freshAddress(prefix, key string) string {
	for {
		n := c.kernel.Fresh("address", key)
		if address := fmt.Sprintf("%s.%d.%d", prefix, n>>8&0xff, 2+n%250); !c.addresses[address] || len(c.addresses) > 60000 {
			c.addresses[address] = true
			return address
		}
	}
}

// orNull gives null for the empty string.
func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// stamp is a time as Nova and Neutron write it. Their databases keep whole seconds.
func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05Z") }

// longStamp is Cinder's form, and that of Nova's usage times. It is empty for the zero time.
func longStamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05") + ".000000"
}
