package cleanup_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func TestInspect(t *testing.T) {
	vm := func(id string, s graph.State) *item {
		return res(id, ours, state(s), func(it *item) { it.ProviderID = id })
	}
	for i, tc := range []struct {
		items      []*item
		status     cleanup.Status
		providerID string
	}{
		{nil, cleanup.Absent, ""},
		{list(res("disk", ours, volume)), cleanup.Absent, ""},
		{list(res("disk", ours)), cleanup.Leftovers, ""},
		{list(vm("vm", graph.Creating)), cleanup.Creating, "vm"},
		{list(vm("vm", graph.Present), res("nic", cascades("vm"))), cleanup.Present, "vm"},
		{list(vm("vm", graph.Failed)), cleanup.Failed, "vm"},
		{list(vm("vm", graph.Deleting)), cleanup.Deleting, "vm"},
		{list(vm("vm", graph.Deleting), vm("vm-b", graph.Present)), cleanup.Present, "vm-b"},
		{list(vm("vm", graph.Present), vm("vm-b", graph.Present)), cleanup.Duplicate, ""},
		{list(res("vm", ours, unreadable(cleanup.Denied)), res("disk", ours)), "", ""},
		{list(res("disk", ours, unreadable(cleanup.Denied))), "", ""},
	} {
		bubble(t, fmt.Sprint(i, tc.status), func(t *testing.T) {
			c, m := newCloud(tc.items...), machine()
			m.LastCreate = epoch()
			got, err := engine(t, c).Inspect(t.Context(), m)
			equal(t, "status", got.Status, tc.status)
			equal(t, "provider ID", got.ProviderID, tc.providerID)
			equal(t, "failed", err != nil, tc.status == "")
			equal(t, "resources", got.Graph.Len(), len(tc.items))
			equal(t, "calls", len(c.calls), 0)
		})
	}
}

func TestPlan(t *testing.T) {
	bubble(t, "order", func(t *testing.T) {
		c := newCloud(res("vm", ours, protected), res("nic", cascades("vm")), res("ip", ours, on("nic")), res("disk", volume, cascades("vm")))
		e := engine(t, c, cleanup.WithLiftProtection())
		plan, err := e.Plan(t.Context(), machine())
		must(t, err)
		var steps []string
		for _, s := range plan.Steps {
			steps = append(steps, fmt.Sprintf("%d %s %s %v", s.Stage, s.Verb, s.Name, s.ByCascade))
		}
		equal(t, "in stages", slices.IsSortedFunc(plan.Steps, func(a, b cleanup.PlanStep) int { return a.Stage - b.Stage }), true)
		slices.Sort(steps)
		equal(t, "steps", strings.Join(steps, "; "),
			"1 clear-cascade vm false; 1 mark nic false; 1 unprotect vm false; 2 delete vm false; 3 delete nic true; 4 delete ip false")
		equal(t, "kept", reasons(plan.Kept), "disk:PersistentVolume")
		equal(t, "calls", len(c.calls), 0)
		equal(t, "machines remembered", e.Remembered(), 0)
	})
	bubble(t, "not owned", func(t *testing.T) {
		plan, err := engine(t, newCloud(res("vm", byID), res("disk", ours))).Plan(t.Context(), machine())
		must(t, err)
		equal(t, "steps", len(plan.Steps), 0)
		equal(t, "blocked", reasons(plan.Blocked), "vm:NotOwned")
	})
}
