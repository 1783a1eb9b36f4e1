package azure_test

import (
	"context"
	"fmt"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/providers/azure"
)

// A create was refused and left a NIC, which Azure reserves for three minutes.
func Example() {
	clock := cloudsim.NewFastClock(1000)
	sim := azuresim.New(azuresim.Config{Config: cloudsim.Config{Clock: clock}})
	must(sim.AddNIC(azuresim.NIC{Name: "worker-1-nic", Tags: map[string]string{"kubernetes.io-cluster-prod": "1"}, ReservedFor: "worker-1"}))

	// A driver passes its own subscription, resource group and credential.
	provider := must(azure.New(scenarios.Config(sim)))
	engine := must(cleanup.New(provider, cleanup.WithClock(clock)))
	machine := azure.MCMMachine(azure.MCMOwner("prod"), "worker-1", nil)

	fmt.Println(must(engine.Inspect(context.Background(), machine)).Status)
	fmt.Println(must(engine.Run(context.Background(), machine)))
	fmt.Println(len(sim.Snapshot().Resources), "resources left")
	// Output:
	// Leftovers
	// done
	// 0 resources left
}
