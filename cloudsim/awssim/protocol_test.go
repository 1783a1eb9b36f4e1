package awssim_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
)

func TestTokenBuckets(t *testing.T) {
	bothWays(t, "IDListIsUnfiltered", awssim.Config{Config: cloudsim.Config{RoundTrip: cloudsim.Instant()}}, func(w world, on bool) {
		id := w.add(awssim.Instance{})
		burst := func() (n int) {
			for code(w.describe(id)) == "" {
				n++
			}
			return n
		}
		w.equal("burst", burst(), either(on, 50, 100))
		call := w.lastCall()
		w.equal("refusal", fmt.Sprint(call.Status, call.Code, call.Throttled), fmt.Sprint(503, "RequestLimitExceeded", true))
		w.equal("another action", w.terminate(id), "")
		time.Sleep(time.Second)
		w.equal("refill", burst(), either(on, 10, 20))

		batch := slices.Repeat([]string{id}, 600)
		w.equal("600 instances", w.terminate(batch...), "")
		w.equal("600 more", w.terminate(batch...), "RequestLimitExceeded")
	})
}

func TestCallLogAndFaults(t *testing.T) {
	simulate(t, awssim.Config{}, func(w world) {
		id := w.add(awssim.Instance{Name: "m"})
		last := func() string {
			c := w.lastCall()
			return fmt.Sprintln(c.Verb, c.Kind, c.Operation, c.Targets)
		}
		w.state(id)
		w.equal("by ID", last(), "read vm ec2:DescribeInstances ["+id+"]\n")
		w.search(where("tag:Name", "m"))
		w.equal("by filter", last(), "list vm ec2:DescribeInstances [m]\n")
		w.equal("dry run", code(w.ec2.TerminateInstances(w.Context(), &ec2.TerminateInstancesInput{InstanceIds: []string{id}, DryRun: aws.Bool(true)})), "DryRunOperation")

		w.sim.Inject(
			cloudsim.Fault{When: cloudsim.Writes(cloudsim.VM), Refuse: cloudsim.Denied()},
			cloudsim.Fault{When: cloudsim.Writes(cloudsim.IP), FailOperation: cloudsim.Internal()},
		)
		w.equal("denied", w.terminate(id), "UnauthorizedOperation")
		w.equal("work that is the call itself", w.release(must(w.sim.AddAddress(awssim.Address{})).ID), "InternalError")
		w.equal("state", w.state(id), "running")
	})
}

func TestWhatIsNotModelledFailsLoudly(t *testing.T) {
	simulate(t, awssim.Config{}, func(w world) {
		const unknown = "CloudsimUnknownCall"
		input := launchOf("m")
		input.LaunchTemplate = &types.LaunchTemplateSpecification{LaunchTemplateName: aws.String("t")}
		w.equal("parameter", code(w.ec2.RunInstances(w.Context(), input)), unknown)
		w.equal("action", code(w.ec2.DescribeImages(w.Context(), nil)), unknown)
		w.equal("filter", code(w.ec2.DescribeVolumes(w.Context(), &ec2.DescribeVolumesInput{Filters: []types.Filter{where("size", "1")}})), unknown)
		w.equal("logged", w.lastCall().Unknown, true)
		w.left()
	})
}

func TestRunsReplayInAnyOrder(t *testing.T) {
	play := func(seed uint64, names ...string) (ids []string) {
		simulate(t, awssim.Config{Config: cloudsim.Config{Seed: seed}}, func(w world) {
			for _, name := range names {
				w.run(launchOf(name))
			}
			time.Sleep(time.Minute)
			for _, r := range w.sim.Snapshot().Resources {
				ids = append(ids, r.ID)
			}
		})
		return ids
	}
	first := play(1, "a", "b")
	if again := play(1, "b", "a"); !slices.Equal(first, again) {
		t.Errorf("the order of calls changed the IDs: %v and %v", first, again)
	}
	if slices.Equal(first, play(2, "a", "b")) {
		t.Error("the seed changed nothing")
	}
}

func TestOverASocket(t *testing.T) {
	sim := awssim.New(awssim.Config{Config: cloudsim.Config{RoundTrip: cloudsim.Instant()}})
	server := must(cloudsim.Serve(sim, "127.0.0.1:0"))
	defer func() { _ = server.Close() }()
	w := world{t, sim, newClient(server.URL, &http.Transport{})}
	w.equal("state", w.state(w.add(awssim.Instance{})), "running")
	w.equal("error", w.terminate(noInstance), notFound)
}

// The time of a lookup should not grow with the fleet.
func BenchmarkLookup(b *testing.B) {
	for _, machines := range []int{100, 10000} {
		b.Run(strconv.Itoa(machines), func(b *testing.B) {
			sim := awssim.New(awssim.Config{Config: cloudsim.Config{RoundTrip: cloudsim.Instant()}, NoRateLimits: true})
			for n := range machines {
				must(sim.AddInstance(awssim.Instance{Name: fmt.Sprint("m-", n), Tags: map[string]string{"cluster": "c"}}))
			}
			client := newClient(awssim.Endpoint, sim)
			input := &ec2.DescribeVolumesInput{Filters: []types.Filter{where("tag:cluster", "c"), where("tag:Name", "m-1")}}
			for b.Loop() {
				must(client.DescribeVolumes(b.Context(), input))
			}
		})
	}
}
