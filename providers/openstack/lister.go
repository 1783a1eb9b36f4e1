package openstack

import (
	"context"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

var _ cleanup.Lister = (*Provider)(nil)

// List implements [cleanup.Lister]. It reads the whole project, since a member cannot filter servers by their metadata.
func (p *Provider) List(ctx context.Context, q cleanup.ListQuery) ([]cleanup.Sighting, error) {
	return facts.ListDated(ctx, q, p.sightings)
}

func (p *Provider) sightings(ctx context.Context, q cleanup.ListQuery) ([]cleanup.Sighting, error) {
	records, err := p.listProject(ctx, q)
	if err != nil {
		return nil, err
	}
	return p.sightingsAmong(ctx, q, records)
}

func (p *Provider) sightingsAmong(ctx context.Context, q cleanup.ListQuery, records []record) ([]cleanup.Sighting, error) {
	records, err := p.withHiddenServers(ctx, q.Owner, records)
	if err != nil {
		return nil, err
	}
	convention := conventionOf(q.Owner.Convention)
	resources := facts.Map(records, func(r record) graph.Resource { return p.described(q.Owner, r) })
	hangTrunks(records, resources)
	if convention.portsVouch() {
		vouchInListing(q, records, resources)
	}
	likeliestFirst := nameRanker(convention, records)
	var sightings []cleanup.Sighting
	for i, r := range resources {
		if !mayBeOwners(r) {
			continue
		}
		s := cleanup.Sighting{Resource: r}
		// A copy has its source's name and metadata.
		if name := convention.machineOf(records[i]); name != "" && (r.Evidence.CopyOf == "" || len(r.Holds) > 0) {
			s.Names = append([]string{name}, convention.otherMachinesOf(records[i], name)...)
			likeliestFirst(r, s.Names)
		}
		if slices.ContainsFunc(s.Names, func(name string) bool { return !convention.lists(name) }) {
			s.Names = nil
		}
		sightings = append(sightings, s)
	}
	return sightings, nil
}

// nameRanker returns a function that reorders the machines that a loose port may be of. A server that has
// taken no port shows no owner, and so would not draw to its name the ports that were made for it.
func nameRanker(c convention, records []record) func(port graph.Resource, names []string) {
	named, hasPort, portless := map[string]bool{}, map[graph.Ref]bool{}, map[string]time.Time{}
	for _, r := range records {
		if r.Kind == graph.NIC && len(r.Holds) > 0 {
			hasPort[r.Holds[0].Holder] = true
		}
	}
	for _, r := range records {
		if r.Kind == graph.VM || r.Kind == graph.Disk {
			named[c.machineOf(r)] = true
		}
		if r.Kind == graph.VM && !hasPort[r.Ref] && r.Tags[cleanup.TagMachine] == "" && r.Created.After(portless[r.Name]) {
			portless[r.Name] = r.Created
		}
	}
	return func(port graph.Resource, names []string) {
		i := slices.IndexFunc(names, func(name string) bool { return named[name] })
		if i > 0 && !portless[names[i]].Before(port.Created) {
			names[0], names[i] = names[i], names[0]
		}
	}
}

func mayBeOwners(r graph.Resource) bool {
	return r.Evidence.OwnerTags || r.Tags[cleanup.TagMachine] != ""
}

func (p *Provider) listProject(ctx context.Context, q cleanup.ListQuery) ([]record, error) {
	listed := slices.DeleteFunc(kinds(), func(kind graph.Kind) bool { return q.Skips(kind) || kind == graph.Disk && !p.cinder.exists() })
	return facts.ListEach(listed, func(kind graph.Kind) ([]record, error) {
		found, err := p.list(ctx, kind, nil)
		if (kind == Trunk || kind == graph.IP) && lacksExtension(err) {
			return nil, nil
		}
		return slices.DeleteFunc(found, p.elsewhere), err
	})
}

// withHiddenServers reads the servers that the owner's parts name and the list lacks. One that
// is soft-deleted is added. One that is gone loses its holds, or its parts would never be swept.
func (p *Provider) withHiddenServers(ctx context.Context, owner cleanup.Owner, records []record) ([]record, error) {
	exists := map[graph.Ref]bool{}
	for _, r := range records {
		exists[r.Ref] = true
	}
	hidden := map[graph.Ref]bool{}
	var unlisted []graph.Ref
	for _, r := range records {
		for _, hold := range r.Holds {
			if ref := hold.Holder; ref.Kind == graph.VM && !exists[ref] && !hidden[ref] && p.reaches(ref) && mayBeOwners(p.described(owner, r)) {
				hidden[ref], unlisted = true, append(unlisted, ref)
			}
		}
	}
	servers, err := facts.ListEach(unlisted, func(ref graph.Ref) ([]record, error) {
		server, err := facts.Page(ctx, true, func() (record, error) { return p.read(ctx, ref) })
		if cleanup.ClassOf(err) == cleanup.NotFound {
			return nil, nil
		}
		return []record{server}, err
	})
	for _, server := range servers {
		delete(hidden, server.Ref)
	}
	for i := range records {
		records[i].Holds = slices.DeleteFunc(records[i].Holds, func(h graph.Hold) bool { return hidden[h.Holder] })
	}
	return append(records, servers...), err
}

// hangTrunks groups each trunk with its parent, and each subport with its trunk, whatever their names.
func hangTrunks(records []record, resources []graph.Resource) {
	trunks := map[graph.Ref]graph.Ref{}
	for i, r := range records {
		if r.Kind == Trunk {
			facts.Hold(&resources[i], graph.Hold{Holder: r.parent})
		}
		for _, subport := range r.subports {
			trunks[subport] = r.Ref
		}
	}
	for i, r := range resources {
		if trunk, ok := trunks[r.Ref]; ok {
			resources[i].Holds = []graph.Hold{{Holder: trunk}}
		} else if r.Kind == graph.NIC {
			// A port can go on naming a trunk that is gone.
			resources[i].Holds = slices.DeleteFunc(r.Holds, func(h graph.Hold) bool { return h.Holder.Kind == Trunk })
		}
	}
}

func vouchInListing(q cleanup.ListQuery, records []record, resources []graph.Resource) {
	ports, byInstance, byRef := map[string][]graph.Resource{}, map[string][]graph.Resource{}, map[graph.Ref]*record{}
	for i, r := range resources {
		byRef[r.Ref] = &records[i]
		if server := r.Tags[cleanup.TagInstance]; server != "" {
			byInstance[server] = append(byInstance[server], r)
		}
		for _, machine := range machinesOfPort(r.Kind, r.Name) {
			ports[machine] = append(ports[machine], r)
		}
	}
	for i, r := range records {
		switch name := conventionOf(q.Owner.Convention).machineOf(r); {
		case name == "":
		case r.Kind == graph.VM:
			witnessesOf(name, ports[name]).vouchForServer(&resources[i])
			vouchByMark(&resources[i], byInstance[r.ID], q.Marks)
		case r.Kind == graph.Disk:
			proof := proofFor(name, resources[i], ports[name], func(ref graph.Ref) record { return facts.Value(byRef[ref]) })
			resources[i].Evidence.OwnerTags = resources[i].Evidence.OwnerTags || len(proof) > 0
		}
	}
}

// Identify implements [cleanup.Lister].
func (p *Provider) Identify(_ cleanup.Owner, live cleanup.Live) (cleanup.Identity, error) {
	if live.ProviderID == "" {
		return cleanup.Identity{}, nil
	}
	server, err := p.parseProviderID(live.ProviderID)
	return facts.Identify(server, "", err)
}
