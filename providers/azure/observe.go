package azure

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/parallel"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// Observe implements [cleanup.Provider].
func (p *Provider) Observe(ctx context.Context, queries []cleanup.Query) []cleanup.Observation {
	return facts.ObserveDated(ctx, queries, p.observeAll)
}

func (p *Provider) observeAll(ctx context.Context, queries []cleanup.Query) []cleanup.Observation {
	return facts.Map(queries, func(q cleanup.Query) cleanup.Observation {
		o := &observer{Provider: p, query: q, convention: conventionOf(q.Machine.Owner.Convention), vm: p.idOf(graph.VM, q.Machine.Name)}
		o.Walk = facts.NewWalk(q, facts.Source[resourceID, record]{
			Ref: resourceID.ref, Name: func(id resourceID) string { return id.name }, Placeholder: placeholder,
			Reaches: p.reaches, Read: o.readLead, Links: o.links, StillDeleting: o.stillDeleting,
		})
		return o.observe(ctx)
	})
}

// observer reads one machine.
type observer struct {
	*Provider
	*facts.Walk[resourceID, record]
	query      cleanup.Query
	convention convention
	vm         resourceID
}

type lead = facts.Lead[resourceID, record]

// usualDelete is how long a resource that reads Deleting is taken at its word.
const usualDelete = 2 * time.Minute

func (o *observer) observe(ctx context.Context) cleanup.Observation {
	o.followNames()
	// These are asked about in place of their resources, which may go on reading Deleting after a failure.
	slow := slices.DeleteFunc(slices.Clone(o.query.Operations), func(op cleanup.Operation) bool {
		r, _ := o.Earlier(op.Resource)
		return r.State != graph.Deleting || op.Age < usualDelete
	})
	o.pollOperations(ctx, slow)
	o.Resume(nil)
	o.Run(ctx, o.searches()...)
	o.followShortName(ctx)
	o.explainFailure(ctx)
	o.assemble()
	o.pollOperations(ctx, slices.DeleteFunc(slices.Clone(o.query.Operations), func(op cleanup.Operation) bool {
		r := o.Get(op.Resource)
		return r == nil || !r.State.Exists() || r.State == graph.Deleting && op.Age < usualDelete || r.ClearingCascade || slices.Contains(slow, op)
	}))
	return o.Finish()
}

func (o *observer) stillDeleting(ref graph.Ref) bool {
	return slices.ContainsFunc(o.query.Operations, func(op cleanup.Operation) bool { return op.Resource == ref && o.Progress[op.ID].Running })
}

func (o *observer) followNames() {
	m := o.query.Machine
	expect := func(id resourceID) *lead {
		l := o.Follow(id)
		l.Expected, l.Findable = true, true
		return l
	}
	expect(o.vm)
	for _, expected := range m.Expect {
		// A wrapping provider's own kinds pass through here.
		if id, err := o.expectedID(expected); err == nil && (armTypes()[id.kind] != "" || id.kind == NATRule) {
			expect(id).Claimed = true
		}
	}
	for _, usual := range o.convention.usualNames(m.Name) {
		expect(o.idOf(usual.Kind, usual.Name))
	}
	for _, ref := range slices.Concat(o.query.Known, o.query.Listed) {
		if id, ok := parseID(ref.ID); ok {
			o.Follow(id)
		}
	}
}

// readLead asks of another VM only whether it exists, and what it has.
func (o *observer) readLead(ctx context.Context, id resourceID) (record, error) {
	r, err := o.read(ctx, id)
	if id.kind == graph.VM && id.ref() != o.vm.ref() && !o.isShortNamed(id) && (err == nil || cleanup.ClassOf(err) == cleanup.Denied) {
		outside := placeholder(id, graph.Outside)
		outside.strangersParts = r.holds
		return outside, nil
	}
	return r, err
}

func (o *observer) links(l *lead) {
	for _, held := range l.Record.holds {
		o.Follow(held.id)
	}
	// A resource names its holder for a while after that has gone, so only a
	// read tells a leftover from something in use.
	for _, text := range l.Record.heldBy {
		holder, _, ok := cutID(text)
		if ok && o.Lead(holder) == nil && (holder.kind == graph.NIC || l.Findable) && l.Record.evidence(o.query.Machine.Owner).PersistentVolume == "" {
			o.Follow(holder)
		}
	}
}

// explainFailure finds out whether a Failed VM ever came up. One with a provider ID on record has.
func (o *observer) explainFailure(ctx context.Context) {
	l := o.Lead(o.vm)
	vm := &l.Record
	if vm.State != graph.Failed || o.query.Machine.ProviderID != "" {
		return
	}
	if before, ok := o.Earlier(o.vm.ref()); ok && before.State == graph.Failed && before.UID == vm.UID {
		vm.CreateFailed = before.CreateFailed
		return
	}
	read, err := readDocument[armcompute.VirtualMachine](ctx, o.Provider, o.vm, url.Values{"$expand": {"instanceView"}})
	if err != nil {
		o.Gaps, l.Incomplete = append(o.Gaps, cleanup.Gap{Name: "instance view", Err: classify(err)}), true
		return
	}
	current := facts.Value(read.model.Properties)
	vm.CreateFailed = facts.Value(current.VMID) == vm.UID && vmRecord(o.vm, read).State == graph.Failed &&
		(neverCameUp(facts.Value(current.InstanceView)) || o.lacksOSDisk(*vm))
}

// lacksOSDisk reports whether a VM names an OS disk that does not exist, and so has nothing to lose.
func (o *observer) lacksOSDisk(vm record) bool {
	return slices.ContainsFunc(vm.holds, func(l link) bool {
		return l.id.kind == graph.Disk && l.lun == nil && o.Lead(l.id).Record.State == graph.Gone
	})
}

// pollOperations asks about operations whose course the resource does not show.
func (o *observer) pollOperations(ctx context.Context, operations []cleanup.Operation) {
	progress, known := make([]cleanup.Progress, len(operations)), make([]bool, len(operations))
	denials := make([]error, len(operations))
	errs := parallel.Each(len(operations), facts.Parallelism, func(i int) error {
		progress[i], known[i], denials[i] = o.poll(ctx, operations[i])
		return nil
	})
	for i, op := range operations {
		if errs[i] != nil {
			o.Gaps = append(o.Gaps, cleanup.Gap{Name: "operation", Err: errs[i]})
		} else if known[i] {
			o.Report(op.ID, progress[i])
		} else if r := o.Get(op.Resource); denials[i] != nil && r != nil && r.State == graph.Failed {
			o.Notes = append(o.Notes, "why "+r.Label()+" failed could not be read ("+denials[i].Error()+")")
		}
	}
}
