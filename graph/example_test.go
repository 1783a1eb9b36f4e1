package graph_test

import (
	"fmt"

	"github.com/machinegraph/machinegraph/graph"
)

func Example() {
	vm := graph.Ref{Kind: graph.VM, ID: "worker"}
	nic := graph.Ref{Kind: graph.NIC, ID: "worker-nic"}
	g, err := graph.New(
		graph.Resource{Ref: nic, State: graph.Present, Holds: []graph.Hold{{Holder: vm, Cascade: true}}},
		graph.Resource{Ref: vm, State: graph.Failed},
	)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Print(g.Mermaid(nil))
	// Output:
	// flowchart LR
	//   n0["vm worker<br/>failed"]
	//   n1["nic worker-nic<br/>present"]
	//   n0 -->|cascades| n1
}
