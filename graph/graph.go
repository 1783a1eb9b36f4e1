// Package graph models a machine as its resources and their dependencies.
//
// A [Graph] is checked when it is made and never changes afterwards. It holds
// only what was observed, so one that was saved as JSON can be judged again
// without the cloud.
package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Limits on a graph, far above any real machine.
const (
	maxResources = 10_000
	maxEdges     = 100_000
)

// ErrInvalid is wrapped by every error about resources that form no graph.
var ErrInvalid = errors.New("invalid graph")

// Graph is a machine's resources, with no cycle and no edge that leads nowhere.
// The zero Graph is empty. It is safe for concurrent use.
type Graph struct {
	resources []Resource
	index     map[Ref]int
}

// New checks the resources and orders them. Its errors name the resources at fault.
func New(resources ...Resource) (Graph, error) {
	if err := checkSize(resources); err != nil {
		return Graph{}, err
	}
	sorted := make([]Resource, len(resources))
	for i, r := range resources {
		r = r.clone()
		r.Created, r.DeleteStarted = r.Created.UTC(), r.DeleteStarted.UTC()
		slices.SortFunc(r.Holds, func(a, b Hold) int { return a.Holder.Compare(b.Holder) })
		slices.SortFunc(r.After, Ref.Compare)
		r.After = slices.Compact(r.After)
		sorted[i] = r
	}
	slices.SortFunc(sorted, func(a, b Resource) int { return a.Compare(b.Ref) })

	g := indexed(sorted)
	if err := g.check(); err != nil {
		return Graph{}, err
	}
	depths, err := g.depths()
	if err != nil {
		return Graph{}, err
	}
	slices.SortStableFunc(sorted, func(a, b Resource) int { return cmp.Compare(depths[a.Ref], depths[b.Ref]) })
	return indexed(sorted), nil
}

// Len returns the number of resources.
func (g Graph) Len() int { return len(g.resources) }

// Resources returns copies of the resources in an order in which they can be
// deleted: by depth, then kind, then ID, whatever order New got them in.
func (g Graph) Resources() []Resource {
	resources := make([]Resource, len(g.resources))
	for i, r := range g.resources {
		resources[i] = r.clone()
	}
	return resources
}

// Get returns a copy of one resource.
func (g Graph) Get(ref Ref) (Resource, bool) {
	i, ok := g.index[ref]
	if !ok {
		return Resource{}, false
	}
	return g.resources[i].clone(), true
}

func indexed(resources []Resource) Graph {
	g := Graph{resources: resources, index: make(map[Ref]int, len(resources))}
	for i, r := range resources {
		g.index[r.Ref] = i
	}
	return g
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

func checkSize(resources []Resource) error {
	edges := 0
	for _, r := range resources {
		edges += len(r.Holds) + len(r.After)
	}
	return checkCounts(len(resources), edges)
}

func checkCounts(resources, edges int) error {
	if resources > maxResources {
		return invalid("%d resources, and the limit is %d", resources, maxResources)
	}
	if edges > maxEdges {
		return invalid("%d edges, and the limit is %d", edges, maxEdges)
	}
	return nil
}

func (g Graph) check() error {
	for i, r := range g.resources {
		switch {
		case r.Kind == "" || r.ID == "":
			return invalid("a resource needs a kind and an ID, and one has kind %q, ID %q and name %q", r.Kind, r.ID, r.Name)
		case g.index[r.Ref] != i:
			return invalid("%q appears twice", r.Ref)
		case !r.State.valid():
			return invalid("%q has the unknown state %q", r.Ref, r.State)
		case !writable(r.Created) || !writable(r.DeleteStarted):
			return invalid("%q has a time outside the years 0 to 9999", r.Ref)
		}
		for j := 1; j < len(r.Holds); j++ {
			if r.Holds[j].Holder == r.Holds[j-1].Holder {
				return invalid("%q is held twice by %q", r.Ref, r.Holds[j].Holder)
			}
		}
		targets := r.Predecessors()
		if r.Evidence.TiedTo != (Ref{}) {
			targets = append(targets, r.Evidence.TiedTo)
		}
		for _, target := range targets {
			if _, ok := g.index[target]; !ok {
				return invalid("%q refers to %q, which is not in the graph", r.Ref, target)
			}
		}
	}
	return nil
}

// writable reports whether JSON can hold t.
func writable(t time.Time) bool { return t.Year() >= 0 && t.Year() <= 9999 }

// depths gives each resource the length of its longest chain of predecessors.
func (g Graph) depths() (map[Ref]int, error) {
	const visiting = -1
	depths := make(map[Ref]int, len(g.resources))
	var path []Ref
	var visit func(Ref) error
	visit = func(ref Ref) error {
		if depth, seen := depths[ref]; seen {
			if depth == visiting {
				return cycle(append(path[slices.Index(path, ref):], ref))
			}
			return nil
		}
		depths[ref] = visiting
		path = append(path, ref)
		depth := 0
		for _, before := range g.resources[g.index[ref]].Predecessors() {
			if err := visit(before); err != nil {
				return err
			}
			depth = max(depth, depths[before]+1)
		}
		path = path[:len(path)-1]
		depths[ref] = depth
		return nil
	}
	for _, r := range g.resources {
		if err := visit(r.Ref); err != nil {
			return nil, err
		}
	}
	return depths, nil
}

func cycle(path []Ref) error {
	names := make([]string, len(path))
	for i, ref := range path {
		names[i] = fmt.Sprintf("%q", ref)
	}
	return invalid("cycle: %s", strings.Join(names, " waits for "))
}
