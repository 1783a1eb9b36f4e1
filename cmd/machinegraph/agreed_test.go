package main

import (
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func TestAgreementCoversOnlyWhatWasShown(t *testing.T) {
	steps := []cleanup.PlanStep{{Item: cleanup.Item{Kind: graph.VM, ID: "i-1"}}, {Item: cleanup.Item{Kind: graph.VM, ID: "i-2"}}}
	if err := checkAgreed(steps, steps[1:]); err != nil {
		t.Errorf("a plan that shrank: %v", err)
	}
	if checkAgreed(steps[:1], steps[1:]) == nil {
		t.Error("another VM was taken for the one agreed to")
	}
	twins := cleanup.SweepResult{Orphans: []cleanup.Orphan{{Listing: cleanup.Listing{VMs: make([]graph.Resource, 2)}}, {}}}
	if n := countOrphans(twins); n != 3 {
		t.Errorf("twins and a leftover count as %d", n)
	}
}
