package aws

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

var _ cleanup.Lister = (*Provider)(nil)

// List implements [cleanup.Lister], with one listing for each kind.
func (p *Provider) List(ctx context.Context, q cleanup.ListQuery) ([]cleanup.Sighting, error) {
	return facts.ListDated(ctx, q, p.sightings)
}

func (p *Provider) sightings(ctx context.Context, q cleanup.ListQuery) ([]cleanup.Sighting, error) {
	owner := q.Owner
	if len(owner.Tags) == 0 {
		return nil, errors.New("no owner tags")
	}
	// Values are alternatives: a key of each of the owner's names, or the mark's.
	keys := []string{cleanup.TagOwner}
	for _, tags := range facts.TagSets(owner) {
		keys = append(keys, slices.Sorted(maps.Keys(tags))[:min(len(tags), 1)]...)
	}
	records, err := p.listRegion(ctx, q, filter("tag-key", keys...))
	if err != nil {
		return nil, err
	}
	return p.sightingsAmong(ctx, q, records, instancesOf(records))
}

// listRegion lists every kind. It has no spot requests if those may not be read.
func (p *Provider) listRegion(ctx context.Context, q cleanup.ListQuery, filters ...types.Filter) ([]*record, error) {
	kinds := slices.DeleteFunc([]graph.Kind{graph.VM, graph.Disk, graph.NIC, graph.IP, SpotRequest}, q.Skips)
	return facts.ListEach(kinds, func(kind graph.Kind) ([]*record, error) {
		list := func() ([]*record, error) {
			return p.describePaged(ctx, kind, compat.Ptr(int32(fleetPage)), filters...)
		}
		if kind != SpotRequest {
			return list()
		}
		requests, err := facts.Optional(ctx, describeSpotRequests, lacksPermission, list)
		if lacksPermission(err) {
			return nil, nil
		}
		return requests, err
	})
}

func instancesOf(records []*record) map[string]*record {
	instances := map[string]*record{}
	for _, r := range records {
		if r.Kind == graph.VM {
			instances[r.ID] = r
		}
	}
	return instances
}

func (p *Provider) sightingsAmong(ctx context.Context, q cleanup.ListQuery, records []*record, instances map[string]*record) ([]cleanup.Sighting, error) {
	owner := q.Owner
	// A user can give all of CAPA's machines one Name tag.
	machinesNamed := map[string][]string{}
	for _, r := range records {
		if name, machine := r.Tags[tagName], r.Tags[tagCAPIMachine]; r.State.Exists() && machine != "" && r.Kind != graph.NIC && len(machinesNamed[name]) < 2 && !slices.Contains(machinesNamed[name], machine) {
			machinesNamed[name] = append(machinesNamed[name], machine)
		}
	}
	var sightings []cleanup.Sighting
	ended := map[string]cleanup.Sighting{}
	for _, r := range records {
		// What bears a live instance's ID is that instance's, attached or not.
		if vm := instances[r.madeFor]; vm != nil && vm.State.Exists() && len(r.heldBy) == 0 {
			r.heldBy = []link{{id: vm.ID}}
		}
		if s, ok := p.sighting(owner, r, len(machinesNamed[r.Tags[tagName]]) > 1); ok {
			sightings = append(sightings, s)
			if e := s.Resource.Evidence; r.Kind == graph.VM && r.State == graph.Gone && e.OwnerTags && e.OtherOwner == "" && r.Tags[tagScalingGroup] == "" {
				ended[r.ID] = s
			}
		}
	}
	// These come last, so that they replace a sighting of the same resource that has no name.
	made, err := p.leftBehindBy(ctx, q, ended)
	if err != nil {
		return nil, err
	}
	return append(sightings, made...), nil
}

// leftBehindBy finds what was made for terminated instances. It need bear no tag of the owner's.
func (p *Provider) leftBehindBy(ctx context.Context, q cleanup.ListQuery, ended map[string]cleanup.Sighting) (sightings []cleanup.Sighting, _ error) {
	var wanted []lookup
	for id := range ended {
		wanted = append(wanted, slices.DeleteFunc(madeForLookups(q.Owner, id), func(l lookup) bool { return q.Skips(l.kind) })...)
	}
	inv := p.newInventory()
	inv.fetch(ctx, wanted)
	for _, a := range inv.answers {
		if a.err != nil {
			return nil, a.err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(inv.records)) {
		r := inv.records[id]
		vm, ok := ended[r.madeFor]
		if !ok || len(r.heldBy) > 0 {
			continue
		}
		s, _ := p.sighting(q.Owner, r, false)
		s.Resource.Evidence.TiedTo, s.Resource.Created = vm.Resource.Ref, vm.Resource.Created
		s.Names, s.Aliases, s.Expect = vm.Names, vm.Aliases, vm.Expect
		if marked := vm.Resource.Tags[cleanup.TagMachine]; marked != "" {
			s.Names = []string{marked}
		}
		sightings = append(sightings, s)
	}
	return sightings, nil
}

func (p *Provider) sighting(owner cleanup.Owner, r *record, nameIsShared bool) (cleanup.Sighting, bool) {
	t := &trace{inventory: &inventory{Provider: p}, identity: identity{machine: cleanup.Machine{Owner: owner}, convention: conventionOf(owner.Convention)}}
	s := cleanup.Sighting{Resource: t.described(&member{record: r})}
	for _, holder := range r.heldBy {
		facts.Hold(&s.Resource, graph.Hold{Holder: refOf(holder.id), Slot: holder.slot, Cascade: holder.cascade})
	}
	if name := r.Tags[tagName]; name != "" && t.convention.partOfAMachine(r) {
		s.Names = []string{name}
	}
	if _, machine, ok := strings.Cut(r.Tags[tagCAPIMachine], "/"); ok && t.convention.qualifiesNames() && machine != "" {
		s.Aliases = []string{machine}
		if r.Kind != graph.NIC { // A user's interface has the tags of an earlier machine.
			s.Expect = []cleanup.Expected{{Kind: graph.VM, Name: r.Tags[tagCAPIMachine]}}
		}
		if nameIsShared && len(s.Names) > 0 {
			s.Names = []string{machine}
		}
	}
	// CAPA's tags, and so the mark, are on users' own interfaces too.
	borrowed := s.Resource.Evidence.Borrowable && len(r.heldBy) == 0 && r.Tags[cleanup.TagInstance] == ""
	return s, !borrowed
}

// Identify implements [cleanup.Lister].
func (p *Provider) Identify(_ cleanup.Owner, live cleanup.Live) (cleanup.Identity, error) {
	if live.ProviderID == "" {
		return cleanup.Identity{}, nil
	}
	id, err := p.parseProviderID(live.ProviderID)
	return facts.Identify(refOf(id), "", err)
}
