package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/parallel"
	"github.com/machinegraph/machinegraph/internal/ratelimit"
)

// ErrNoPlace is wrapped by the error of a survey of a resource group, a project or a zone that does not exist.
var ErrNoPlace = errors.New("the place does not exist")

// Surveyor is a [Provider] that can list its place with no owner given, which [Engine.Survey] needs.
type Surveyor interface {
	// Survey fills in all but each cluster's Machines. It makes no call about a kind in
	// skip. Any failure is an error: there is no partial survey.
	Survey(ctx context.Context, skip []graph.Kind) (Survey, error)
}

// Survey is all that a place holds. Like a [Listing], it is a lead and no proof.
type Survey struct {
	// Resources have their holds with the cascade flags, and the evidence that concerns no owner.
	Resources []graph.Resource
	// Clusters are those whose tags, under a known convention, some resource bears.
	Clusters []Cluster
}

// Cluster is an owner that a survey has found.
type Cluster struct {
	Name  string
	Owner Owner
	// Sightings are as [Lister.List] gives them, and Machines as [Engine.List] does.
	Sightings []Sighting
	Machines  []Listing
}

// Survey finds the clusters that have machines in the provider's place. It reads the place once,
// and changes nothing. progress may be nil; it gets the number of resources in each page
// that is read, from several goroutines.
func (e *Engine) Survey(ctx context.Context, progress func(resources int)) (survey Survey, err error) {
	if e == nil || e.provider == nil {
		return Survey{}, errNotMade()
	}
	surveyor, ok := abilityOf[Surveyor](e.provider)
	if !ok {
		return Survey{}, fmt.Errorf("this provider cannot survey: %w", errors.ErrUnsupported)
	}
	asked := e.clock.Now()
	ctx, cancel := e.callContext(ctx, true)
	defer cancel()
	ratelimit.CallOf(ctx).Listed = progress
	if err := parallel.Contain(func() (err error) { survey, err = surveyor.Survey(ctx, slices.Clone(e.skip)); return err }); err != nil {
		return Survey{}, fmt.Errorf("survey: %w", err)
	}
	marked := map[string][]graph.Resource{}
	for _, r := range survey.Resources {
		if owner := r.Tags[TagOwner]; owner != "" && r.State.Exists() && r.Kind != graph.VM {
			marked[owner] = append(marked[owner], r)
		}
	}
	for i, cluster := range survey.Clusters {
		// Anybody can write a tag, so one that no owner can have spoils no other cluster.
		if m, err := e.resolve(Machine{Name: "any", Owner: cluster.Owner}); err == nil {
			cluster.Sightings = withMarked(cluster.Sightings, marked[m.Owner.id()])
			survey.Clusters[i].Sightings = cluster.Sightings
			survey.Clusters[i].Machines = listingsOf(e.group(m.Owner, cluster.Sightings, asked), m.Owner)
		}
	}
	survey.Clusters = slices.DeleteFunc(survey.Clusters, func(c Cluster) bool { return len(c.Machines) == 0 })
	return survey, nil
}

// withMarked adds the parts that bear only an owner's mark, which names it by a digest. A VM like that is a copy.
func withMarked(sightings []Sighting, marked []graph.Resource) []Sighting {
	seen := map[graph.Ref]bool{}
	for _, s := range sightings {
		seen[s.Resource.Ref] = true
	}
	for _, r := range marked {
		if !seen[r.Ref] {
			sightings = append(sightings, Sighting{Resource: r})
		}
	}
	return sightings
}
