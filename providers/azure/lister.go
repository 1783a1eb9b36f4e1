package azure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

var _ cleanup.Lister = (*Provider)(nil)

// List implements [cleanup.Lister]. It reads the whole resource group, since
// the typed lists take no filter.
func (p *Provider) List(ctx context.Context, q cleanup.ListQuery) ([]cleanup.Sighting, error) {
	return facts.ListDated(ctx, q, p.sightings)
}

func (p *Provider) sightings(ctx context.Context, q cleanup.ListQuery) ([]cleanup.Sighting, error) {
	records, err := p.listGroup(ctx, q)
	if err != nil {
		return nil, err
	}
	elsewhere, err := p.markedElsewhere(ctx, q)
	if err != nil {
		return nil, err
	}
	return p.sightingsAmong(q.Owner, records, elsewhere), nil
}

func (p *Provider) listGroup(ctx context.Context, q cleanup.ListQuery) ([]record, error) {
	kinds := slices.DeleteFunc([]graph.Kind{graph.VM, graph.Disk, graph.NIC, graph.IP}, q.Skips)
	return facts.ListEach(kinds, func(kind graph.Kind) ([]record, error) { return p.list(ctx, kind) })
}

func (p *Provider) sightingsAmong(owner cleanup.Owner, records, elsewhere []record) (sightings []cleanup.Sighting) {
	convention := conventionOf(owner.Convention)
	hasRoles := slices.ContainsFunc(records, func(r record) bool { return hasCAPZRole(r) && r.evidence(owner).OwnerTags })
	for _, r := range slices.Concat(records, elsewhere) {
		e := r.evidence(owner)
		if _, marked := tagRules().Get(r.Tags, cleanup.TagMachine); !e.OwnerTags && !marked {
			continue
		}
		// The cluster's load balancers and NAT gateways have addresses with names of the same form.
		// A restored disk can have any name.
		e.Borrowable = r.Kind == graph.IP || e.CopyOf != "" && len(r.heldBy) == 0
		r.Evidence = e
		names := convention.machineNames(r)
		switch {
		case convention.mayHaveMade(r, hasRoles):
		case r.Kind == graph.VM:
			names = nil
		default:
			r.Evidence.Borrowable = true
		}
		if r.Kind == graph.VM {
			r.ProviderID = p.providerID(owner.Convention, r.Name, r.location)
		}
		sightings = append(sightings, cleanup.Sighting{Resource: r.withHolds(), Names: names})
	}
	return sightings
}

// withHolds returns the resource with the holders that it names.
func (r record) withHolds() graph.Resource {
	for _, text := range r.heldBy {
		holder := outside(text).Ref
		if id, _, ok := cutID(text); ok {
			holder = id.ref()
		}
		facts.Hold(&r.Resource, graph.Hold{Holder: holder})
	}
	return r.Resource
}

// markedElsewhere finds what a teardown marked in other resource groups, if the subscription may be searched.
func (p *Provider) markedElsewhere(ctx context.Context, q cleanup.ListQuery) (records []record, _ error) {
	for _, mark := range q.Marks {
		found, err := p.searchIndex(ctx, "/subscriptions/"+p.subscription, fmt.Sprintf("tagName eq '%s' and tagValue eq '%s'", cleanup.TagOwner, mark))
		if err != nil && !lacksPermission(err) {
			return nil, err
		}
		for _, text := range found {
			id, ok := parseID(text)
			if !ok || id.kind == graph.VM || q.Skips(id.kind) || strings.EqualFold(id.group, p.group) {
				continue
			}
			r, err := p.read(ctx, id)
			if err != nil && cleanup.ClassOf(err) != cleanup.NotFound && !lacksPermission(err) {
				return nil, err
			}
			// With only a create's mark, it is of a machine whose own group that is.
			if _, ok := tagRules().Get(r.Tags, cleanup.TagInstance); ok && err == nil {
				records = append(records, r)
			}
		}
	}
	return records, nil
}

// Identify implements [cleanup.Lister].
func (p *Provider) Identify(owner cleanup.Owner, live cleanup.Live) (id cleanup.Identity, err error) {
	if live.ProviderID != "" {
		named, parseErr := p.parseProviderID(live.ProviderID)
		id, err = facts.Identify(p.idOf(graph.VM, named.name).ref(), named.name, parseErr)
	}
	id.Names = append(id.Names, conventionOf(owner.Convention).otherNames(live)...)
	return id, err
}
