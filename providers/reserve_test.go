package providers_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/internal/scenario/aws"
	"github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/internal/scenario/openstack"
)

type write struct {
	verb cleanup.Verb
	ref  graph.Ref
}

// slowReads delays each read that the first try of a write makes, and fails the test if a write follows it.
type slowReads struct {
	cleanup.Provider
	t      *testing.T
	cloud  cloudsim.Cloud
	tried  map[write]bool
	slowed *int
}

func (p slowReads) Apply(ctx context.Context, actions []cleanup.Action) []cleanup.Outcome {
	w := write{actions[0].Verb, actions[0].Resource.Ref}
	if p.tried[w] {
		return p.Provider.Apply(ctx, actions)
	}
	p.tried[w] = true
	var late atomic.Bool
	defer p.cloud.Inject(cloudsim.Fault{When: cloudsim.Reads(), Before: func() {
		time.Sleep(15 * time.Second)
		late.Store(true)
	}}, cloudsim.Fault{When: cloudsim.Writes(), Before: func() {
		if late.Load() {
			p.t.Errorf("the %s of %s left after a slow read", w.verb, w.ref)
		}
	}})()
	outcomes := p.Provider.Apply(ctx, actions)
	if late.Load() {
		*p.slowed++
	}
	return outcomes
}

func TestNoWriteLeavesAfterASlowReadOfItsOwn(t *testing.T) {
	for cloud, scenarios := range map[string][]scenario.Scenario{"aws": aws.All(), "azure": azure.All(), "gcp": gcp.All(), "openstack": openstack.All()} {
		slowed := 0
		for _, s := range scenarios {
			t.Run(cloud+"/"+s.Name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					stage, err := s.Build(scenario.Setup{})
					if err != nil {
						t.Fatal(err)
					}
					provider := slowReads{stage.Provider, t, stage.Cloud, map[write]bool{}, &slowed}
					engine, err := cleanup.New(provider, append(stage.Options, cleanup.WithParallelism(1))...)
					if err != nil {
						t.Fatal(err)
					}
					ctx, cancel := context.WithTimeout(t.Context(), 3*time.Hour)
					defer cancel()
					if result, err := engine.Run(ctx, stage.Machine); stage.End.Blocked == "" && !result.Done {
						t.Errorf("it ended in %v, %v", result, err)
					}
				})
			})
		}
		if slowed == 0 {
			t.Errorf("%s: no write made a read", cloud)
		}
	}
}
