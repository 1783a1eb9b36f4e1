package capi

import (
	"cmp"
	"context"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
)

// longestCreate bounds how long a create is taken to go on after the deletion
// timestamp, lest a controller that keeps restarting wait for ever.
const longestCreate = 20 * time.Minute

// twinWindow is how long after a VM was made a search can miss it, and so a second be asked for.
const twinWindow = 5 * time.Minute

// dateLastCreate gives a teardown the earliest time after which no create can have been
// sent, so that the delete of a machine that has run for a while waits for no late VM.
func (p *pass) dateLastCreate() (err error) {
	if !p.Machine.LastCreate.IsZero() {
		return nil
	}
	m := &p.machine
	// The time in managedFields moves with its manager's other writes, and a cache may strip it. So the VM's age counts too.
	if p.idCameLate = p.idCameLate || p.touched.IsZero() && !p.hadProviderID(); !p.idCameLate {
		if !p.vmCreated.IsZero() {
			m.LastCreate = earliest(m.LastCreate, p.vmCreated.Add(twinWindow))
		}
		p.engine, err = p.engine.With(datingVM{p.Provider, &p.vmCreated})
	}
	m.LastCreate = earliest(m.LastCreate, p.createsEnded())
	return err
}

// hadProviderID reports whether the machine had its ID before its deletion. With none,
// its driver may have gone on creating, however old the VM that was found since.
func (p *pass) hadProviderID() bool {
	if written := p.object.providerIDWritten; !written.IsZero() {
		return written.Before(p.object.deleted)
	}
	return p.machine.ProviderID != "" && p.object.teardownBegan.IsZero()
}

// createsEnded is for any machine. A create can go on after the deletion timestamp, but not into the teardown.
func (p *pass) createsEnded() time.Time {
	began, deleted := cmp.Or(p.object.teardownBegan, p.began), p.object.deleted
	if deleted.IsZero() {
		return began
	}
	return deleted.Add(min(max(began.Sub(deleted), 0), longestCreate))
}

// datingVM notes when the VM that the provider ID names was made.
type datingVM struct {
	cleanup.Provider
	created *time.Time
}

func (p datingVM) Unwrap() cleanup.Provider { return p.Provider }

func (p datingVM) Observe(ctx context.Context, queries []cleanup.Query) []cleanup.Observation {
	all := p.Provider.Observe(ctx, queries)
	for _, seen := range all {
		for _, r := range seen.Graph.Resources() {
			if r.Evidence.NamedByProviderID {
				*p.created = earliest(*p.created, r.Created)
			}
		}
	}
	return all
}
