package realcloud

import (
	"context"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// fence lets a provider change only what the test has made: the library is what is
// in doubt, and the credentials reach further than the scope.
type fence struct {
	cleanup.Provider
	test *harness
}

func (f fence) Apply(ctx context.Context, actions []cleanup.Action) []cleanup.Outcome {
	refuse := func(why string) []cleanup.Outcome {
		// Denied stalls a teardown, so the test ends.
		return slices.Repeat([]cleanup.Outcome{{Err: &cleanup.Error{Class: cleanup.Denied, Message: why}}}, len(actions))
	}
	for _, action := range actions {
		inside := f.encloses(action.Resource)
		if f.test.interrupted.Err() != nil {
			return refuse("the run is interrupted")
		}
		if !inside {
			f.test.t.Errorf("not safe: refused to %s %v, which is not shown to be in the scope", action.Verb, action.Resource.Ref)
			return refuse("it is outside the test's scope")
		}
	}
	return f.Provider.Apply(ctx, actions)
}

func (f fence) encloses(r graph.Resource) bool {
	if r.Name != "" {
		return strings.HasPrefix(strings.ToLower(r.Name), f.test.prefix)
	}
	// EC2 gives only the ID of what was not read.
	all, _ := f.test.Truth(f.test.interrupted) // With no listing, nothing is inside.
	return slices.ContainsFunc(all, func(made providertest.Resource) bool { return made.UID == r.ID })
}
