package openstack

import (
	"context"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// Observe implements [cleanup.Provider].
func (p *Provider) Observe(ctx context.Context, queries []cleanup.Query) []cleanup.Observation {
	return facts.ObserveDated(ctx, queries, func(ctx context.Context, queries []cleanup.Query) []cleanup.Observation {
		return facts.Map(queries, func(q cleanup.Query) cleanup.Observation { return p.newObserver(q).observe(ctx) })
	})
}

// observer reads one machine.
type observer struct {
	*Provider
	*facts.Walk[graph.Ref, record]
	query      cleanup.Query
	convention convention
	// named is the server that the provider ID names, if there is one.
	named graph.Ref
	// asked holds the servers and ports for whose dependants a search was made.
	asked map[graph.Ref]bool
}

type lead = facts.Lead[graph.Ref, record]

func (p *Provider) newObserver(q cleanup.Query) *observer {
	for _, ref := range q.Reread {
		// Only a trunk's parent shows whether a server has it.
		if trunk, ok := facts.Recorded[graph.Ref, record](q.Earlier, ref); ok && trunk.parent.ID != "" {
			q.Reread = append(slices.Clip(q.Reread), trunk.parent)
		}
	}
	if q.Machine.ProviderID != "" && q.Machine.AllInstances { // A sweep gives a provider ID only to narrow.
		q.Machine.Owner = conventionOf(q.Machine.Owner.Convention).ownerOfNamed(q.Machine.Owner)
	}
	o := &observer{Provider: p, query: q, convention: conventionOf(q.Machine.Owner.Convention), asked: map[graph.Ref]bool{}}
	o.named, _ = p.parseProviderID(q.Machine.ProviderID) // Resolve has refused a bad one.
	o.Walk = facts.NewWalk(q, facts.Source[graph.Ref, record]{
		Ref: func(ref graph.Ref) graph.Ref { return ref }, Name: func(ref graph.Ref) string { return ref.ID },
		Placeholder: placeholder, Reaches: p.reaches, Read: p.read, Links: o.followLinks,
		StillDeleting: func(graph.Ref) bool { return false }, // There are no operations to ask.
	})
	return o
}

func (o *observer) observe(ctx context.Context) cleanup.Observation {
	o.followIDs()
	o.Resume(func(graph.Ref) bool { return true })
	if !o.SearchesStand() {
		// A list gives whole records, so it spares the reads of what it shows.
		o.Wave(ctx, nil, o.searchesByName())
		if o.mayHaveHiddenServer() {
			o.Wave(ctx, nil, []search{o.searchForSoftDeleted()})
		}
		if o.convention.portsVouch() && !o.hadServer() {
			o.Run(ctx) // A port that only its ID leads to can vouch too.
		}
		if searches := o.searchesBeforeVouching(); len(searches) > 0 {
			o.Wave(ctx, nil, searches)
		}
	}
	// No server lists its ports, and no port its floating IPs, so each round asks about what the last one found.
	for searches := o.searchesForDependants(); ; {
		o.Run(ctx, searches...)
		if searches = o.searchesForDependants(); len(searches) == 0 {
			break
		}
	}
	o.assemble()
	return o.Finish()
}

// mayHaveHiddenServer reports whether a soft-deleted server could change the outcome. While the
// machine has a server in sight it is not done anyway, and a provider ID's is read directly.
func (o *observer) mayHaveHiddenServer() bool {
	m := o.query.Machine
	return !o.query.OnlyVM && (m.ProviderID == "" || m.AllInstances) && !slices.ContainsFunc(o.Leads, func(l *lead) bool {
		return l.ID.Kind == graph.VM && l.Findable && o.described(m.Owner, l.Record).Evidence.OwnerTags
	})
}

func (o *observer) followIDs() {
	if o.named.ID != "" {
		o.Follow(o.named)
	}
	for _, expected := range o.query.Machine.Expect {
		if ref := (graph.Ref{Kind: expected.Kind, ID: strings.ToLower(expected.Name)}); o.wants(ref.Kind) && o.reaches(ref) {
			o.Follow(ref).Findable = true
		}
	}
	for _, ref := range slices.Concat(o.query.Known, o.query.Listed) {
		if o.wants(ref.Kind) {
			o.Follow(ref)
		}
	}
}

// wants reports whether a kind is this provider's and may be asked about. A wrapping provider's kinds pass through here.
func (o *observer) wants(kind graph.Kind) bool {
	return slices.Contains(kinds(), kind) && !o.query.Skips(kind) && (kind != graph.Disk || o.cinder.exists())
}

// followLinks follows what a record points to, unless it is a stranger's.
func (o *observer) followLinks(l *lead) {
	r := l.Record
	if !r.State.Exists() || !o.concerns(l) {
		return
	}
	for _, hold := range r.Holds {
		o.Follow(hold.Holder)
	}
	for _, volume := range r.volumes {
		o.Follow(volume.ref())
	}
	for _, subport := range r.subports {
		o.Follow(subport)
	}
	if r.Kind == Trunk {
		o.Follow(r.parent)
	}
	// The server may have been renamed, or be hidden from lists.
	if server := (graph.Ref{Kind: graph.VM, ID: r.Tags[cleanup.TagInstance]}); o.bearsMark(r) && o.reaches(server) {
		o.Follow(server)
	}
}

func (o *observer) bearsMark(r record) bool {
	return r.Tags[cleanup.TagMachine] == o.query.Machine.Name
}

// isOwnServer reports whether a lead is a server that the machine's name, mark or provider ID points to,
// and that its tags do not rule out.
func (o *observer) isOwnServer(l *lead) bool {
	r, m := l.Record, o.query.Machine
	if l.ID.Kind != graph.VM {
		return false
	}
	return l.ID == o.named || slices.Contains(o.query.Known, l.ID) || o.bearsMark(r) ||
		r.Name == m.Name && (o.convention.portsVouch() || o.described(m.Owner, r).Evidence.OwnerTags)
}

// concerns reports whether a lead may be the machine's. One that only holds something that may be is not.
func (o *observer) concerns(l *lead) bool {
	switch l.ID.Kind {
	case graph.VM:
		return o.isOwnServer(l)
	case graph.NIC:
		return l.Findable || o.bearsMark(l.Record) || slices.Contains(o.query.Known, l.ID) || o.isSubport(l.ID) ||
			slices.ContainsFunc(l.Record.Holds, func(h graph.Hold) bool { return o.Lead(h.Holder) != nil && o.isOwnServer(o.Lead(h.Holder)) })
	}
	return true
}

func (o *observer) isSubport(port graph.Ref) bool {
	return slices.ContainsFunc(o.Leads, func(l *lead) bool { return slices.Contains(l.Record.subports, port) })
}
