package providertest_test

import (
	"context"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/scenario"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/gcp"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// flawed returns a suite for a sound provider with a flaw laid over it. Its
// machines have a disk with no labels, which a teardown loses unless it marks it.
func flawed(f flaw) providertest.Suite {
	return providertest.Suite{New: func(*testing.T) providertest.Harness {
		sim := gcpsim.New(gcpsim.Config{})
		return scenariotest.Harness{
			Driver: scenarios.Driver{Sim: sim, Clock: cloudsim.NewFastClock(1), Convention: cleanup.CAPI},
			Cloud:  sim,
			Connect: func(ctx context.Context) (_ cleanup.Provider, err error) {
				broken := f
				broken.Provider, err = gcp.New(ctx, scenarios.Config(sim))
				return broken, err
			},
			Seed: func(spec providertest.Spec) (cleanup.Machine, string, error) { return seed(sim, spec) },
		}
	}}
}

func seed(sim *gcpsim.Sim, spec providertest.Spec) (cleanup.Machine, string, error) {
	var errs scenario.Errors
	m := gcp.CAPIMachine(gcp.CAPIOwner(spec.Cluster), spec.Name, &gcp.CAPISpec{})
	if spec.NoVM {
		errs.Made(sim.AddDisk(gcpsim.Disk{Name: spec.Name, Labels: m.Owner.Tags}))
		return m, "", errs.Err()
	}
	errs.Made(sim.AddInstance(gcpsim.Instance{
		Name: spec.Name, Labels: m.Owner.Tags, Age: 24 * time.Hour, Disks: []gcpsim.DiskAttachment{{AutoDelete: spec.Cascade}},
	}))
	for _, foreign := range spec.Attached {
		disk := gcpsim.Disk{Name: foreign.Name}
		if foreign.PersistentVolume {
			disk.Description = `{"storage.gke.io/created-by":"pd.csi.storage.gke.io"}`
		}
		errs.Made(sim.AttachDisk(spec.Name, gcpsim.DiskAttachment{New: disk, AutoDelete: foreign.Cascade}))
	}
	return m, "gce://" + gcpsim.DefaultProject + "/" + gcpsim.DefaultZone + "/" + spec.Name, errs.Err()
}

// flaw changes what a provider says or does. The zero flaw changes nothing.
type flaw struct {
	cleanup.Provider
	machine  func(*cleanup.Machine)
	query    func(context.Context, *cleanup.Query) context.Context
	seen     func(*cleanup.Observation)
	resource func(*graph.Resource)
	apply    func(send func(cleanup.Action) cleanup.Outcome, action cleanup.Action) cleanup.Outcome
}

func (f flaw) Resolve(m cleanup.Machine) (cleanup.Machine, error) {
	if f.machine != nil {
		f.machine(&m)
	}
	return f.Provider.Resolve(m)
}

func (f flaw) Observe(ctx context.Context, queries []cleanup.Query) (all []cleanup.Observation) {
	for _, q := range queries {
		if f.query != nil {
			ctx = f.query(ctx, &q)
		}
		seen := f.Provider.Observe(ctx, []cleanup.Query{q})[0]
		if f.seen != nil {
			f.seen(&seen)
		}
		if f.resource != nil && seen.Err == nil {
			resources := seen.Graph.Resources()
			for i := range resources {
				f.resource(&resources[i])
			}
			seen.Graph, seen.Err = graph.New(resources...)
		}
		all = append(all, seen)
	}
	return all
}

func (f flaw) Apply(ctx context.Context, actions []cleanup.Action) (all []cleanup.Outcome) {
	if f.apply == nil {
		return f.Provider.Apply(ctx, actions)
	}
	for _, action := range actions {
		all = append(all, f.apply(func(a cleanup.Action) cleanup.Outcome { return f.Provider.Apply(ctx, []cleanup.Action{a})[0] }, action))
	}
	return all
}
