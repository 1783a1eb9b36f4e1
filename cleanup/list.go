package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/orphans"
	"github.com/machinegraph/machinegraph/cleanup/internal/pace"
	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/parallel"
)

// Lister is a [Provider] that can list an owner's resources, which
// [Engine.List] and [Engine.Sweep] need.
type Lister interface {
	// List returns each existing resource that bears the owner's tags or a
	// machine mark and may be part of a machine. Any failure is an error: there
	// is no partial listing.
	List(context.Context, ListQuery) ([]Sighting, error)
	// Identify says which VM a live machine's is. It does no I/O. An error means
	// that it cannot tell.
	Identify(Owner, Live) (Identity, error)
}

// ListQuery asks for the resources of one owner.
type ListQuery struct {
	// Owner has passed [Provider.Resolve].
	Owner Owner
	// Skip lists the kinds that are switched off. No call may be made about them.
	Skip []graph.Kind
	// Marks are the values of [TagOwner] in the owner's machine marks.
	Marks []string
}

// Skips reports whether a kind is switched off.
func (q ListQuery) Skips(kind graph.Kind) bool { return slices.Contains(q.Skip, kind) }

// Sighting is a resource in a listing.
type Sighting struct {
	// Resource has the evidence that concerns the owner, and its holds, whose
	// holders need not be in the listing. TiedTo, if set, is a VM of the owner that has gone.
	Resource graph.Resource
	// Names are those of the machines that the convention could have made it for,
	// the likeliest first, as [Provider.Resolve] spells them.
	Names []string
	// Aliases are other names that its machine may be live under.
	Aliases []string
	// Expect is what a teardown must be told in order to find it, if its machine's name is not enough.
	Expect []Expected
	// CloudTime is as in an [Observation]. It is enough that one sighting has it.
	CloudTime time.Time
}

// Listing is one machine as a listing shows it. Listings lag, so it is a lead
// and no proof: a teardown reads everything again.
type Listing struct {
	// Machine is ready for a teardown of all of it.
	Machine Machine
	// VMs is empty if there are only leftovers, and has several for twins.
	VMs []graph.Resource
	// Parts are its other resources, without those that would be kept.
	Parts []graph.Resource
}

// List returns an owner's machines by name, those of which only a disk, a NIC
// or an address is left included. It changes nothing.
func (e *Engine) List(ctx context.Context, owner Owner) ([]Listing, error) {
	lister, owner, err := e.listerFor(owner)
	if err != nil {
		return nil, err
	}
	machines, err := e.list(ctx, lister, owner)
	return listingsOf(machines, owner), err
}

func listingsOf(machines []orphans.Machine, owner Owner) []Listing {
	return convert(machines, func(m orphans.Machine) Listing { return listingOf(m, owner, false) })
}

func listingOf(m orphans.Machine, owner Owner, nothingRetained bool) Listing {
	machine := Machine{Name: m.Name, Owner: owner, AllInstances: !m.Duplicate, NothingRetained: nothingRetained}
	machine.Expect = convert(m.Expected(nothingRetained), func(e planner.Expected) Expected { return Expected(e) })
	if m.Duplicate {
		machine.ProviderID = m.VMs[0].ProviderID
	}
	return Listing{Machine: machine, VMs: m.VMs, Parts: m.Parts}
}

func (e *Engine) listerFor(owner Owner) (Lister, Owner, error) {
	m, err := e.resolve(Machine{Name: "any", Owner: owner})
	if err != nil {
		return nil, owner, err
	}
	lister, ok := abilityOf[Lister](e.provider)
	if !ok {
		return nil, owner, fmt.Errorf("this provider cannot list: %w", errors.ErrUnsupported)
	}
	return lister, m.Owner, nil
}

func (e *Engine) list(ctx context.Context, lister Lister, owner Owner) ([]orphans.Machine, error) {
	asked := e.clock.Now()
	ctx, cancel := e.callContext(ctx, true)
	defer cancel()
	var sightings []Sighting
	if err := parallel.Contain(func() (err error) {
		sightings, err = lister.List(ctx, ListQuery{Owner: owner, Skip: slices.Clone(e.skip), Marks: owner.ids()})
		return err
	}); err != nil {
		return nil, fmt.Errorf("list: %w", err)
	}
	return e.group(owner, sightings, asked), nil
}

// group sorts into machines the sightings of a call that began at asked.
func (e *Engine) group(owner Owner, sightings []Sighting, asked time.Time) []orphans.Machine {
	var cloudTime time.Time
	for _, s := range sightings {
		cloudTime = pace.Latest(cloudTime, s.CloudTime)
	}
	skew := e.skew(cloudTime, asked)
	return orphans.Group(owner.ids(), convert(sightings, func(s Sighting) orphans.Sighting {
		return orphans.Sighting{Resource: onEngineClock(s.Resource, skew), Names: s.Names, Aliases: s.Aliases, Expect: convert(s.Expect, Expected.internal)}
	}))
}
