package facts

import (
	"cmp"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Builder collects one machine's observation. It is not safe for concurrent use.
type Builder struct {
	cleanup.Observation
	resources map[graph.Ref]*graph.Resource
}

// Put adds a resource, and returns the builder's own copy for the caller to complete.
func (b *Builder) Put(r graph.Resource) *graph.Resource {
	if b.resources == nil {
		b.resources = map[graph.Ref]*graph.Resource{}
	}
	b.resources[r.Ref] = &r
	return &r
}

// Get returns a resource that was added, or nil.
func (b *Builder) Get(ref graph.Ref) *graph.Resource { return b.resources[ref] }

// Ensure adds a placeholder unless its ref is there already.
func (b *Builder) Ensure(placeholder graph.Resource) *graph.Resource {
	if r := b.Get(placeholder.Ref); r != nil {
		return r
	}
	return b.Put(placeholder)
}

// Hold attaches r. Both ends of an attachment may report it; a flag set by either counts.
func Hold(r *graph.Resource, hold graph.Hold) {
	i := slices.IndexFunc(r.Holds, func(h graph.Hold) bool { return h.Holder == hold.Holder })
	if i < 0 {
		r.Holds = append(r.Holds, hold)
		return
	}
	known := &r.Holds[i]
	known.Slot = cmp.Or(known.Slot, hold.Slot)
	known.Cascade = known.Cascade || hold.Cascade
	known.CreatedWith = known.CreatedWith || hold.CreatedWith
	known.NameFits = known.NameFits || hold.NameFits
}

// Report notes the progress of an operation.
func (b *Builder) Report(token string, progress cleanup.Progress) {
	if b.Progress == nil {
		b.Progress = map[string]cleanup.Progress{}
	}
	b.Progress[token] = progress
}

// Finish returns the observation. It leaves out what was looked for and not
// found, unless something is known of it, refers to it, or the provider ID names it.
func (b *Builder) Finish() cleanup.Observation {
	referred := map[graph.Ref]bool{}
	for _, r := range b.resources {
		referred[r.Evidence.TiedTo] = true
		for _, ref := range r.Predecessors() {
			referred[ref] = true
		}
	}
	var resources []graph.Resource
	for ref, r := range b.resources {
		if r.State != graph.Gone || r.CloudState != "" || !r.Created.IsZero() || referred[ref] || len(r.Holds) > 0 || r.Evidence.NamedByProviderID {
			resources = append(resources, *r)
		}
	}
	seen := b.Observation
	slices.SortStableFunc(seen.Gaps, func(a, b cleanup.Gap) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	seen.Graph, seen.Err = graph.New(resources...)
	return seen
}
