package azure_test

import (
	"testing"

	"github.com/machinegraph/machinegraph/graph"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
)

func TestPermissions(t *testing.T) {
	scenariotest.Permissions{
		Page: "../../docs/azure.md", Scenarios: scenarios.All(), Switches: scenarios.Switches(),
		Kinds: []graph.Kind{graph.Disk, graph.NIC, graph.IP},
	}.Check(t)
}
