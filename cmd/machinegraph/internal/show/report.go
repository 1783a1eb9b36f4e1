package show

import (
	"fmt"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Plan writes what would go and what would stay.
func (p Printer) Plan(plan cleanup.Plan) {
	if len(plan.Steps)+len(plan.Blocked)+len(plan.Waits) == 0 {
		p.Line(Plain, "Nothing to delete.")
	}
	for _, step := range plan.Steps {
		p.Line(Plain, "%d. %s %s: %s", step.Stage, stepVerb(step), step.Label(), step.Detail)
	}
	p.items(Green, "Stays", plan.Kept)
	p.items(Yellow, "Waits", plan.Waits)
	p.items(Dim, "Notes", plan.Notes)
	p.Blocked(plan.Blocked)
}

func stepVerb(step cleanup.PlanStep) string {
	if step.ByCascade {
		return "cascade"
	}
	return verb(step.Verb, step.Force)
}

func verb(v cleanup.Verb, force bool) string {
	if force {
		return "force-" + string(v)
	}
	return string(v)
}

// PlanCaptions returns a line for each resource of a plan's picture.
func PlanCaptions(plan cleanup.Plan) map[graph.Ref]string {
	captions := map[graph.Ref]string{}
	add := func(item cleanup.Item, text string) {
		ref := graph.Ref{Kind: item.Kind, ID: item.ID}
		captions[ref] = strings.TrimPrefix(captions[ref]+", "+text, ", ")
	}
	for _, step := range plan.Steps {
		add(step.Item, fmt.Sprintf("%d. %s", step.Stage, stepVerb(step)))
	}
	for _, item := range plan.Kept {
		add(item, "stays - "+string(item.Reason))
	}
	for _, item := range plan.Blocked {
		add(item, "blocked - "+string(item.Reason))
	}
	return captions
}

// Result writes how a teardown ended.
func (p Printer) Result(name string, result cleanup.Result) {
	switch {
	case result.Done && slices.ContainsFunc(result.Kept, func(i cleanup.Item) bool { return i.Reason == cleanup.KeptHasVM }):
		p.Line(Yellow, "%s: left alone, as it has a VM.", name)
	case result.Done:
		p.Line(Green, "%s: done. Everything of its own was read to be gone.", name)
	case len(result.Blocked) > 0:
		p.Line(Red, "%s: blocked.", name)
	default:
		p.Line(Yellow, "%s: not finished. Run the same command again to go on.", name)
	}
	p.items(Green, "Stays", result.Kept)
	p.items(Dim, "Notes", result.Notes)
	p.items(Yellow, "Remains", result.Remaining)
	p.Blocked(result.Blocked)
}

// Blocked writes what the operator has to do, in terms of this command's flags.
func (p Printer) Blocked(items []cleanup.Item) {
	if len(items) > 0 {
		p.Line(Red, "What you have to do:")
	}
	for _, item := range items {
		p.Line(Red, "  %s: %s%s", item.Label(), item.Detail, map[cleanup.Reason]string{
			cleanup.BlockedProtected:     " (--lift-protection)",
			cleanup.BlockedForceWithheld: " (--force always)",
			cleanup.BlockedWouldCascade:  " (--trust-cascade)",
			cleanup.BlockedKeepMark:      " (--keep)",
		}[item.Reason])
	}
}

func (p Printer) items(colour Colour, heading string, items []cleanup.Item) {
	if len(items) > 0 {
		p.Line(colour, "%s:", heading)
	}
	for _, item := range items {
		p.Line(colour, "  %s: %s", item.Label(), item.Detail)
	}
}

// Listings writes a table of machines, with a line for each VM.
func (p Printer) Listings(listings []cleanup.Listing) {
	width := len("NAME")
	for _, l := range listings {
		width = max(width, len(l.Machine.Name))
	}
	const row = "%-*s  %-9s  %5v  %s"
	p.Line(Dim, row, width, "NAME", "VM", "PARTS", "PROVIDER ID")
	for _, l := range listings {
		if len(l.VMs) == 0 {
			p.Line(Yellow, row, width, l.Machine.Name, "none", len(l.Parts), "-")
		}
		for _, vm := range l.VMs {
			p.Line(Plain, row, width, l.Machine.Name, vm.State, len(l.Parts), vm.ProviderID)
		}
	}
}

// Sweep writes a sweep's plans or its results.
func (p Printer) Sweep(result cleanup.SweepResult, dryRun bool) {
	p.Line(Plain, "%d live, %s, %d spared.", result.Live, Count(len(result.Orphans), "orphan"), len(result.Spared))
	p.items(Green, "Spared", result.Spared)
	for _, orphan := range result.Orphans {
		if p.Line(Plain, ""); dryRun {
			p.Line(Plain, "%s:", orphan.Machine.Name)
			p.Plan(orphan.Plan)
		} else {
			p.Result(orphan.Machine.Name, orphan.Result)
		}
		if orphan.Err != nil {
			p.Line(Red, "Error: %v", orphan.Err)
		}
	}
}
