package azure

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// A disk counts as made with its VM if the VM's request implied it and it is of
// about the same age. The option alone stays as it was when an OS disk is
// swapped, and is the same for a disk that a later update made.
const (
	madeBeforeVM = 2 * time.Minute
	madeAfterVM  = 10 * time.Minute
)

// assemble turns the records into the graph's resources and edges.
func (o *observer) assemble() {
	for _, l := range o.Leads {
		if l.Record.State != graph.Skipped {
			o.Put(o.described(l))
		}
		o.Notes = append(o.Notes, l.Record.notes...)
	}
	// A switched-off kind appears only where something that was read names it.
	node := func(l *lead) *graph.Resource { return o.Ensure(o.described(l)) }
	for _, l := range o.Leads {
		for _, held := range l.Record.holds {
			target := o.Lead(held.id)
			if hold, ok := o.hold(l.Record, held, target.Record); ok {
				facts.Hold(node(target), hold)
			}
		}
		for _, text := range l.Record.heldBy {
			var holder *graph.Resource
			switch id, _, ok := cutID(text); {
			case ok && o.strangerLacks(id, l):
				continue
			case ok && o.Lead(id) != nil:
				holder = node(o.Lead(id))
			case ok:
				holder = o.Ensure(graph.Resource{Ref: id.ref(), Name: id.name, State: graph.Outside})
			default:
				holder = o.Ensure(outside(text))
			}
			facts.Hold(node(l), graph.Hold{Holder: holder.Ref, MayCascade: holder.State == graph.Skipped})
		}
	}
}

// strangerLacks reports whether a holder is a stranger's VM whose own record does not list a part, which
// then means an earlier VM of that name. If it is attached after all, Azure refuses its delete.
func (o *observer) strangerLacks(holder resourceID, part *lead) bool {
	l := o.Lead(holder)
	if l == nil || holder.kind != graph.VM || l.Record.evidence(o.query.Machine.Owner).OwnerTags {
		return false
	}
	parts := slices.Concat(l.Record.holds, l.Record.strangersParts)
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(held link) bool { return held.id.ref() == part.ID.ref() })
}

// described adds to a record the evidence about this machine.
func (o *observer) described(l *lead) graph.Resource {
	m, r := o.query.Machine, l.Record.Resource
	e := l.Record.evidence(m.Owner)
	e.Claimed, e.Findable, e.Doubt = l.Claimed, l.Findable, o.doubt(l, e)
	e.ExpectedName = l.Expected || l.ID.group == o.vm.group && o.convention.numberedNIC(m.Name, l.ID)
	switch {
	case r.Kind == graph.NIC && l.ID.group != o.vm.group:
		// Site Recovery copies a NIC's tags, a create's mark among them, and leaves no other trace.
		if _, byTeardown := tagRules().Get(r.Tags, cleanup.TagInstance); !byTeardown {
			e.CopyOf = "possibly a NIC in " + o.group
		}
	case r.Kind == graph.Disk:
		// A disk that is restored from a snapshot has the original's tags.
		e.MachineTag = e.CopyOf == "" && l.ID.group == o.vm.group && o.convention.hasMachineTag(m.Name, l.Record)
	case r.Ref == o.vm.ref():
		e.NamedByProviderID = m.ProviderID != ""
		if r.State.Exists() {
			r.ProviderID = o.providerID(m.Owner.Convention, r.Name, l.Record.location)
			if named, _ := o.parseProviderID(m.ProviderID); named.location != "" && named.location != foldLocation(l.Record.location) {
				e.OwnerTags = false // The provider ID means another VM.
				e.OtherOwner = fmt.Sprintf("it is in %s, and the provider ID says %s", l.Record.location, named.location)
			}
		}
	}
	r.Evidence = e
	return r
}

// hold turns a holder's reference into an edge.
func (o *observer) hold(holder record, held link, target record) (graph.Hold, bool) {
	m := o.query.Machine
	hold := graph.Hold{Holder: holder.Ref, Cascade: held.cascade, CreatedWith: held.implicit, Slot: held.slot()}
	if target.State.Exists() && held.implicit {
		age := target.Created.Sub(holder.Created)
		hold.CreatedWith = !holder.Created.IsZero() && age >= -madeBeforeVM && age <= madeAfterVM
	}
	if held.lun != nil {
		vouched := !target.State.Exists() || tagRules().Evidence(m.Owner, target.Tags).OwnerTags
		hold.NameFits = o.convention.fitsSlot(m.Name, held.id, *held.lun, hold.CreatedWith, vouched)
	}
	// A name that the VM means to use may be that of a disk which it will never get.
	attached := slices.ContainsFunc(target.heldBy, func(id string) bool { return strings.EqualFold(id, holder.ID) })
	return hold, !held.byNameOnly || !target.State.Exists() || attached || hold.CreatedWith && !target.Created.Before(holder.Created)
}
