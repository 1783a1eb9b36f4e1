package gcp

import (
	"context"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

var _ cleanup.Lister = (*Provider)(nil)

// List implements [cleanup.Lister]. It reads the whole zone, and its region's
// disks and addresses, since network tags cannot be filtered on. It never uses an
// aggregated list, which may be partial without failing.
func (p *Provider) List(ctx context.Context, q cleanup.ListQuery) ([]cleanup.Sighting, error) {
	return facts.ListDated(ctx, q, p.sightings)
}

func (p *Provider) sightings(ctx context.Context, q cleanup.ListQuery) ([]cleanup.Sighting, error) {
	records, err := p.listZone(ctx, q)
	return p.sightingsAmong(q.Owner, records), err
}

func (p *Provider) listZone(ctx context.Context, q cleanup.ListQuery) ([]record, error) {
	places := slices.DeleteFunc(slices.Concat([]resourceID{p.inZone(instances, "")}, p.withName(graph.Disk, ""), p.withName(graph.IP, "")),
		func(in resourceID) bool { return q.Skips(in.kind()) })
	return facts.ListEach(places, func(in resourceID) ([]record, error) { return p.list(ctx, in, "") })
}

func (p *Provider) sightingsAmong(owner cleanup.Owner, records []record) (sightings []cleanup.Sighting) {
	convention := conventionOf(owner.Convention)
	for _, r := range records {
		r.Evidence = r.evidence(owner)
		if !r.Evidence.OwnerTags && r.Tags[cleanup.TagMachine] == "" || len(r.replicaZones) > 0 && !slices.Contains(r.replicaZones, p.zone) {
			continue
		}
		if r.Kind == graph.VM {
			r.ProviderID = convention.providerID(r.id)
		}
		sightings = append(sightings, cleanup.Sighting{Resource: r.withHolds(), Names: convention.machineNames(r)})
	}
	return sightings
}

// withHolds returns the resource with the users that it names.
func (r record) withHolds() graph.Resource {
	for _, link := range r.users {
		holder := graph.Ref{Kind: "resource", ID: link}
		if id, ok := parseID(link); ok {
			holder = id.ref()
		}
		facts.Hold(&r.Resource, graph.Hold{Holder: holder})
	}
	return r.Resource
}

// Identify implements [cleanup.Lister].
func (p *Provider) Identify(_ cleanup.Owner, live cleanup.Live) (cleanup.Identity, error) {
	if live.ProviderID == "" {
		return cleanup.Identity{}, nil
	}
	name, err := p.parseProviderID(live.ProviderID)
	return facts.Identify(p.inZone(instances, name).ref(), name, err)
}
