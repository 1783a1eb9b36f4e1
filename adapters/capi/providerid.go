package capi

import (
	"context"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// savePause is how long the caller gets to store a provider ID.
const savePause = time.Second

// deleteUnrecorded gives the caller the ID of a VM that nobody recorded, a pass
// before that VM is deleted. Cluster API finds the Node by it: kubernetes-sigs/cluster-api#11985.
func (p *pass) deleteUnrecorded(ctx context.Context) (o Outcome, err error) {
	if p.recovered != "" && !p.untilSaved {
		p.machine.ProviderID = p.recovered
		o, err = p.delete(ctx)
		o.ProviderID = p.recovered
		return o, err
	}
	if p.recovered = p.findProviderID(ctx); p.recovered != "" {
		return Outcome{
			RetryAfter: savePause, Reason: ReasonDeleting, Severity: SeverityInfo, Message: "Waiting: the provider ID is being saved",
			ProviderID: p.recovered, Events: []Event{newEvent(false, ReasonProviderIDRecovered, p.recovered)},
		}, nil
	}
	if p.engine, err = p.engine.With(sparingVMs{p.Provider}); err != nil {
		return Outcome{}, err
	}
	return p.delete(ctx)
}

func (p *pass) findProviderID(ctx context.Context) string {
	// While passes show no VM, they need no second read. One that appears is spared, and so shows.
	items := slices.Concat(p.last.Result.Remaining, p.last.Result.Blocked)
	if len(items) > 0 && !slices.ContainsFunc(items, func(i cleanup.Item) bool {
		return i.Kind == graph.VM && i.ID != "" && i.Reason != cleanup.BlockedNotOwned
	}) {
		return ""
	}
	found, _ := p.engine.Inspect(ctx, p.machine) // The pass that follows meets the same failure, and explains it.
	// A VM that is not shown to be the machine's must not become so through its ID.
	vms := slices.DeleteFunc(found.Graph.Resources(), func(r graph.Resource) bool {
		return r.Kind != graph.VM || !r.State.Exists() || r.ProviderID == "" || found.Verdicts[r.Ref].Ownership != cleanup.Owned
	})
	if len(vms) == 0 {
		return ""
	}
	// Of twins, the older is the likelier to have joined.
	return slices.MinFunc(vms, func(a, b graph.Resource) int { return a.Created.Compare(b.Created) }).ProviderID
}

// sparingVMs serves a pass with no provider ID. A VM that has appeared since the
// search for one stays until the next pass has saved its ID.
type sparingVMs struct{ cleanup.Provider }

func (p sparingVMs) Apply(ctx context.Context, actions []cleanup.Action) []cleanup.Outcome {
	if !slices.ContainsFunc(actions, func(a cleanup.Action) bool { return a.Verb == cleanup.Delete && a.Resource.ProviderID != "" }) {
		return p.Provider.Apply(ctx, actions)
	}
	notYet := cleanup.Outcome{Err: &cleanup.Error{Class: cleanup.Busy, Message: "its provider ID is not saved yet"}}
	return slices.Repeat([]cleanup.Outcome{notYet}, len(actions))
}
