package openstack

import (
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// witnesses are the ports that show whose a server or a volume is, where the convention writes the owner on ports alone.
type witnesses []graph.Resource

// witnessesOf returns the ports that are named after a machine and name some owner.
func witnessesOf(machine string, ports []graph.Resource) witnesses {
	return slices.DeleteFunc(slices.Clone(ports), func(port graph.Resource) bool {
		return !port.State.Exists() || !strings.HasPrefix(port.Name, machine+"-") || !port.Evidence.OwnerTags && port.Evidence.OtherOwner == ""
	})
}

// vouchForServer gives a server the owner of the ports that it has, or had when they were marked.
func (ws witnesses) vouchForServer(server *graph.Resource) {
	e := &server.Evidence
	if e.OwnerTags || e.ManagedBy != "" {
		return
	}
	for _, port := range ws {
		if isHeld(port, server.Ref) || port.Tags[cleanup.TagInstance] == server.ID {
			if e.OwnerTags = e.OwnerTags || port.Evidence.OwnerTags; e.OtherOwner == "" {
				e.OtherOwner = port.Evidence.OtherOwner
			}
		}
	}
}

// vouchByMark gives the owner to a server that one of its teardowns has named in a part's mark.
func vouchByMark(server *graph.Resource, parts []graph.Resource, ownersMarks []string) {
	e := &server.Evidence
	e.OwnerTags = e.OwnerTags || e.ManagedBy == "" && slices.ContainsFunc(parts, func(part graph.Resource) bool {
		return part.Tags[cleanup.TagInstance] == server.ID && part.Tags[cleanup.TagMachine] == server.Name && slices.Contains(ownersMarks, part.Tags[cleanup.TagOwner])
	})
}

// loose returns the owner's ports that no server has.
func (ws witnesses) loose() witnesses {
	return slices.DeleteFunc(slices.Clone(ws), func(port graph.Resource) bool { return len(port.Holds) > 0 || !port.Evidence.OwnerTags })
}

// ofUnfinishedCreate returns them all if they are the owner's, and no server has or had any. Once there has
// been a server, a volume that it did not have was detached by a person. Beside another owner's, it could be theirs.
func (ws witnesses) ofUnfinishedCreate(machine string) witnesses {
	ws = slices.DeleteFunc(slices.Clone(ws), func(port graph.Resource) bool {
		// A neighbour with a longer name has such ports, unless the spec or a mark says otherwise.
		parts := numberedPort.FindStringSubmatch(port.Name)
		return parts != nil && parts[1] != machine && !port.Evidence.ExpectedName && port.Tags[cleanup.TagMachine] != machine
	})
	if slices.ContainsFunc(ws, func(port graph.Resource) bool {
		return !port.Evidence.OwnerTags || port.Tags[cleanup.TagInstance] != "" ||
			slices.ContainsFunc(port.Holds, func(h graph.Hold) bool { return h.Holder.Kind == graph.VM })
	}) {
		return nil
	}
	return ws.loose()
}

// vouchForVolume gives the owner to a volume that a create left before it made the server, and returns the ports that show it.
func vouchForVolume(machine string, volume *graph.Resource, ports []graph.Resource, recordOf func(graph.Ref) record) witnesses {
	e := &volume.Evidence
	if e.OwnerTags || e.ManagedBy != "" || e.CopyOf != "" || e.PersistentVolume != "" || len(volume.Holds) > 0 || volume.Tags[cleanup.TagMachine] != "" {
		return nil
	}
	// A server of the name that has a port like CAPO's may have had the volume, whoever's it is.
	if slices.ContainsFunc(ports, func(port graph.Resource) bool {
		return strings.HasPrefix(port.Name, machine+"-") && slices.ContainsFunc(port.Holds, func(h graph.Hold) bool {
			return h.Holder.Kind == graph.VM && recordOf(h.Holder).Name == machine
		})
	}) {
		return nil
	}
	// A create finishes its ports before it makes a volume. A later change to one may be all that is left of a server.
	ws := witnessesOf(machine, ports).ofUnfinishedCreate(machine)
	earlier := slices.DeleteFunc(ws, func(port graph.Resource) bool { return port.Created.After(volume.Created) })
	if slices.ContainsFunc(earlier, func(port graph.Resource) bool { return recordOf(port.Ref).updated.After(volume.Created) }) {
		return nil
	}
	e.OwnerTags = len(earlier) > 0
	return earlier
}

// hadServer reports whether the machine is known to have had a server. A name does not show that, as a stranger's may have it.
func (o *observer) hadServer() bool {
	return slices.ContainsFunc(o.Leads, func(l *lead) bool {
		marked := o.bearsMark(l.Record) && slices.Contains(o.query.Marks, l.Record.Tags[cleanup.TagOwner])
		return l.ID.Kind == graph.VM && (l.ID == o.named || slices.Contains(o.query.Known, l.ID) || marked)
	})
}

func (o *observer) recordOf(ref graph.Ref) record { return facts.Value(o.Lead(ref)).Record }

// searchesBeforeVouching read the whole project, as no filter finds what only a spec names:
// an unfinished create's further volumes, and a namesake's ports.
func (o *observer) searchesBeforeVouching() []search {
	m := o.query.Machine
	if !o.convention.portsVouch() || !o.wants(graph.Disk) || o.hadServer() {
		return nil
	}
	ports := slices.DeleteFunc(facts.Map(o.Leads, o.resourceOf), func(r graph.Resource) bool { return r.Kind != graph.NIC })
	if len(witnessesOf(m.Name, ports).ofUnfinishedCreate(m.Name)) == 0 {
		return nil
	}
	return []search{
		o.newSearch(graph.Disk, "by description", nil, true, func(r record) bool { return o.convention.machineOf(r) == m.Name }),
		o.newSearch(graph.NIC, "for a namesake's", nil, true, func(r record) bool {
			return strings.HasPrefix(r.Name, m.Name+"-") && o.described(m.Owner, r).Evidence.OtherOwner != "" || twinOfRecorded(r.Resource, ports)
		}),
	}
}

// twinOfRecorded reports whether r is another port with the name of a recorded one.
func twinOfRecorded(r graph.Resource, ports []graph.Resource) bool {
	return r.State.Exists() && slices.ContainsFunc(ports, func(port graph.Resource) bool {
		return port.Evidence.Recorded && port.Name == r.Name && port.Ref != r.Ref
	})
}

// vouch completes the evidence of the machine's servers and volumes from its ports.
func (o *observer) vouch() {
	name := o.query.Machine.Name
	all := facts.Map(o.Leads, func(l *lead) graph.Resource { return *o.Get(l.ID) })
	ports := slices.DeleteFunc(slices.Clone(all), func(r graph.Resource) bool { return r.Kind != graph.NIC })
	ws := witnessesOf(name, ports)
	// With a port unread, a namesake's may be hidden.
	unread := slices.IndexFunc(o.Gaps, func(g cleanup.Gap) bool { return g.Kind == graph.Disk || g.Kind == graph.NIC })
	hasTwin := func(port graph.Resource) bool {
		return slices.ContainsFunc(ports, func(r graph.Resource) bool { return !r.Evidence.OwnerTags && twinOfRecorded(r, []graph.Resource{port}) })
	}
	hadServer := o.hadServer()
	// A port that the caller keeps is about to be changed by its keep mark.
	vouches := !hadServer && unread < 0 && !slices.ContainsFunc(ports, hasTwin) && !slices.ContainsFunc(ws, o.callerKeeps)
	for _, l := range o.Leads {
		switch r := o.Get(l.ID); {
		case !r.State.Exists():
		case r.Kind == graph.VM && (r.Name == name || r.Ref == o.named):
			o.judgeServer(r, ws, ports)
			if vouchByMark(r, all, o.query.Marks); r.Evidence.OwnerTags {
				r.Evidence.Doubt = ""
			}
		case r.Kind == graph.Disk && o.convention.machineOf(l.Record) == name && vouches:
			for _, port := range vouchForVolume(name, r, ports, o.recordOf) {
				if !o.callerKeeps(*r) { // Otherwise the proof must outlast the volume.
					o.Get(port.Ref).After = append(o.Get(port.Ref).After, r.Ref)
				}
			}
		}
	}
	// Only a port with a twin keeps the others from vouching, so it outlasts them.
	for _, port := range ws.loose() {
		for _, other := range ws.loose() {
			if !hadServer && hasTwin(port) && !hasTwin(other) {
				o.Get(port.Ref).After = append(o.Get(port.Ref).After, other.Ref)
			}
		}
	}
	if unread >= 0 && o.wants(graph.Disk) {
		for _, port := range ws.loose() {
			o.Gaps = append(o.Gaps, cleanup.Gap{Kind: graph.Disk, Name: "search ahead of " + port.Label(), Holder: port.Ref, Err: o.Gaps[unread].Err})
		}
	}
}

func (o *observer) judgeServer(server *graph.Resource, ws witnesses, ports []graph.Resource) {
	e := &server.Evidence
	if e.OwnerTags || e.ManagedBy != "" || server.Tags[cleanup.TagMachine] != "" {
		return
	}
	if i := slices.IndexFunc(o.Gaps, func(g cleanup.Gap) bool { return g.Kind == graph.NIC }); i >= 0 {
		server.State = graph.Unread
		o.Gaps = append(o.Gaps, cleanup.Gap{Kind: graph.VM, Name: server.Name, Err: o.Gaps[i].Err})
		return
	}
	ws.vouchForServer(server)
	for _, port := range ws {
		// A delete unbinds the port before the server goes, and may then fail. Only the mark keeps the link.
		if isHeld(port, server.Ref) && port.Tags[cleanup.TagInstance] != server.ID {
			o.Get(port.Ref).Evidence.Findable = false
		}
	}
	hasPort := slices.ContainsFunc(ports, func(port graph.Resource) bool { return isHeld(port, server.Ref) })
	switch {
	case e.OwnerTags || e.OtherOwner != "" || !e.ExpectedName:
	case e.NamedByProviderID:
		e.OwnerTags = true // Its ID and its name are both the machine's, and no port says otherwise.
	case o.query.Skips(graph.NIC):
		e.Doubt = "only its ports can show whose it is, and they are switched off"
	case !hasPort && len(ws.loose()) > 0:
		e.Doubt = "it has the machine's name, but never took the machine's ports, which alone show whose it is"
	case o.named.ID == "" && slices.ContainsFunc(ports, func(port graph.Resource) bool {
		return port.State.Exists() && port.Evidence.ExpectedName && port.Evidence.OtherOwner == "" && (isHeld(port, server.Ref) || !hasPort && len(port.Holds) == 0)
	}):
		e.Doubt = "it and its port have the machine's names, but the port's description names no cluster"
	}
}
