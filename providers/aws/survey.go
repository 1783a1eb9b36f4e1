package aws

import (
	"context"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

var _ cleanup.Surveyor = (*Provider)(nil)

// Survey implements [cleanup.Surveyor]. Its resources include the terminated instances that EC2 still lists.
func (p *Provider) Survey(ctx context.Context, skip []graph.Kind) (cleanup.Survey, error) {
	records, err := p.listRegion(ctx, cleanup.ListQuery{Skip: skip})
	if err != nil {
		return cleanup.Survey{}, err
	}
	instances := instancesOf(records)
	return facts.Survey(records, facts.Census[*record]{
		Resource: func(r *record) graph.Resource {
			s, _ := p.sighting(cleanup.Owner{}, r, false)
			return s.Resource
		},
		Held: func(r *record) []facts.Attachment {
			return facts.Map(r.holds, func(l link) facts.Attachment {
				return facts.Attachment{Held: refOf(l.id), Slot: l.slot, Cascade: l.cascade}
			})
		},
		Clusters: func(r *record) []facts.Cluster {
			// CAPA's address has no MachineName, and under EKS another of the cluster's names.
			if vm := instances[r.madeFor]; r.Kind == graph.IP && vm != nil && len(clustersOf(vm)) > 0 {
				return clustersOf(vm)
			}
			return clustersOf(r)
		},
		Owner: func(c facts.Cluster) cleanup.Owner {
			if c.Convention == cleanup.MCM {
				return MCMOwner(c.Name)
			}
			return CAPIOwner(c.Name, c.Namespace)
		},
		Sightings: func(owner cleanup.Owner, members []*record) ([]cleanup.Sighting, error) {
			return p.sightingsAmong(ctx, cleanup.ListQuery{Owner: owner, Skip: skip}, members, instances)
		},
	})
}

// clustersOf prefers CAPA's tag, as CAPA writes the cloud controller's too, which MCM goes by.
func clustersOf(r *record) []facts.Cluster {
	clusters := tagRules().Named(cleanup.CAPI, capiClusterPrefix, r.Tags)
	if len(clusters) == 0 {
		return tagRules().Named(cleanup.MCM, clusterPrefix, r.Tags)
	}
	if namespace, _, ok := strings.Cut(r.Tags[tagCAPIMachine], "/"); ok {
		for i := range clusters {
			clusters[i].Namespace = namespace
		}
	}
	return clusters
}
