package openstack

import (
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// assemble turns the records into the graph's resources and edges.
func (o *observer) assemble() {
	for _, l := range o.Leads {
		o.Put(o.resourceOf(l))
		o.Notes = append(o.Notes, l.Record.notes...)
	}
	for _, l := range o.Leads {
		if !l.Record.State.Exists() || !o.concerns(l) {
			continue
		}
		for _, volume := range l.Record.volumes {
			hold := graph.Hold{Holder: l.ID, Cascade: facts.Value(volume.Cascade)}
			facts.Hold(o.Get(volume.ref()), hold)
		}
		if l.ID.Kind == Trunk {
			o.linkTrunk(l.Record)
		}
	}
	for _, l := range o.Leads {
		part := o.Get(l.ID)
		for i := range part.Holds {
			o.completeHold(&part.Holds[i], *part, l.Record)
		}
	}
	if o.convention.portsVouch() {
		o.vouch()
	}
	if !o.cinder.exists() && !o.query.Skips(graph.Disk) {
		o.Notes = append(o.Notes, "the provider has no Volume client, so no volume was looked for")
	}
}

// resourceOf adds to a record the evidence about this machine.
func (o *observer) resourceOf(l *lead) graph.Resource {
	m, r := o.query.Machine, o.described(o.query.Machine.Owner, l.Record)
	switch {
	case r.State == graph.Skipped && !uuid.MatchString(r.ID):
		return graph.Resource{Ref: r.Ref, State: graph.Outside}
	case r.State.Exists() && !o.concerns(l) && !l.Findable:
		return graph.Resource{Ref: r.Ref, UID: r.UID, Name: r.Name, State: graph.Outside}
	}
	e := &r.Evidence
	// The services have no index that lags, so a mark is found as soon as it is read.
	e.Findable = l.Findable || r.Kind == Trunk || r.Kind != graph.VM && o.bearsMark(l.Record)
	if r.Kind == graph.VM {
		e.ExpectedName, e.NamedByProviderID = r.Name == m.Name, r.Ref == o.named
		return r
	}
	if l.Record.trunk != "" && o.query.Skips(Trunk) {
		r.Obstacle = "it is the parent of trunk " + l.Record.trunk + ", and trunks are switched off; switch them on, or delete that by hand"
	}
	e.Claimed = slices.ContainsFunc(m.Expect, func(x cleanup.Expected) bool { return x.Kind == r.Kind && l.Record.goesBy(x.Name) })
	e.ExpectedName = e.Claimed || o.impliedName(l.Record, *e)
	// A copy's name counts only while it is attached, so it needs the mark.
	if e.CopyOf != "" && !e.Claimed && !o.bearsMark(l.Record) {
		e.Findable = false
	}
	claimedByID := slices.ContainsFunc(m.Expect, func(x cleanup.Expected) bool { return x.Kind == r.Kind && strings.EqualFold(x.Name, r.ID) })
	preserved := o.isPreserved(r.Ref)
	o.convention.judgePart(e, r.Kind, claimedByID, preserved)
	if preserved && o.convention.portsVouch() && o.convention.machineOf(l.Record) == m.Name {
		e.OwnerTags = true // A port could later pass it off as the owner's. To say so now gets it the keep mark.
	}
	return r
}

func (o *observer) isPreserved(volume graph.Ref) bool {
	return slices.ContainsFunc(o.Leads, func(l *lead) bool {
		return slices.ContainsFunc(l.Record.volumes, func(v attachedVolume) bool { return v.ref() == volume && v.Cascade != nil && !*v.Cascade })
	})
}

// impliedName reports whether the convention gives a part of this machine r's name.
func (o *observer) impliedName(r record, e graph.Evidence) bool {
	name := o.query.Machine.Name
	switch r.Kind {
	case Trunk:
		// It is named after its parent. With no tags, only its parent shows whose it is.
		return e.OwnerTags && slices.Contains(o.expectedNames(graph.NIC), r.Name)
	case graph.IP:
		// No driver makes one, and a person may well describe theirs by the machine that has it.
		return e.OwnerTags && r.description == name
	case graph.Disk:
		// The drivers tag or describe a volume as they make it, so a name alone is a user's
		// choice. A copy has its source's name and metadata.
		if len(r.Holds) > 0 && !e.OwnerTags || len(r.Holds) == 0 && e.CopyOf != "" {
			return false
		}
		if o.convention.machineOf(r) == name {
			return true
		}
	}
	return slices.ContainsFunc(o.expectedNames(r.Kind), r.goesBy)
}

// linkTrunk puts a trunk after the server that has its parent, and before that parent and its subports.
func (o *observer) linkTrunk(r record) {
	trunk, parent := o.Get(r.Ref), o.Get(r.parent)
	trunk.Evidence.TiedTo, parent.After = r.parent, append(parent.After, r.Ref)
	for _, hold := range o.Lead(r.parent).Record.Holds {
		if hold.Holder.Kind == graph.VM {
			facts.Hold(trunk, graph.Hold{Holder: o.Ensure(graph.Resource{Ref: hold.Holder, State: graph.Outside}).Ref})
		}
	}
	for _, subport := range r.subports {
		facts.Hold(o.Get(subport), graph.Hold{Holder: r.Ref})
	}
}

// completeHold adds what only both ends of an attachment show.
func (o *observer) completeHold(hold *graph.Hold, part graph.Resource, r record) {
	hold.NameFits = o.convention.fitsAttached(o.query.Machine.Name, part, r, hold.Holder.Kind)
	holder := o.Lead(hold.Holder)
	if holder == nil || holder.ID.Kind != graph.VM || part.Kind == Trunk {
		return
	}
	server := holder.Record
	// A person can name a root volume afterwards, but cannot have put another in its place.
	hold.CreatedWith = r.madeDuringBuild(server) && (r.mayBeNovas(server) || part.Kind == graph.Disk && hold.Cascade && isRootDevice(hold.Slot))
	if part.Kind == graph.NIC {
		// Nova deletes the ports that it made, also for an interface that was added later.
		hold.Cascade = hold.CreatedWith
		hold.MayCascade = !hold.Cascade && r.mayBeNovas(server) && o.callerKeeps(part)
		return
	}
	if slices.Contains(server.volumes, attachedVolume{ID: part.ID}) { // Nova is too old to show the flag.
		hold.Cascade, hold.MayCascade = hold.CreatedWith, !hold.CreatedWith
	}
}

func isRootDevice(device string) bool { return device == "/dev/vda" || device == "/dev/sda" }

// callerKeeps reports whether a person has asked for r to stay.
func (o *observer) callerKeeps(r graph.Resource) bool {
	_, marked := r.Tags[cleanup.TagKeep]
	return marked || slices.ContainsFunc(o.query.Machine.Keep, func(entry string) bool {
		return strings.EqualFold(entry, r.ID) || strings.EqualFold(entry, r.Name)
	})
}
