package azure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

var _ cleanup.Surveyor = (*Provider)(nil)

// Survey implements [cleanup.Surveyor]. It covers the resource group alone.
func (p *Provider) Survey(ctx context.Context, skip []graph.Kind) (cleanup.Survey, error) {
	records, err := p.listGroup(ctx, cleanup.ListQuery{Skip: skip})
	if err == nil && len(records) == 0 {
		err = p.checkGroup(ctx)
	}
	if err != nil {
		return cleanup.Survey{}, err
	}
	return facts.Survey(records, facts.Census[record]{
		Resource: func(r record) graph.Resource {
			r.Evidence = r.evidence(cleanup.Owner{})
			return r.withHolds()
		},
		Held: func(r record) []facts.Attachment {
			return facts.Map(r.holds, func(l link) facts.Attachment {
				return facts.Attachment{Held: l.id.ref(), Slot: l.slot(), Cascade: l.cascade}
			})
		},
		Clusters: func(r record) []facts.Cluster {
			return slices.Concat(tagRules().Named(cleanup.MCM, mcmClusterPrefix, r.Tags), tagRules().Named(cleanup.CAPI, capiClusterPrefix, r.Tags))
		},
		Owner: func(c facts.Cluster) cleanup.Owner {
			if c.Convention == cleanup.MCM {
				return MCMOwner(c.Name)
			}
			return CAPIOwner(c.Name)
		},
		Sightings: func(owner cleanup.Owner, members []record) ([]cleanup.Sighting, error) {
			return p.sightingsAmong(owner, members, nil), nil
		},
	})
}

// checkGroup tells a missing group from an empty one, which a listing does not.
func (p *Provider) checkGroup(ctx context.Context) error {
	link := p.url(strings.TrimSuffix(p.idOf(graph.VM, "").String(), "/"), p.versions.of(graph.VM), nil)
	_, _, err := get[page[struct{}]](ctx, p, link) //nolint:bodyclose // The pipeline has read and closed it.
	err = classify(err)
	if refusal, ok := compat.AsType[*cleanup.Error](err); ok && refusal.Code == "ResourceGroupNotFound" {
		return fmt.Errorf("%w: there is no resource group %s", cleanup.ErrNoPlace, p.group)
	}
	return err
}
