package gcp

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/api/googleapi"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

var _ cleanup.Surveyor = (*Provider)(nil)

// Survey implements [cleanup.Surveyor]. It covers the zone, and its region's disks and addresses.
func (p *Provider) Survey(ctx context.Context, skip []graph.Kind) (cleanup.Survey, error) {
	records, err := p.listZone(ctx, cleanup.ListQuery{Skip: skip})
	if err != nil {
		return cleanup.Survey{}, p.explainPlace(err)
	}
	return facts.Survey(records, facts.Census[record]{
		Resource: func(r record) graph.Resource {
			r.Evidence = r.evidence(cleanup.Owner{})
			return r.withHolds()
		},
		Held: func(r record) []facts.Attachment {
			return facts.Map(r.attachments, func(a attachment) facts.Attachment {
				return facts.Attachment{Held: a.disk.ref(), Slot: a.device, Cascade: a.autoDelete}
			})
		},
		Clusters: clustersOf,
		Owner: func(c facts.Cluster) cleanup.Owner {
			if c.Convention == cleanup.MCM {
				return MCMOwner(c.Name)
			}
			return CAPIOwner(c.Name)
		},
		Sightings: func(owner cleanup.Owner, members []record) ([]cleanup.Sighting, error) {
			return p.sightingsAmong(owner, members), nil
		},
	})
}

func clustersOf(r record) []facts.Cluster {
	clusters := slices.Concat(tagRules().Named(cleanup.MCM, mcmClusterPrefix, r.networkTags), tagRules().Named(cleanup.CAPI, capiClusterPrefix, r.Tags))
	if name := r.Tags[mcmClusterLabel]; name != "" && r.Kind != graph.VM {
		clusters = append(clusters, facts.Cluster{Convention: cleanup.MCM, Name: name})
	}
	return clusters
}

// explainPlace recognises the errors for a project or a zone that does not exist.
func (p *Provider) explainPlace(err error) error {
	switch answer, ok := compat.AsType[*googleapi.Error](err); {
	case !ok:
	case answer.Code == http.StatusNotFound && strings.Contains(answer.Message, "'projects/"+p.project+"'"):
		return fmt.Errorf("%w: there is no project %s", cleanup.ErrNoPlace, p.project)
	case strings.Contains(answer.Message, "Unknown zone"), strings.Contains(answer.Message, "Unknown region"):
		return fmt.Errorf("%w: there is no zone %s", cleanup.ErrNoPlace, p.zone)
	}
	return err
}
