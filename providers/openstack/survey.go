package openstack

import (
	"context"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

var _ cleanup.Surveyor = (*Provider)(nil)

// Survey implements [cleanup.Surveyor]. It covers the project.
func (p *Provider) Survey(ctx context.Context, skip []graph.Kind) (cleanup.Survey, error) {
	records, err := p.listProject(ctx, cleanup.ListQuery{Skip: skip})
	if err != nil {
		return cleanup.Survey{}, err
	}
	// CAPO names a cluster only on its ports, which vouch for the servers and volumes of their machines.
	byMachine := map[string][]facts.Cluster{}
	for _, r := range records {
		for _, machine := range machinesOfPort(r.Kind, r.Name) {
			for _, cluster := range describedAs(r) {
				if !slices.Contains(byMachine[machine], cluster) {
					byMachine[machine] = append(byMachine[machine], cluster)
				}
			}
		}
	}
	return facts.Survey(records, facts.Census[record]{
		Resource: func(r record) graph.Resource { return p.described(cleanup.Owner{}, r) },
		Held: func(r record) []facts.Attachment {
			return facts.Map(r.volumes, func(v attachedVolume) facts.Attachment {
				return facts.Attachment{Held: graph.Ref{Kind: graph.Disk, ID: v.ID}, Cascade: facts.Value(v.Cascade)}
			})
		},
		Clusters: func(r record) []facts.Cluster {
			clusters := slices.Concat(tagRules().Named(cleanup.MCM, mcmClusterPrefix, r.Tags), describedAs(r))
			if r.Kind == graph.VM || r.Kind == graph.Disk {
				clusters = append(clusters, byMachine[capi{}.machineOf(r)]...)
			}
			return clusters
		},
		Owner: func(c facts.Cluster) cleanup.Owner {
			if c.Convention == cleanup.MCM {
				return MCMOwner(c.Name)
			}
			return CAPIOwner(c.Name, "")
		},
		Sightings: func(owner cleanup.Owner, members []record) ([]cleanup.Sighting, error) {
			return p.sightingsAmong(ctx, cleanup.ListQuery{Owner: owner}, members)
		},
	})
}

func describedAs(r record) []facts.Cluster {
	if name := facts.After(r.description, capiDescription); name != "" {
		return []facts.Cluster{{Convention: cleanup.CAPI, Name: name}}
	}
	return nil
}
