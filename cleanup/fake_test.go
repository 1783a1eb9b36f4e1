package cleanup_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

const deleteTakes = 20 * time.Second

// item is a resource in the fake cloud, and how it misbehaves.
type item struct {
	graph.Resource
	hangs      bool      // only a forced delete ends
	failsPlain bool      // the operation of a plain delete fails
	unreadable error     // what a read of it gets
	hidden     time.Time // until then it reads as gone

	endsAt, searchable time.Time
	forced             bool
}

type call struct {
	cleanup.Action
	at time.Time
}

// cloud is a stateful Provider. Deletes take time and cascade, tags are stored,
// and a read finds only what a name, a mark or an attachment leads to.
type cloud struct {
	scope   cleanup.Scope
	markLag time.Duration
	refuse  func(cleanup.Action) error
	distort func(*cleanup.Observation)

	mu       sync.Mutex
	items    map[string]*item
	progress map[string]cleanup.Progress
	calls    []call
	queries  []cleanup.Query
}

func newCloud(items ...*item) *cloud {
	c := &cloud{scope: cleanup.Scope{Key: "fake"}, items: map[string]*item{}, progress: map[string]cleanup.Progress{}}
	for _, it := range items {
		own := *it
		own.Tags, own.Holds = maps.Clone(it.Tags), slices.Clone(it.Holds)
		c.items[it.ID] = &own
	}
	return c
}

func (c *cloud) Scope() cleanup.Scope { return c.scope }

func (c *cloud) Resolve(m cleanup.Machine) (cleanup.Machine, error) { return m, nil }

// tick ends the deletes that are due.
func (c *cloud) tick() {
	for id, it := range c.items {
		if it.endsAt.IsZero() || time.Now().Before(it.endsAt) || it.hangs && !it.forced {
			continue
		}
		it.endsAt = time.Time{}
		if it.failsPlain && !it.forced {
			it.State, it.DeleteFailure = graph.Present, "internal error"
			c.progress[id] = cleanup.Progress{Err: classed(cleanup.Unavailable)}
			continue
		}
		c.progress[id] = cleanup.Progress{}
		it.State, it.CloudState = graph.Gone, "terminated"
		if it.Kind != graph.VM || !c.scope.Tombstones {
			delete(c.items, id)
		}
		for _, other := range c.items {
			if i := slices.IndexFunc(other.Holds, func(h graph.Hold) bool { return h.Holder == it.Ref }); i >= 0 {
				if other.Holds[i].Cascade && other.State.Exists() {
					other.State, other.endsAt = graph.Deleting, time.Now().Add(deleteTakes)
				}
				other.Holds = slices.Delete(other.Holds, i, i+1)
			}
			other.After = slices.DeleteFunc(slices.Clone(other.After), func(r graph.Ref) bool { return r == it.Ref })
		}
	}
}

func (it *item) findable() bool {
	e := it.Evidence
	return e.ExpectedName || e.MachineTag || e.NamedByProviderID || it.Tags[cleanup.TagMachine] != "" && !time.Now().Before(it.searchable)
}

func (c *cloud) Observe(_ context.Context, queries []cleanup.Query) (all []cleanup.Observation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	for _, q := range queries {
		c.queries = append(c.queries, q)
		seen := c.observe(q)
		if c.distort != nil {
			c.distort(&seen)
		}
		all = append(all, seen)
	}
	return all
}

func (c *cloud) observe(q cleanup.Query) cleanup.Observation {
	found := map[graph.Ref]bool{}
	for range len(c.items) + 1 {
		for _, it := range c.items {
			byItself := !q.Skips(it.Kind) && (it.findable() || slices.Contains(q.Known, it.Ref))
			if byItself || found[it.Evidence.TiedTo] || slices.ContainsFunc(it.Holds, func(h graph.Hold) bool { return found[h.Holder] }) {
				found[it.Ref] = true
				for _, before := range it.Predecessors() {
					found[before] = true
				}
			}
		}
	}
	seen := cleanup.Observation{Progress: maps.Clone(c.progress)}
	var resources []graph.Resource
	for ref := range found {
		it := c.items[ref.ID]
		r := it.Resource
		r.Evidence.Findable = it.findable()
		if !found[r.Evidence.TiedTo] {
			r.Evidence.TiedTo = graph.Ref{}
		}
		unseen := graph.Resource{Ref: ref, Name: r.Name, Holds: r.Holds}
		switch {
		case q.Skips(r.Kind):
			r, r.State = unseen, graph.Skipped
		case it.unreadable != nil:
			r, r.State = unseen, graph.Unread
			seen.Gaps = append(seen.Gaps, cleanup.Gap{Kind: r.Kind, Name: r.Name, Err: it.unreadable})
		case time.Now().Before(it.hidden):
			r, r.State = unseen, graph.Gone
		}
		resources = append(resources, r)
	}
	seen.Graph, seen.Err = graph.New(resources...)
	return seen
}

func (c *cloud) Apply(_ context.Context, actions []cleanup.Action) (outcomes []cleanup.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	for _, a := range actions {
		c.calls = append(c.calls, call{a, time.Now()})
		outcomes = append(outcomes, c.apply(a))
	}
	return outcomes
}

func (c *cloud) apply(a cleanup.Action) cleanup.Outcome {
	if c.refuse != nil {
		if err := c.refuse(a); err != nil {
			return cleanup.Outcome{Err: err}
		}
	}
	it := c.items[a.Resource.ID]
	if it == nil {
		return cleanup.Outcome{Err: classed(cleanup.NotFound)}
	}
	switch a.Verb {
	case cleanup.Mark:
		if it.Tags == nil {
			it.Tags = map[string]string{}
		}
		maps.Copy(it.Tags, a.Tags)
		it.searchable = time.Now().Add(c.markLag)
	case cleanup.Unprotect:
		it.Protected = false
	case cleanup.ClearCascade:
		for _, held := range a.Held {
			for i, hold := range c.items[held.ID].Holds {
				c.items[held.ID].Holds[i].Cascade = hold.Cascade && hold.Holder != it.Ref
			}
		}
	case cleanup.Delete:
		// Like some real clouds, it does not refuse to delete what is in use.
		if it.Protected {
			return cleanup.Outcome{Err: classed(cleanup.Protected)}
		}
		if it.State != graph.Deleting {
			it.State, it.endsAt = graph.Deleting, time.Now().Add(deleteTakes)
		}
		if it.DeleteStarted.IsZero() {
			it.DeleteStarted = time.Now()
		}
		it.forced, it.DeleteFailure = it.forced || a.Force, ""
		c.progress[it.ID] = cleanup.Progress{Running: true}
		return cleanup.Outcome{Operation: it.ID}
	}
	return cleanup.Outcome{}
}

// left lists what exists.
func (c *cloud) left() (ids []string) {
	for id, it := range c.items {
		if it.State.Exists() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (c *cloud) sent(verb cleanup.Verb, id string) []call {
	return slices.DeleteFunc(slices.Clone(c.calls), func(c call) bool { return c.Verb != verb || c.Resource.ID != id })
}

func classed(class cleanup.Class) *cleanup.Error {
	return &cleanup.Error{Class: class, Err: fmt.Errorf("scripted %q error", class)}
}

// refusing refuses one verb on one resource.
func refusing(verb cleanup.Verb, id string, err error) func(cleanup.Action) error {
	return func(a cleanup.Action) error {
		if a.Verb == verb && a.Resource.ID == id {
			return err
		}
		return nil
	}
}
