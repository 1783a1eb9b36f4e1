package facts

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/ratelimit"
)

// Cluster is what a resource's tags say of its owner.
type Cluster struct {
	Convention      cleanup.Convention
	Name, Namespace string
}

// Named returns a cluster for each tag whose key has the prefix, unless its value is "shared".
func (t TagRules) Named(convention cleanup.Convention, prefix string, tags map[string]string) (clusters []Cluster) {
	for key, value := range tags {
		if name := After(t.fold(key), prefix); name != "" && value != "shared" {
			clusters = append(clusters, Cluster{Convention: convention, Name: name})
		}
	}
	return clusters
}

// Census is what [Survey] needs to know of a cloud's records.
type Census[Record any] struct {
	// Resource has the holds that the record itself shows, and the evidence for no owner.
	Resource func(Record) graph.Resource
	// Held returns what a record has attached.
	Held     func(Record) []Attachment
	Clusters func(Record) []Cluster
	Owner    func(Cluster) cleanup.Owner
	// Sightings is the provider's listing, of records that are given.
	Sightings func(cleanup.Owner, []Record) ([]cleanup.Sighting, error)
}

// Attachment is a hold, seen from the holder.
type Attachment struct {
	Held    graph.Ref
	Slot    string
	Cascade bool
}

// Survey gives each cluster only its own records, so that its time is linear however many there are.
func Survey[Record any](records []Record, census Census[Record]) (survey cleanup.Survey, _ error) {
	survey.Resources = Map(records, census.Resource)
	byRef := make(map[graph.Ref]*graph.Resource, len(records))
	for i := range survey.Resources {
		r := &survey.Resources[i]
		byRef[r.Ref], r.Holds = r, slices.Clone(r.Holds)
	}
	members := map[Cluster][]Record{}
	for i, record := range records {
		for _, a := range census.Held(record) {
			if held := byRef[a.Held]; held != nil {
				Hold(held, graph.Hold{Holder: survey.Resources[i].Ref, Slot: a.Slot, Cascade: a.Cascade})
			}
		}
		for _, cluster := range census.Clusters(record) {
			members[cluster] = append(members[cluster], record)
		}
	}
	for _, cluster := range slices.SortedFunc(maps.Keys(members), func(a, b Cluster) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Convention, b.Convention), cmp.Compare(a.Namespace, b.Namespace))
	}) {
		owner := census.Owner(cluster)
		sightings, err := census.Sightings(owner, members[cluster])
		if err != nil {
			return cleanup.Survey{}, err
		}
		survey.Clusters = append(survey.Clusters, cleanup.Cluster{Name: cluster.Name, Owner: owner, Sightings: sightings})
	}
	return survey, nil
}

// NoteListed counts resources towards a survey's progress.
func NoteListed(ctx context.Context, resources int) {
	if call := ratelimit.CallOf(ctx); call != nil && call.Listed != nil {
		call.Listed(resources)
	}
}
