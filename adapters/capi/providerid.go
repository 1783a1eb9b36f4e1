package capi

import (
	"context"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// recoverProviderID saves the ID of a VM that nobody recorded, and returns it.
// Cluster API finds the Node by it: kubernetes-sigs/cluster-api#11985.
func (o *object) recoverProviderID(ctx context.Context, engine *cleanup.Engine, m cleanup.Machine) (string, error) {
	found, _ := engine.Inspect(ctx, m) // The pass that follows meets the same failure, and explains it.
	// A VM that is not shown to be the machine's must not become so through its ID.
	vms := slices.DeleteFunc(found.Graph.Resources(), func(r graph.Resource) bool {
		return r.Kind != graph.VM || !r.State.Exists() || r.ProviderID == "" || found.Verdicts[r.Ref].Ownership != cleanup.Owned
	})
	if len(vms) == 0 {
		return "", nil
	}
	// Of twins, the older is the likelier to have joined.
	id := slices.MinFunc(vms, func(a, b graph.Resource) int { return a.Created.Compare(b.Created) }).ProviderID
	if err := o.saveProviderID(ctx, id); err != nil {
		return "", err
	}
	o.event(false, ReasonProviderIDRecovered, id)
	return id, nil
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
