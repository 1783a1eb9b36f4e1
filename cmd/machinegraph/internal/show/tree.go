package show

import (
	"cmp"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Tree draws a machine with each resource under what holds it.
func (p Printer) Tree(i cleanup.Inspection) {
	p.Line(Plain, "%s: %s", i.Machine.Name, cmp.Or(i.Status, "unknown"))
	if i.ProviderID != "" {
		p.Line(Dim, "provider ID %s", i.ProviderID)
	}
	// A shared resource goes under the holder that is this machine's.
	children := map[graph.Ref][]graph.Resource{}
	for _, r := range i.Graph.Resources() {
		var parent graph.Ref
		for _, hold := range r.Holds {
			if parent == (graph.Ref{}) || i.Verdicts[hold.Holder].Ownership == cleanup.Owned {
				parent = hold.Holder
			}
		}
		children[parent] = append(children[parent], r)
	}
	var draw func(parent graph.Ref, indent string)
	draw = func(parent graph.Ref, indent string) {
		for n, r := range children[parent] {
			branch, below := "├─ ", "│  "
			if n == len(children[parent])-1 {
				branch, below = "└─ ", "   "
			}
			verdict := i.Verdicts[r.Ref]
			colour := map[cleanup.Ownership]Colour{cleanup.Kept: Green, cleanup.Undecided: Yellow}[verdict.Ownership]
			p.Line(colour, "%s%s%s  [%s]", indent, branch, r.Label(), strings.Join(facts(i.Graph, r, parent), ", "))
			if r.State != graph.Gone && r.State != graph.Outside {
				stem := "  "
				if len(children[r.Ref]) > 0 {
					stem = "│ "
				}
				p.Line(Dim, "%s%s%s%s: %s", indent, below, stem, verdict.Ownership, verdict.Detail)
			}
			draw(r.Ref, indent+below)
		}
	}
	draw(graph.Ref{}, "")
	if i.CreateInFlight != "" {
		p.Line(Yellow, "a create is under way: %s", i.CreateInFlight)
	}
	for _, gap := range i.Gaps {
		p.Line(Red, "could not read %s: %v", cleanup.Item{Kind: gap.Kind, Name: gap.Name}.Label(), gap.Err)
	}
	for _, note := range i.Notes {
		p.Line(Dim, "note: %s", note)
	}
}

func facts(g graph.Graph, r graph.Resource, parent graph.Ref) []string {
	list := []string{string(r.State)}
	if !strings.EqualFold(r.CloudState, string(r.State)) {
		list = append(list, r.CloudState)
	}
	for _, hold := range r.Holds {
		holder, _ := g.Get(hold.Holder)
		if hold.Holder != parent {
			list = append(list, "also held by "+holder.Label())
			continue
		}
		if list = append(list, hold.Slot); hold.Cascade {
			list = append(list, "cascades")
		}
	}
	if r.Protected {
		list = append(list, "protected")
	}
	if r.DeleteFailure != "" {
		list = append(list, "its delete failed: "+r.DeleteFailure)
	}
	return slices.DeleteFunc(append(list, r.Obstacle), func(fact string) bool { return fact == "" })
}

// Captions returns a line for each resource of a picture.
func Captions(i cleanup.Inspection) map[graph.Ref]string {
	captions := map[graph.Ref]string{}
	for _, r := range i.Graph.Resources() {
		if verdict := i.Verdicts[r.Ref]; r.State != graph.Gone && r.State != graph.Outside {
			captions[r.Ref] = string(verdict.Ownership) + " - " + string(verdict.Reason)
		}
	}
	return captions
}
