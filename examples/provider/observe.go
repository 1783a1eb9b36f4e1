package provider

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/examples/provider/stack"
	"github.com/machinegraph/machinegraph/graph"
)

// Observe implements [cleanup.Provider].
func (p Provider) Observe(ctx context.Context, queries []cleanup.Query) []cleanup.Observation {
	observations := make([]cleanup.Observation, len(queries))
	for i, q := range queries {
		observations[i].Graph, observations[i].Err = p.observe(ctx, q)
	}
	return observations
}

// observe lists the whole project, where a real provider would filter, and gives
// up at a failed read, where one would report a [cleanup.Gap] and go on.
func (p Provider) observe(ctx context.Context, q cleanup.Query) (graph.Graph, error) {
	v := view{Query: q, listed: map[string]stack.Resource{}, nodes: map[string]*graph.Resource{}}
	for kind, t := range types {
		if q.Skips(kind) {
			continue
		}
		list, err := p.Cloud.List(ctx, t)
		if err != nil {
			return graph.Graph{}, classify(err)
		}
		for _, r := range list {
			v.listed[r.ID] = r
		}
	}

	if id, ok := strings.CutPrefix(q.Machine.ProviderID, providerIDScheme); ok {
		v.include(graph.Ref{Kind: graph.VM, ID: id}).Evidence.NamedByProviderID = true
	}
	for _, ref := range q.Known {
		v.include(ref)
	}
	for _, r := range v.listed {
		if r.Name == q.Machine.Name || v.claims(r) || r.Tags[cleanup.TagMachine] == q.Machine.Name {
			v.include(graph.Ref{Kind: KindOf(r.Type), ID: r.ID}).Evidence.Findable = true
		}
	}
	v.addStrangers()

	var resources []graph.Resource
	for _, node := range v.nodes {
		resources = append(resources, *node)
	}
	return graph.New(resources...)
}

// view is one machine's part of the listings, by ID.
type view struct {
	cleanup.Query
	listed map[string]stack.Resource
	nodes  map[string]*graph.Resource
}

// include adds a resource, and all that is attached to it.
func (v view) include(ref graph.Ref) *graph.Resource {
	if node := v.nodes[ref.ID]; node != nil {
		return node
	}
	node := &graph.Resource{Ref: ref, UID: ref.ID, State: graph.Gone}
	v.nodes[ref.ID] = node
	r, exists := v.listed[ref.ID]
	switch {
	case v.Skips(ref.Kind):
		node.State = graph.Skipped
	case exists:
		v.describe(node, r)
	}
	for _, attached := range r.Children {
		child := v.include(graph.Ref{Kind: KindOf(attached.Type), ID: attached.ID})
		if child.Kind == Trunk {
			// A trunk is its port's, and yet has to go first.
			child.Evidence.TiedTo, node.After = ref, append(node.After, child.Ref)
		} else {
			child.Holds = append(child.Holds, graph.Hold{Holder: ref, Cascade: attached.DeleteOnTermination, CreatedWith: attached.AtBoot})
		}
	}
	return node
}

// describe reports facts. Whose the resource is, is for the engine to say.
func (v view) describe(node *graph.Resource, r stack.Resource) {
	node.Name, node.Tags, node.State = r.Name, r.Tags, graph.Present
	if r.Deleting {
		node.State = graph.Deleting
	}
	if r.Type == stack.Server {
		node.ProviderID = providerIDScheme + r.ID
	}
	e := &node.Evidence
	e.OwnerTags, e.Claimed = true, v.claims(r)
	e.ExpectedName = e.Claimed || r.Name == v.Machine.Name
	for key, want := range v.Machine.Owner.Tags {
		got, ok := r.Tags[key]
		if matches := ok && (want == "" || want == got); !matches {
			e.OwnerTags = false
			if ok && key == TagCluster {
				e.OtherOwner = key + "=" + got
			}
		}
	}
	if _, ok := r.Tags[TagVolume]; ok {
		e.PersistentVolume = TagVolume
	}
}

func (v view) claims(r stack.Resource) bool {
	return slices.ContainsFunc(v.Machine.Expect, func(e cleanup.Expected) bool {
		return types[e.Kind] == r.Type && (e.Name == r.Name || e.Name == r.ID)
	})
}

// addStrangers shows the holders that are no part of the machine, so that what
// they hold is kept.
func (v view) addStrangers() {
	for _, node := range slices.Collect(maps.Values(v.nodes)) {
		parent := v.listed[node.ID].Parent
		if parent == "" || len(node.Holds) > 0 || node.Evidence.TiedTo.ID != "" {
			continue
		}
		if v.nodes[parent] == nil {
			v.nodes[parent] = &graph.Resource{Ref: graph.Ref{Kind: "resource", ID: parent}, State: graph.Outside}
		}
		node.Holds = []graph.Hold{{Holder: v.nodes[parent].Ref}}
	}
}
