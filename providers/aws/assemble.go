package aws

import (
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

const (
	// madeWithVM is how far from its instance's launch a volume of that launch is made and attached.
	madeWithVM = time.Minute
	// attachedByLaunch is for a volume whose own age cannot be read. An existing one
	// can be attached only once the instance runs, which takes longer.
	attachedByLaunch = 8 * time.Second
)

// assemble turns the members into the graph's resources and edges.
func (t *trace) assemble() cleanup.Observation {
	for _, id := range t.order {
		t.Put(t.described(t.members[id]))
	}
	for _, id := range t.order {
		m := t.members[id]
		for _, held := range m.holds {
			if target := t.members[held.id]; target != nil {
				facts.Hold(t.Get(target.Ref), hold(m.record, held, target.record))
			}
		}
		for _, holder := range m.heldBy {
			facts.Hold(t.Get(m.Ref), hold(t.holder(holder.id), holder, m.record))
		}
		t.tie(m)
		t.placeOnHost(m)
		if t.showsAPlugin(m) {
			t.SearchLag = filterLag
		}
	}
	t.Memo = &memo{answers: t.memo.answers, records: t.memo.records, spotSearch: t.memo.spotSearch} // A pointer into t would keep the whole batch alive.
	t.PartialMemo = true
	return t.Finish()
}

// holder returns a holder's record, and puts it into the graph if it is no member.
func (t *trace) holder(id string) *record {
	if m := t.members[id]; m != nil {
		return m.record
	}
	r := &record{Resource: graph.Resource{Ref: graph.Ref{Kind: "resource", ID: id}, State: graph.Outside}}
	if kindOfID(id) != "" {
		// An instance that reads do not show may only be young. One that has gone has a tombstone.
		read := t.read(id, "")
		r.Ref, r.Name = read.Ref, read.Name
		if read.State == graph.Unread || read.State == graph.Gone && (read.Kind != graph.VM || read.CloudState != "") {
			r.State = read.State
		}
	}
	t.Ensure(r.Resource)
	return r
}

func hold(holder *record, l link, target *record) graph.Hold {
	near := func(at time.Time) bool { return !holder.Created.IsZero() && at.Sub(holder.Created).Abs() <= madeWithVM }
	madeWith := near(l.since) && (target.Created.IsZero() || near(target.Created))
	if target.Kind == graph.Disk && target.State == graph.Skipped {
		madeWith = madeWith && l.since.Sub(holder.Created) <= attachedByLaunch
	}
	return graph.Hold{Holder: holder.Ref, Slot: l.slot, Cascade: l.cascade, CreatedWith: madeWith}
}

// tie records whose ID a member bears, and that a spot request goes before its instances.
func (t *trace) tie(m *member) {
	r := t.Get(m.Ref)
	if vm := t.members[m.madeFor]; vm != nil && m.Kind != SpotRequest {
		r.Evidence.TiedTo = vm.Ref
	}
	member := t.members[m.spotRequest]
	if member == nil {
		return
	}
	request := t.Get(member.Ref)
	r.After = append(r.After, request.Ref)
	request.Evidence.Findable = true // It goes first, so it cannot be lost.
	switch e := r.Evidence; {
	case e.NamedByProviderID, m.findable && (e.OwnerTags || r.Tags[cleanup.TagMachine] != "") && request.Evidence.TiedTo == (graph.Ref{}):
		request.Evidence.TiedTo = r.Ref
	case request.Evidence.TiedTo == (graph.Ref{}) && slices.Contains(t.query.Known, r.Ref):
		request.Evidence.TiedTo = r.Ref
	}
	if !r.Evidence.NamedByProviderID && (request.Evidence.TiedTo != r.Ref || t.named != "") {
		r.Evidence.TiedTo = request.Ref
	}
}

// described adds to a record the evidence about this machine.
func (t *trace) described(m *member) graph.Resource {
	owner, r := t.machine.Owner, m.Resource
	e := tagRules().Evidence(owner, r.Tags)
	e.ManagedBy, e.Findable = r.Evidence.ManagedBy, m.findable
	e.MachineTag, e.Claimed, e.ExpectedName = t.hasMachineTag(m.record), t.claims(m.record), t.claims(m.record)
	if other := t.otherCAPIMachine(m.record); other != "" {
		e.OtherOwner = strings.TrimPrefix(e.OtherOwner+", "+tagCAPIMachine+"="+other, ", ")
		if r.Kind == graph.VM { // It is no look-alike: it is known to be another.
			e.MachineTag, e.OwnerTags = false, e.OwnerTags && t.inNamespace(other)
		}
	}
	switch r.Kind {
	case graph.Disk:
		e.Retainable = true
	case DedicatedHost:
		e.Recorded = e.Claimed
	case graph.NIC:
		e.Borrowable = m.madeFor == "" && t.convention.tagsUsersInterfaces()
		e.Retainable = m.madeFor == "" && !t.convention.tagsUsersInterfaces()
	case graph.VM:
		e.NamedByProviderID, e.Doubt = r.ID == t.named, m.doubt
		if r.State.Exists() {
			r.ProviderID = t.providerID(owner.Convention, r.ID, m.zone)
			t.judgeScalingGroup(r, &e)
		}
	}
	r.Evidence = e
	return r
}

// judgeScalingGroup lets only a provider ID name a member of an Auto Scaling
// group: its members, and each replacement, share one Name tag.
func (t *trace) judgeScalingGroup(vm graph.Resource, e *graph.Evidence) {
	switch group := vm.Tags[tagScalingGroup]; {
	case group == "":
	case e.NamedByProviderID:
		t.Notes = append(t.Notes, "the Auto Scaling group "+group+" may replace the instance; a replacement is left alone")
	case t.named != "":
		e.OtherOwner, e.MachineTag = tagScalingGroup+"="+group, false
	default:
		e.ManagedBy = "the Auto Scaling group " + group + ", and only a provider ID can name a member"
	}
}

func (t *trace) hasMachineTag(r *record) bool {
	return slices.Contains(t.names, r.Tags[tagName]) || slices.Contains(t.capiNames, r.Tags[tagCAPIMachine])
}

func (t *trace) claims(r *record) bool {
	return r.Kind != graph.VM && slices.ContainsFunc(t.machine.Expect, func(e cleanup.Expected) bool {
		return e.Kind == r.Kind && (e.Name == r.ID || e.Name == r.Tags[tagName])
	})
}

// otherCAPIMachine returns a MachineName that cannot be this machine's. It
// outranks the Name tag, which users can set to anything.
func (t *trace) otherCAPIMachine(r *record) string {
	name := r.Tags[tagCAPIMachine]
	if name == "" || !t.convention.qualifiesNames() || slices.Contains(t.capiNames, name) || r.ID == t.named {
		return ""
	}
	if len(t.capiNames) > 0 || !t.inNamespace(name) {
		return name
	}
	return ""
}

func (t *trace) inNamespace(capiName string) bool {
	return t.machine.Owner.Namespace == "" || strings.HasPrefix(capiName, t.machine.Owner.Namespace+"/")
}
