package aws_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/internal/compat"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	"github.com/machinegraph/machinegraph/providers/aws"
)

func launchOnHost(t *testing.T, sim *awssim.Sim, host, name string) {
	t.Helper()
	tags := []types.Tag{{Key: compat.Ptr("Name"), Value: &name}, {Key: compat.Ptr("sigs.k8s.io/cluster-api-provider-aws/cluster/c"), Value: compat.Ptr("owned")}}
	must(scenarios.Client(sim).RunInstances(t.Context(), &ec2.RunInstancesInput{
		ImageId: compat.Ptr("ami-1"), MinCount: compat.Ptr[int32](1), MaxCount: compat.Ptr[int32](1), Placement: &types.Placement{HostId: &host},
		TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeInstance, Tags: tags}},
	}))
}

func TestDedicatedHost(t *testing.T) {
	for name, test := range map[string]struct {
		instances []string
		// unexpected makes it the user's own, and narrow hides the client's host calls.
		unexpected, narrow bool
		denied             cloudsim.Match
		stays              bool
		want               cleanup.Reason
	}{
		"with its instance":  {instances: []string{"m1"}},
		"with none":          {},
		"shared":             {instances: []string{"m1", "m2"}, stays: true, want: cleanup.KeptByMark},
		"the user's":         {instances: []string{"m1"}, unexpected: true, stays: true},
		"unreadable":         {instances: []string{"m1"}, denied: cloudsim.Reads(awssim.DedicatedHost), stays: true, want: cleanup.BlockedDenied},
		"release denied":     {instances: []string{"m1"}, denied: cloudsim.On(cloudsim.Delete, awssim.DedicatedHost), stays: true, want: cleanup.BlockedDenied},
		"client without any": {instances: []string{"m1"}, narrow: true, stays: true, want: cleanup.BlockedRefused},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sim := awssim.New(awssim.Config{})
				config := aws.Config{Client: scenarios.Client(sim), Region: awssim.DefaultRegion}
				host := must(scenarios.Client(sim).AllocateHosts(t.Context(), &ec2.AllocateHostsInput{
					AvailabilityZone: compat.Ptr(awssim.DefaultZone), Quantity: compat.Ptr[int32](1),
				})).HostIds[0]
				for _, instance := range test.instances {
					launchOnHost(t, sim, host, instance)
				}
				time.Sleep(time.Hour)
				spec := &aws.CAPISpec{DedicatedHost: host}
				if test.unexpected {
					spec.DedicatedHost = ""
				}
				if test.narrow {
					config.Client = struct{ aws.Client }{config.Client}
				}
				if test.denied != nil {
					sim.Inject(cloudsim.Fault{When: test.denied, Refuse: cloudsim.Denied()})
				}
				// Each pass is a new process's.
				var result cleanup.Result
				for n := 0; !result.Done && n < 100; n++ {
					time.Sleep(result.RetryAfter)
					result = must(engineFor(config).Step(t.Context(), aws.CAPIMachine(aws.CAPIOwner("c", "ns"), "m1", spec)))
				}
				_, stays := sim.Snapshot().Find(awssim.DedicatedHost, host)
				_, vmStays := sim.Snapshot().Find(cloudsim.VM, "m1")
				explained := slices.ContainsFunc(slices.Concat(result.Kept, result.Blocked), func(i cleanup.Item) bool { return i.Reason == test.want })
				if stays != test.stays || vmStays || explained != (test.want != "") || result.Done == (len(result.Blocked) > 0) {
					t.Errorf("it left %q, with %+v", sim.Snapshot().Names(), result)
				}
			})
		})
	}
}
