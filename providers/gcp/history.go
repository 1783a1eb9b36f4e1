package gcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// readHistory lists the operations of the instance or, if there is none, those
// on the names that the machine would have.
func (o *observer) readHistory(ctx context.Context) {
	switch vm := o.vm.Record; {
	case o.query.OnlyVM:
	case vm.State == graph.Gone:
		o.findCreate(ctx)
	case vm.State.Exists():
		// By id, since the link of a call that used the id may not hold the name.
		o.listHistory(ctx, fmt.Sprintf("targetId = %q", vm.UID), cleanup.Gap{Holder: vm.Ref},
			"a delete or an update that somebody else began is missed")
		if slices.ContainsFunc(o.operations, func(op operation) bool { return op.kind == opDelete && op.targetID == vm.UID && op.succeeded() }) {
			// The delete has ended since the read, or had no effect.
			o.readInstance(ctx)
		}
		if !vm.evidence(o.query.Machine.Owner).OwnerTags {
			o.findCreate(ctx) // A stranger's instance says nothing of the machine's disks.
		}
	}
}

// listHistory degrades to a note on a refusal, as drivers' roles often lack the permission.
func (o *observer) listHistory(ctx context.Context, filter string, gap cleanup.Gap, consequence string) {
	listed, err := facts.Optional(ctx, "compute.zoneOperations.list", lacksPermission, func() ([]operation, error) { return o.listOperations(ctx, filter) })
	// The list is the later read of an operation that is in both.
	o.operations = slices.Concat(listed, slices.DeleteFunc(o.operations, func(polled operation) bool {
		return slices.ContainsFunc(listed, func(op operation) bool { return op.id == polled.id })
	}))
	switch {
	// Filtered lists have a quota of their own, which need not hold up an instance that is in sight.
	case refusedForGood(err), cleanup.ClassOf(err) == cleanup.Throttled && gap.Holder != graph.Ref{}:
		o.SearchNotes = append(o.SearchNotes, fmt.Sprintf("the zone's operations could not be listed (%v), so %s", err, consequence))
	case err != nil:
		gap.Name, gap.Err = "operations on "+o.vm.ID.name, err
		o.Gaps, o.SearchFailed = append(o.Gaps, gap), true
	}
}

// findCreate looks for an insert whose resource still gives 404:
// GoogleCloudPlatform/compute-image-tools#542.
func (o *observer) findCreate(ctx context.Context) {
	var targets []resourceID
	for _, l := range o.Leads {
		if l.Expected && !l.ID.regional && !o.query.Skips(l.ID.kind()) {
			targets = append(targets, l.ID)
		}
	}
	ends := facts.Map(targets, func(id resourceID) string { return id.collection + "/" + id.name })
	o.listHistory(ctx, fmt.Sprintf(`targetLink eq ".*/(%s)"`, strings.Join(ends, "|")), cleanup.Gap{Kind: graph.VM},
		"a create that is under way is missed")

	landed := false
	for _, op := range o.operations {
		switch {
		case op.kind != opInsert || !slices.Contains(targets, op.target):
		case op.running:
			o.CreateInFlight = op.id.name
		case op.succeeded() && op.target == o.vm.ID:
			landed = landed || !slices.ContainsFunc(o.operations, func(later operation) bool {
				return later.kind == opDelete && later.targetID == op.targetID && later.succeeded()
			})
		}
	}
	if landed {
		// The insert may have ended between the 404 and the list.
		o.readInstance(ctx)
	}
}
