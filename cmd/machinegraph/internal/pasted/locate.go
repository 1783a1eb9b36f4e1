package pasted

import (
	"cmp"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Match is a machine that an ID leads to.
type Match struct {
	Cluster cleanup.Cluster
	Listing cleanup.Listing
	// VM is the one that the ID names, or that has the resource attached. It is zero if there is none.
	VM graph.Ref
}

// Location is where an ID leads in a survey.
type Location struct {
	// Resource is zero if the place does not have it.
	Resource graph.Resource
	// Top is the last of its holders, or itself.
	Top     graph.Ref
	Matches []Match
}

// Locate follows an ID up to its VM, and finds the machines that this, or else the resource, is listed under.
func (id ID) Locate(survey cleanup.Survey) (l Location) {
	byRef := make(map[graph.Ref]graph.Resource, len(survey.Resources))
	for _, r := range survey.Resources {
		if byRef[r.Ref] = r; id.Means(r.Ref) {
			l.Resource = r
		}
	}
	l.Top = l.Resource.Ref
	for range len(byRef) { // The bound is for a cycle.
		holds := byRef[l.Top].Holds
		if len(holds) == 0 {
			break
		}
		l.Top = holds[0].Holder
	}
	is := func(ref graph.Ref) func(graph.Resource) bool {
		return func(r graph.Resource) bool { return r.Ref == ref }
	}
	for _, cluster := range survey.Clusters {
		for _, listing := range cluster.Machines {
			switch {
			case slices.ContainsFunc(listing.VMs, is(l.Top)):
				l.Matches = append(l.Matches, Match{cluster, listing, l.Top})
			case slices.ContainsFunc(listing.Parts, is(l.Top)), slices.ContainsFunc(listing.Parts, is(l.Resource.Ref)):
				l.Matches = append(l.Matches, Match{cluster, listing, graph.Ref{}})
			case !l.Resource.State.Exists() && cmp.Or(id.Kind, graph.VM) == graph.VM && id.leftBehind(cluster.Owner, listing, l.Resource):
				l.Matches = append(l.Matches, Match{cluster, listing, graph.Ref{}})
			}
		}
	}
	return l
}

// leftBehind reports whether a machine's parts are those of the VM, which has gone. tombstone is its last record, if any.
func (id ID) leftBehind(owner cleanup.Owner, listing cleanup.Listing, tombstone graph.Resource) bool {
	// Another cluster may have a machine of the tombstone's name.
	wasItsVM := listing.Machine.Name == tombstone.Name
	if namespace, _, ok := strings.Cut(tombstone.Tags["MachineName"], "/"); ok && owner.Convention == cleanup.CAPI {
		wasItsVM = wasItsVM && cmp.Or(owner.Namespace, namespace) == namespace
	}
	for key, want := range owner.Tags {
		got, ok := tombstone.Tags[key]
		wasItsVM = wasItsVM && ok && cmp.Or(want, got) == got
	}
	return len(listing.VMs) == 0 && (strings.EqualFold(listing.Machine.Name, id.Name) || wasItsVM ||
		slices.ContainsFunc(listing.Parts, func(r graph.Resource) bool {
			return r.Evidence.TiedTo.ID == id.Name || r.Tags[cleanup.TagInstance] == id.Name
		}))
}
