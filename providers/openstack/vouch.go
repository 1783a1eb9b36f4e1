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

// vouch completes the evidence of the machine's servers and volumes from its ports.
func (o *observer) vouch() {
	name := o.query.Machine.Name
	all := facts.Map(o.Leads, func(l *lead) graph.Resource { return *o.Get(l.ID) })
	ports := slices.DeleteFunc(slices.Clone(all), func(r graph.Resource) bool { return r.Kind != graph.NIC })
	ws := witnessesOf(name, ports)
	// With a port unread, a namesake's may be hidden.
	unread := slices.IndexFunc(o.Gaps, func(g cleanup.Gap) bool { return g.Kind == graph.Disk || g.Kind == graph.NIC })
	for _, l := range o.Leads {
		if r := o.Get(l.ID); r.State.Exists() && r.Kind == graph.VM && (r.Name == name || r.Ref == o.named) {
			o.judgeServer(r, ws, ports)
			if vouchByMark(r, all, o.query.Marks); r.Evidence.OwnerTags {
				r.Evidence.Doubt = ""
			}
		}
	}
	o.vouchForVolumes(ports, unread < 0)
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
