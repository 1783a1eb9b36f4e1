package openstack

import (
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// This file tells the volumes of a create that never made its server from those that have been in use.

// ofUnfinishedCreate returns them all if they are the owner's, and no server has or had any. Once there has
// been a server, a volume that it did not have was detached by a person. Beside another owner's, it could be theirs.
func (ws witnesses) ofUnfinishedCreate(machine string) witnesses {
	ws = slices.DeleteFunc(slices.Clone(ws), func(port graph.Resource) bool {
		// A neighbour with a longer name has such ports, unless the spec or a mark says otherwise.
		parts := numberedPort.FindStringSubmatch(port.Name)
		return parts != nil && parts[1] != machine && !port.Evidence.ExpectedName && port.Tags[cleanup.TagMachine] != machine
	})
	if slices.ContainsFunc(ws, func(port graph.Resource) bool { return !port.Evidence.OwnerTags || showsServer(port) }) {
		return nil
	}
	return ws.loose()
}

func showsServer(port graph.Resource) bool {
	return port.Tags[cleanup.TagInstance] != "" || slices.ContainsFunc(port.Holds, func(h graph.Hold) bool { return h.Holder.Kind == graph.VM })
}

// proofFor returns the ports which show that the owner's create left a volume before it made the server.
func proofFor(machine string, volume graph.Resource, ports []graph.Resource, recordOf func(graph.Ref) record) witnesses {
	// A server of the name that has a port like CAPO's may have had the volume, whoever's it is.
	hasServer := slices.ContainsFunc(ports, func(port graph.Resource) bool {
		return strings.HasPrefix(port.Name, machine+"-") && slices.ContainsFunc(port.Holds, func(h graph.Hold) bool {
			return h.Holder.Kind == graph.VM && recordOf(h.Holder).Name == machine
		})
	})
	ws := witnessesOf(machine, ports).ofUnfinishedCreate(machine)
	if !needsWitness(volume) || hasServer || slices.ContainsFunc(ws, func(port graph.Resource) bool { return recordOf(port.Ref).changed().After(volume.Created) }) {
		return nil
	}
	return ws
}

func needsWitness(volume graph.Resource) bool {
	e := volume.Evidence
	return !e.OwnerTags && e.ManagedBy == "" && e.CopyOf == "" && e.PersistentVolume == "" && len(volume.Holds) == 0 && volume.Tags[cleanup.TagMachine] == ""
}

// changed returns when a port was last changed. A create finishes its ports before it makes
// a volume, so a later change may be all that is left of a server which had both.
func (r record) changed() time.Time {
	if r.updated.After(r.Created) {
		return r.updated
	}
	return r.Created
}

// vouchForVolumes also orders the teardown, so that no step of it changes what the ports show.
func (o *observer) vouchForVolumes(ports []graph.Resource, allRead bool) {
	name := o.query.Machine.Name
	var volumes []graph.Resource
	var trunks []graph.Ref
	portless := false
	for _, l := range o.Leads {
		switch r := *o.Get(l.ID); {
		case !r.State.Exists():
		case r.Kind == graph.Disk && o.convention.machineOf(l.Record) == name && needsWitness(r):
			volumes = append(volumes, r)
		case r.Kind == Trunk:
			trunks = append(trunks, r.Ref)
		case r.Kind == graph.VM && r.Name == name:
			portless = portless || !slices.ContainsFunc(ports, func(port graph.Resource) bool { return isHeld(port, r.Ref) })
		}
	}
	// A port that the caller keeps is about to be changed by its keep mark.
	objects := func(port graph.Resource) bool {
		return o.callerKeeps(port) || slices.ContainsFunc(ports, func(r graph.Resource) bool { return !r.Evidence.OwnerTags && twinOfRecorded(r, []graph.Resource{port}) })
	}
	ws := witnessesOf(name, ports)
	if allRead && !o.hadServer() && !portless && !slices.ContainsFunc(ws, objects) {
		for _, volume := range volumes {
			proof := slices.DeleteFunc(proofFor(name, volume, ports, o.recordOf), o.stays)
			o.Get(volume.Ref).Evidence.OwnerTags = len(proof) > 0
			// The proof outlasts the volume. So does a trunk, whose marked subports would pass for changed ports.
			if len(proof) > 0 && !o.callerKeeps(volume) {
				for _, ref := range append(facts.Map(proof, func(port graph.Resource) graph.Ref { return port.Ref }), trunks...) {
					o.Get(ref).After = append(o.Get(ref).After, volume.Ref)
				}
			}
		}
	}
	if m := o.query.Machine; m.ProviderID == "" || m.AllInstances { // Otherwise the loose ports stay.
		o.orderPorts(ws, func(port graph.Resource) bool { return objects(port) || showsServer(port) })
	}
}

// orderPorts has each port outlast the loose ones that would vouch for more once it had
// gone: those that changed earlier, or all if it objects to every volume.
func (o *observer) orderPorts(ws witnesses, objects func(graph.Resource) bool) {
	for _, first := range slices.DeleteFunc(ws.loose(), func(port graph.Resource) bool { return o.stays(port) || objects(port) }) {
		for _, port := range ws {
			if objects(port) || o.recordOf(port.Ref).changed().After(o.recordOf(first.Ref).changed()) {
				o.Get(port.Ref).After = append(o.Get(port.Ref).After, first.Ref)
			}
		}
	}
}

// stays reports whether a loose port of the owner's is not this machine's to delete. It proves nothing, and to wait for it would block.
func (o *observer) stays(port graph.Resource) bool {
	e := port.Evidence
	if port.Tags[cleanup.TagMachine] != "" {
		return e.ManagedBy != "" || !o.bearsOwnersMark(o.recordOf(port.Ref))
	}
	return e.ManagedBy != "" || e.OtherOwner != "" || !e.ExpectedName
}

func (o *observer) bearsOwnersMark(r record) bool {
	return o.bearsMark(r) && slices.Contains(o.query.Marks, r.Tags[cleanup.TagOwner])
}

// hadServer reports whether the machine is known to have had a server. A name does not show that, as a stranger's may have it.
func (o *observer) hadServer() bool {
	return slices.ContainsFunc(o.Leads, func(l *lead) bool {
		return l.ID.Kind == graph.VM && (l.ID == o.named || slices.Contains(o.query.Known, l.ID) || o.bearsOwnersMark(l.Record))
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
	volumes := o.newSearch(graph.Disk, "by description", nil, true, func(r record) bool { return o.convention.machineOf(r) == m.Name })
	switch {
	case len(witnessesOf(m.Name, ports).ofUnfinishedCreate(m.Name)) > 0:
		return []search{volumes, o.newSearch(graph.NIC, "for a namesake's", nil, true, func(r record) bool {
			return strings.HasPrefix(r.Name, m.Name+"-") && o.described(m.Owner, r).Evidence.OtherOwner != "" || twinOfRecorded(r.Resource, ports)
		})}
	case len(o.query.Known) > 0:
		return []search{volumes} // The ports have gone, and the last result must still name what stays.
	}
	return nil
}

// twinOfRecorded reports whether r is another port with the name of a recorded one.
func twinOfRecorded(r graph.Resource, ports []graph.Resource) bool {
	return r.State.Exists() && slices.ContainsFunc(ports, func(port graph.Resource) bool {
		return port.Evidence.Recorded && port.Name == r.Name && port.Ref != r.Ref
	})
}
