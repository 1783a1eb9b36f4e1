package aws_test

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/graph"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	"github.com/machinegraph/machinegraph/providers/aws"
)

const staleID = "i-0123456789abcdef0"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func machine() cleanup.Machine { return aws.MCMMachine(aws.MCMOwner("c"), "m1", &aws.MCMSpec{}) }

// clusterTags suit both conventions.
func clusterTags() map[string]string {
	return map[string]string{"kubernetes.io/cluster/c": "1", "sigs.k8s.io/cluster-api-provider-aws/cluster/c": "owned"}
}

func addInstance(sim *awssim.Sim, name string) cloudsim.Resource {
	return must(sim.AddInstance(awssim.Instance{Name: name, Tags: clusterTags(), Age: time.Hour}))
}

func engineFor(config aws.Config, options ...cleanup.Option) *cleanup.Engine {
	return must(cleanup.New(must(aws.New(config)), options...))
}

func TestBadInputMakesNoCall(t *testing.T) {
	withID := func(id string) func(*cleanup.Machine) { return func(m *cleanup.Machine) { m.ProviderID = id } }
	expects := func(kind graph.Kind, name string) func(*cleanup.Machine) {
		return func(m *cleanup.Machine) { m.Expect = []cleanup.Expected{{Kind: kind, Name: name}} }
	}
	for _, c := range []struct {
		cause string
		spoil func(*cleanup.Machine)
	}{
		{"name is empty", func(m *cleanup.Machine) { m.Name = "" }},
		{"too long", func(m *cleanup.Machine) { m.Name = strings.Repeat("m", 256) }},
		{"too long", func(m *cleanup.Machine) { m.Name = strings.Repeat("*", 128) }}, // Each is escaped.
		{"is an instance's ID", func(m *cleanup.Machine) { m.Name = staleID }},
		{"no owner tags", func(m *cleanup.Machine) { m.Owner = aws.MCMOwner("") }},
		{"no owner tags", func(m *cleanup.Machine) { m.Owner = aws.CAPIOwner("", "default") }},
		{`convention "kops"`, func(m *cleanup.Machine) { m.Owner.Convention = "kops" }},
		{"is not aws:///", withID(staleID)},
		{"is not aws:///", withID("azure:///westeurope/m1")},
		{"is not aws:///", withID("aws:///eu-west-1/")},
		{"is not aws:///", withID("aws:///eu-west-1/i-*")},
		{"is not aws:///", withID("aws:///eu-west-1/vol-0123456789abcdef0")},
		{"is not aws:///", withID("aws:///eu-west-1a/" + staleID + "/x")},
		{"is in us-east-1,", withID("aws:///us-east-1/" + staleID)},
		{"is in eu-west-2a,", withID("aws:///eu-west-2a/" + staleID)},
		{"is in eu-west-10,", withID("aws:///eu-west-10/" + staleID)},
		{`kind "dsik"`, expects("dsik", "d")},
		{"not what an expected disk is named by", expects(graph.Disk, "eni-0123456789abcdef0")},
		{"goes into the provider ID", expects(graph.VM, staleID)},
	} {
		sim, m := awssim.New(awssim.Config{}), machine()
		c.spoil(&m)
		result, err := engineFor(scenarios.Config(sim)).Run(t.Context(), m)
		if !errors.Is(err, cleanup.ErrBadInput) || !strings.Contains(err.Error(), c.cause) || result.Done || len(sim.Calls()) > 0 {
			t.Errorf("want %q before any call; got %v, %v, %d calls", c.cause, result, err, len(sim.Calls()))
		}
	}
}

func TestBadConfig(t *testing.T) {
	client := scenarios.Client(awssim.New(awssim.Config{}))
	for _, c := range []struct {
		cause string
		aws.Config
	}{
		{"no client", aws.Config{Region: "eu-west-1"}},
		{"no client", aws.Config{Client: (*ec2.Client)(nil), Region: "eu-west-1"}},
		{"no region", aws.Config{Client: struct{ aws.Client }{client}}},
		{"the client's is eu-west-1", aws.Config{Client: client, Region: "us-east-1"}},
	} {
		if _, err := aws.New(c.Config); !errors.Is(err, cleanup.ErrBadInput) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
	}
}

func TestProviderIDFollowsTheConvention(t *testing.T) {
	mcm, capi := aws.MCMOwner("c"), aws.CAPIOwner("c", "default")
	for _, region := range []string{"eu-west-1", "us-gov-east-1"} {
		byRegion, byZone := "aws:///"+region+"/", "aws:///"+region+"a/"
		for _, c := range []struct {
			owner       cleanup.Owner
			given, want string
		}{
			{mcm, "", byRegion}, {capi, "", byZone},
			{mcm, byZone, byZone}, {capi, byRegion, byRegion},
			{capi, "aws:///" + region + "-lax-1a/", "aws:///" + region + "-lax-1a/"},
			{capi, "aws:////", "aws:////"}, {capi, "aws:///", "aws:///"},
		} {
			synctest.Test(t, func(t *testing.T) {
				sim := awssim.New(awssim.Config{Region: region})
				vm, m := addInstance(sim, "m1"), cleanup.Machine{Name: "m1", Owner: c.owner}
				if c.given != "" {
					m.ProviderID = c.given + vm.ID
				}
				client := ec2.New(scenarios.Client(sim).Options(), func(o *ec2.Options) { o.Region = region })
				got := must(engineFor(aws.Config{Client: client}).Inspect(t.Context(), m))
				if got.ProviderID != c.want+vm.ID || got.Status != cleanup.Present {
					t.Errorf("given %q: got %q, %s, want %q", m.ProviderID, got.ProviderID, got.Status, c.want+vm.ID)
				}
			})
		}
	}
}

func TestConventions(t *testing.T) {
	owner := aws.MCMOwnerFromTags(map[string]string{"kubernetes.io/cluster/c": "1", "kubernetes.io/role/node": "1", "team": "x"})
	if !maps.Equal(owner.Tags, aws.MCMOwner("c").Tags) || len(owner.Tags) != 1 {
		t.Errorf("a class's tags give the owner %v", owner)
	}
	capi := aws.CAPIOwner("c", "ns")
	for name, c := range map[string]struct{ got, want cleanup.Machine }{
		"MCM with no spec":  {aws.MCMMachine(owner, "m", nil), cleanup.Machine{}},
		"MCM retains none":  {aws.MCMMachine(owner, "m", &aws.MCMSpec{}), cleanup.Machine{NothingRetained: true}},
		"MCM retains one":   {aws.MCMMachine(owner, "m", &aws.MCMSpec{RetainedDevices: []string{"/dev/sdf"}}), cleanup.Machine{Keep: []string{"/dev/sdf"}}},
		"CAPA with no spec": {aws.CAPIMachine(capi, "m", nil), cleanup.Machine{}},
		"CAPA": {
			aws.CAPIMachine(capi, "m", &aws.CAPISpec{MachineName: "x", NetworkInterfaces: []string{"eni-1"}}),
			cleanup.Machine{NothingRetained: true, Keep: []string{"eni-1"}, Expect: []cleanup.Expected{{Kind: graph.VM, Name: "ns/x"}}},
		},
		"CAPA with no namespace": {aws.CAPIMachine(aws.CAPIOwner("c", ""), "m", &aws.CAPISpec{MachineName: "x"}), cleanup.Machine{NothingRetained: true}},
	} {
		if c.got.Name != "m" || c.got.NothingRetained != c.want.NothingRetained || !slices.Equal(c.got.Keep, c.want.Keep) || !slices.Equal(c.got.Expect, c.want.Expect) {
			t.Errorf("%s: got %+v, want %+v", name, c.got, c.want)
		}
	}
}

func TestOneStaleIDSpoilsNoBatch(t *testing.T) {
	const size = 64
	for _, place := range []int{0, size / 2, size - 1} {
		synctest.Test(t, func(t *testing.T) {
			sim := awssim.New(awssim.Config{})
			var actions []cleanup.Action
			for i := range size {
				id := staleID
				if i != place {
					id = addInstance(sim, "m1").ID
				}
				actions = append(actions, action(cleanup.Delete, graph.VM, id))
			}
			for i, outcome := range must(aws.New(scenarios.Config(sim))).Apply(t.Context(), actions) {
				if (outcome.Err != nil) != (i == place) || i == place && cleanup.ClassOf(outcome.Err) != cleanup.NotFound {
					t.Errorf("with the stale ID at %d, outcome %d is %v", place, i, outcome.Err)
				}
			}
			// Halving takes two calls for each of six levels, and the first.
			if calls := len(sim.Calls()); calls > 13 {
				t.Errorf("one stale ID cost %d calls", calls)
			}
			time.Sleep(time.Hour)
			if left := sim.Snapshot().Names(); len(left) > 0 {
				t.Errorf("the cloud has %q", left)
			}
		})
	}
}

func TestThrottledOrFailedBatchIsNotHalved(t *testing.T) {
	for _, failure := range []*cloudsim.Failure{cloudsim.Throttled(0), cloudsim.Internal(), {Status: 401, Code: "AuthFailure"}} {
		synctest.Test(t, func(t *testing.T) {
			sim := awssim.New(awssim.Config{})
			var actions []cleanup.Action
			for range 16 {
				actions = append(actions, action(cleanup.Delete, graph.VM, addInstance(sim, "m1").ID))
			}
			sim.Inject(cloudsim.Fault{Refuse: failure})
			outcomes := must(aws.New(scenarios.Config(sim))).Apply(t.Context(), actions)
			if len(sim.Calls()) != 1 || slices.ContainsFunc(outcomes, func(o cleanup.Outcome) bool { return o.Err == nil }) {
				t.Errorf("%+v: %d calls", failure, len(sim.Calls()))
			}
		})
	}
}

func action(verb cleanup.Verb, kind graph.Kind, id string) cleanup.Action {
	return cleanup.Action{Verb: verb, Resource: graph.Resource{Ref: graph.Ref{Kind: kind, ID: id}, UID: id}}
}

func TestManyNamesStayUnderTheFilterLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim := awssim.New(awssim.Config{Switches: awssim.Switches{FilterLimitIs199: true}})
		queries := make([]cleanup.Query, 250)
		for i := range queries {
			queries[i].Machine = aws.MCMMachine(aws.MCMOwner("c"), "m"+strconv.Itoa(i), nil)
			addInstance(sim, queries[i].Machine.Name)
		}
		for i, seen := range must(aws.New(scenarios.Config(sim))).Observe(t.Context(), queries) {
			if seen.Err != nil || len(seen.Gaps) > 0 || len(seen.Graph.Resources()) != 3 {
				t.Fatalf("machine %d: %+v", i, seen)
			}
		}
	})
}
