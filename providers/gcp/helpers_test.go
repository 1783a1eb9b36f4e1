package gcp_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/graph"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

const (
	zonePath   = "projects/sim-project/zones/europe-west1-b"
	regionPath = "projects/sim-project/regions/europe-west1"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newProvider(t testing.TB, transport http.RoundTripper) *gcp.Provider {
	t.Helper()
	p, err := gcp.New(t.Context(), scenarios.Config(transport))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// fixture is a simulator, a provider and the machine m1 of cluster c.
type fixture struct {
	*testing.T
	sim      *gcpsim.Sim
	provider *gcp.Provider
	query    cleanup.Query
}

func simulate(t *testing.T, config gcpsim.Config, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		sim := gcpsim.New(config)
		test(&fixture{t, sim, newProvider(t, sim), cleanup.Query{Machine: gcp.MCMMachine(gcp.MCMOwner("c"), "m1", nil)}})
	})
}

func clusterLabel() map[string]string { return map[string]string{"k8s-cluster-name": "c"} }

func (f *fixture) made(r cloudsim.Resource, err error) cloudsim.Resource {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
	return r
}

func (f *fixture) addVM(vm gcpsim.Instance) {
	f.Helper()
	vm.Name, vm.NetworkTags, vm.Labels = "m1", []string{"kubernetes-io-cluster-c"}, clusterLabel()
	if vm.State != gcpsim.Provisioning {
		vm.Age = time.Hour
	}
	f.made(f.sim.AddInstance(vm))
}

func (f *fixture) observe() cleanup.Observation {
	f.Helper()
	seen := f.provider.Observe(f.Context(), []cleanup.Query{f.query})[0]
	if seen.Err != nil {
		f.Fatal(seen.Err)
	}
	return seen
}

// see observes the machine, and returns one of its resources.
func (f *fixture) see(kind graph.Kind, name string) graph.Resource {
	f.Helper()
	seen := f.observe()
	for _, r := range seen.Graph.Resources() {
		if r.Kind == kind && r.Name == name {
			return r
		}
	}
	f.Fatalf("no %s %s in %+v", kind, name, seen)
	return graph.Resource{}
}

func (f *fixture) apply(action cleanup.Action) cleanup.Outcome {
	return f.provider.Apply(f.Context(), []cleanup.Action{action})[0]
}

func (f *fixture) count(match cloudsim.Match) (n int) {
	for _, call := range f.sim.Calls() {
		if match(call) {
			n++
		}
	}
	return n
}
