package cleanup_test

import (
	"context"
	"fmt"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// fixed is a provider that sees one machine with a persistent volume, and is never asked to act.
type fixed struct{ cleanup.Provider }

func (fixed) Scope() cleanup.Scope { return cleanup.Scope{Key: "example"} }

func (fixed) Resolve(m cleanup.Machine) (cleanup.Machine, error) { return m, nil }

func (fixed) Observe(context.Context, []cleanup.Query) []cleanup.Observation {
	ours := graph.Evidence{OwnerTags: true, ExpectedName: true, Findable: true}
	vm := graph.Ref{Kind: graph.VM, ID: "worker-1"}
	g, err := graph.New(
		graph.Resource{Ref: vm, State: graph.Present, Evidence: ours},
		graph.Resource{Ref: graph.Ref{Kind: graph.NIC, ID: "worker-1-nic"}, State: graph.Present, Evidence: ours, Holds: []graph.Hold{{Holder: vm}}},
		graph.Resource{
			Ref: graph.Ref{Kind: graph.Disk, ID: "pvc-1"}, State: graph.Present,
			Evidence: graph.Evidence{PersistentVolume: "CSI"}, Holds: []graph.Hold{{Holder: vm, Cascade: true}},
		},
	)
	return []cleanup.Observation{{Graph: g, Err: err}}
}

func ExampleEngine_Plan() {
	engine, err := cleanup.New(fixed{})
	if err != nil {
		fmt.Println(err)
		return
	}
	machine := cleanup.Machine{Name: "worker-1", Owner: cleanup.Owner{Tags: map[string]string{"cluster": "prod"}}}
	plan, err := engine.Plan(context.Background(), machine)
	for _, step := range plan.Steps {
		fmt.Println(step.Stage, step.Verb, step.Label())
	}
	fmt.Println(plan.Kept, err)
	// Output:
	// 1 clear-cascade vm worker-1
	// 2 delete vm worker-1
	// 3 delete nic worker-1-nic
	// [disk pvc-1: PersistentVolume: it is a persistent volume (CSI)] <nil>
}
