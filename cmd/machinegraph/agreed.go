package main

import (
	"fmt"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// checkAgreed refuses a plan that has grown while a prompt waited, which may have been hours.
func checkAgreed(agreed, current []cleanup.PlanStep) error {
	shown := map[graph.Ref]bool{}
	for _, step := range agreed {
		shown[graph.Ref{Kind: step.Kind, ID: step.ID}] = true
	}
	for _, step := range current {
		if !shown[graph.Ref{Kind: step.Kind, ID: step.ID}] {
			return fmt.Errorf("nothing was changed: %s was not in the plan that you agreed to; run the command again", step.Label())
		}
	}
	return nil
}

func stepsOf(planned cleanup.SweepResult) (steps []cleanup.PlanStep) {
	for _, orphan := range planned.Orphans {
		steps = append(steps, orphan.Plan.Steps...)
	}
	return steps
}

// countOrphans counts each twin, as the engine's limit does.
func countOrphans(planned cleanup.SweepResult) (n int) {
	for _, orphan := range planned.Orphans {
		n += max(len(orphan.VMs), 1)
	}
	return n
}
