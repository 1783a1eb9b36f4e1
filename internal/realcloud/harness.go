package realcloud

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

const (
	// apart parts a foreign disk from its VM in time, which is all that tells a cloud's
	// reader that the two were not made together.
	apart = 3 * time.Minute
	// lag lets other reads catch up with the one that has shown a new machine.
	lag = 30 * time.Second
)

// harness is one test's share of a scope.
type harness struct {
	*Scope
	t testing.TB
	// prefix keeps its names from those of earlier tests, which reads may still show.
	prefix string
}

// Harness returns a harness whose machines are deleted when t ends.
func (s *Scope) Harness(t testing.TB) providertest.Harness {
	if s.interrupted.Err() != nil {
		t.Skip("interrupted")
	}
	s.tests++
	t.Cleanup(func() {
		if err := empty(s.interrupted, s.cloud); err != nil && s.interrupted.Err() == nil {
			t.Errorf("emptying the scope: %v", err)
		}
	})
	return &harness{Scope: s, t: t, prefix: fmt.Sprintf("%s-%d-", s.cloud.name(), s.tests)}
}

func (h *harness) Provider(ctx context.Context) (cleanup.Provider, error) {
	provider, err := h.cloud.provider(ctx)
	return fence{provider, h}, err
}

func (h *harness) Make(_ context.Context, spec providertest.Spec) (made providertest.Made, err error) {
	ctx := h.interrupted
	spec.Name, spec.Cluster, spec.Attached = h.prefix+spec.Name, h.prefix+spec.Cluster, slices.Clone(spec.Attached)
	before, err := h.Truth(ctx)
	if err != nil {
		return made, err
	}
	for i := range spec.Attached {
		spec.Attached[i].Name = h.prefix + spec.Attached[i].Name
		if err := h.cloud.addDisk(ctx, spec.Cluster, spec.Attached[i]); err != nil {
			return made, err
		}
	}
	if len(spec.Attached) > 0 {
		if err := sleep(ctx, apart); err != nil {
			return made, err
		}
	}
	m, err := h.cloud.addMachine(ctx, spec)
	if err != nil {
		return made, err
	}
	if err := retry(ctx, func() error {
		now, err := h.Truth(ctx)
		made = providertest.Made{Machine: m.Machine, ProviderID: m.providerID}
		for _, r := range now {
			switch {
			case slices.ContainsFunc(before, func(old providertest.Resource) bool { return old.UID == r.UID }):
			case slices.ContainsFunc(spec.Attached, func(disk providertest.ForeignDisk) bool { return disk.Name == r.Name }):
				made.Foreign = append(made.Foreign, r.UID)
			default:
				made.Own = append(made.Own, r.UID)
			}
		}
		if err == nil && (len(made.Own) != m.parts || len(made.Foreign) != len(spec.Attached)) {
			err = fmt.Errorf("reads show %+v, which is not all of %+v", made, spec)
		}
		return err
	}); err != nil {
		return made, err
	}
	return made, sleep(ctx, lag)
}

func (h *harness) Truth(context.Context) ([]providertest.Resource, error) {
	if err := h.interrupted.Err(); err != nil {
		return nil, err
	}
	all, err := h.cloud.list(h.interrupted)
	return slices.DeleteFunc(all, func(r providertest.Resource) bool { return !strings.HasPrefix(r.Name, h.prefix) }), err
}
