package azure_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/providers/azure"
)

func hasReason(result cleanup.Result, reason cleanup.Reason) bool {
	return slices.ContainsFunc(slices.Concat(result.Kept, result.Blocked), func(i cleanup.Item) bool { return i.Reason == reason })
}

func TestInboundNATRule(t *testing.T) {
	owner := azure.CAPIOwner("c")
	for name, test := range map[string]struct {
		tags map[string]string
		// user is the NIC that has the rule.
		user, balancer string
		want           cleanup.Reason
	}{
		"in use":                        {tags: owner.Tags, user: "m1-nic", balancer: "LB"},
		"alone":                         {tags: owner.Tags, balancer: "lb"},
		"on an untagged balancer":       {user: "m1-nic", balancer: "lb"},
		"alone on an untagged balancer": {balancer: "lb", want: cleanup.KeptUnproven},
		"on another cluster's balancer": {tags: azure.CAPIOwner("d").Tags, balancer: "lb", want: cleanup.KeptOtherOwner},
		"in another NIC's use":          {tags: owner.Tags, user: "other", balancer: "lb", want: cleanup.KeptHeldByOther},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sim := azuresim.New(azuresim.Config{})
				must(sim.AddLoadBalancer(azuresim.LoadBalancer{Name: "lb", Tags: test.tags, InboundNATRules: []string{"m1", "m10"}}))
				if test.user != "" {
					must(sim.AddNIC(azuresim.NIC{Name: test.user, Tags: owner.Tags, Age: time.Hour, LoadBalancer: "lb", InboundNATRule: "m1"}))
				}
				result := must(engineFor(scenarios.Config(sim)).Run(t.Context(), azure.CAPIMachine(owner, "m1", &azure.CAPISpec{LoadBalancer: test.balancer})))
				_, stays := sim.Snapshot().Find(azuresim.NATRule, "m1")
				_, neighbourStays := sim.Snapshot().Find(azuresim.NATRule, "m10")
				if !result.Done || !neighbourStays || stays != (test.want != "") || stays && !hasReason(result, test.want) {
					t.Errorf("it left %q, with %+v", sim.Snapshot().Names(), result)
				}
			})
		})
	}
}

func TestWindowsNameWithNoSpec(t *testing.T) {
	const long, short = "demo-md-win-7c9f4-x2b8k", "demo-md-w-x2b8k"
	owner := azure.CAPIOwner("c")
	for name, test := range map[string]struct {
		windows, recorded bool
		done, stays       bool
	}{
		"named by the provider ID": {windows: true, recorded: true, done: true},
		"perhaps another's":        {windows: true, stays: true},
		"a Linux neighbour":        {done: true, stays: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sim := azuresim.New(azuresim.Config{})
				must(sim.AddNIC(azuresim.NIC{Name: short + "-nic", Tags: owner.Tags, Age: time.Hour}))
				vm := must(sim.AddVM(azuresim.VM{
					Name: short, Tags: owner.Tags, Age: time.Hour, Windows: test.windows,
					NICs: []azuresim.Ref{{Name: short + "-nic"}}, OSDisk: azuresim.VMDisk{Name: short + "_OSDisk"},
				}))
				m := azure.CAPIMachine(owner, long, nil)
				if m.AllInstances = true; test.recorded {
					m.ProviderID = "azure://" + vm.ID
				}
				result := must(engineFor(scenarios.Config(sim)).Run(t.Context(), m))
				left := sim.Snapshot().Names()
				if result.Done != test.done || test.stays && len(left) != 3 || !test.stays && len(left) > 0 || !test.done && !hasReason(result, cleanup.BlockedNotOwned) {
					t.Errorf("it left %q, with %+v", left, result)
				}
			})
		})
	}
}

func TestAShortNameThatMayBeAnothers(t *testing.T) {
	const short = "demo-md-w-x2b8k"
	owner := azure.CAPIOwner("c")
	for _, name := range []string{"Windows leftovers", "Linux machine, Windows neighbour"} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sim := azuresim.New(azuresim.Config{})
				must(sim.AddNIC(azuresim.NIC{Name: short + "-nic", Tags: owner.Tags, Age: time.Hour}))
				long, want := "demo-md-win-7c9f4-x2b8k", 1
				if name != "Windows leftovers" {
					long, want = "demo-md-worker-11111-x2b8k", 3
					must(sim.AddVM(azuresim.VM{Name: short, Tags: owner.Tags, Age: time.Hour, Windows: true, NICs: []azuresim.Ref{{Name: short + "-nic"}}, OSDisk: azuresim.VMDisk{Name: short + "_OSDisk"}}))
					must(sim.AddNIC(azuresim.NIC{Name: long + "-nic", Tags: owner.Tags, Age: time.Hour}))
					must(sim.AddVM(azuresim.VM{Name: long, Tags: owner.Tags, Age: time.Hour, NICs: []azuresim.Ref{{Name: long + "-nic"}}, OSDisk: azuresim.VMDisk{Name: long + "_OSDisk"}}))
				}
				result := must(engineFor(scenarios.Config(sim)).Run(t.Context(), azure.CAPIMachine(owner, long, nil)))
				if left := sim.Snapshot().Names(); !result.Done || len(left) != want || want == 1 && !strings.Contains(result.Kept[0].Detail, "Windows") {
					t.Errorf("left %q: done %v, kept %v, blocked %v", left, result.Done, result.Kept, result.Blocked)
				}
			})
		})
	}
}

func TestMemoryOfAMarkedPartHidesNoWindowsVM(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const long, short = "demo-md-win-7c9f4-x2b8k", "demo-md-w-x2b8k"
		sim, m := azuresim.New(azuresim.Config{}), azure.CAPIMachine(azure.CAPIOwner("c"), long, nil)
		must(engineFor(scenarios.Config(sim)).Create(t.Context(), m, func(_ context.Context, a cleanup.Attempt) (string, error) {
			_, err := sim.AddNIC(azuresim.NIC{Name: long + "-storage", Tags: a.Tags, Age: time.Hour})
			return "", err
		}))
		must(sim.AddNIC(azuresim.NIC{Name: short + "-nic", Tags: m.Owner.Tags, Age: time.Hour}))
		must(sim.AddVM(azuresim.VM{Name: short, Tags: m.Owner.Tags, Age: time.Hour, Windows: true, NICs: []azuresim.Ref{{Name: short + "-nic"}}, OSDisk: azuresim.VMDisk{Name: short + "_OSDisk"}}))
		engine := engineFor(scenarios.Config(sim))
		for range 3 {
			if result := must(engine.Run(t.Context(), m)); !hasReason(result, cleanup.BlockedNotOwned) {
				t.Errorf("it ends %v", result)
			}
			time.Sleep(2 * time.Minute)
		}
	})
}
