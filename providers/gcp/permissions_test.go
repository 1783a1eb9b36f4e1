package gcp_test

import (
	"testing"

	"github.com/machinegraph/machinegraph/graph"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
)

func TestPermissions(t *testing.T) {
	scenariotest.Permissions{
		Page: "../../docs/gcp.md", Scenarios: scenarios.All(), Switches: scenarios.Switches(),
		Kinds: []graph.Kind{graph.Disk, graph.IP},
	}.Check(t)
}
