package cleanup_test

import (
	"context"
	"fmt"
	"net/http"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/providers/aws"
)

// shop is a simulated EC2 with the cluster "shop", which has the machines web-1 and web-2.
type shop struct {
	sim    *awssim.Sim
	clock  cleanup.Clock
	client *ec2.Client
	engine *cleanup.Engine
}

func openShop() shop {
	s := shop{clock: cloudsim.NewFastClock(200)}
	s.sim = awssim.New(awssim.Config{Config: cloudsim.Config{Clock: s.clock}})
	for _, name := range []string{"web-1", "web-2"} {
		tags := map[string]string{"kubernetes.io/cluster/shop": "1", "kubernetes.io/role/node": "1"}
		orPanic(s.sim.AddInstance(awssim.Instance{Name: name, Tags: tags, Age: 24 * time.Hour}))
	}
	s.client = ec2.New(ec2.Options{
		Region: awssim.DefaultRegion, BaseEndpoint: awssdk.String(awssim.Endpoint),
		HTTPClient: &http.Client{Transport: s.sim}, Credentials: awssdk.AnonymousCredentials{},
	})
	s.engine = orPanic(cleanup.New(orPanic(aws.New(aws.Config{Client: s.client})), cleanup.WithClock(s.clock)))
	return s
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ExampleEngine_Inspect() {
	s := openShop()
	for _, name := range []string{"web-1", "web-9"} {
		inspection, err := s.engine.Inspect(context.Background(), aws.MCMMachine(aws.MCMOwner("shop"), name, nil))
		fmt.Println(name, inspection.Status, err)
	}
	// Output:
	// web-1 Present <nil>
	// web-9 Absent <nil>
}

// A controller makes one step in each reconcile, and asks to be called again after RetryAfter.
func ExampleEngine_Step() {
	ctx, s := context.Background(), openShop()
	machine := aws.MCMMachine(aws.MCMOwner("shop"), "web-1", nil)
	for {
		result, err := s.engine.Step(ctx, machine)
		if result.Done || result.Stalled || err != nil {
			fmt.Println(result.Done, err, s.sim.Snapshot().Names())
			return
		}
		_ = s.clock.Sleep(ctx, result.RetryAfter)
	}
	// Output: true <nil> [disk/web-2 nic/web-2 vm/web-2]
}

func ExampleEngine_Run() {
	s := openShop()
	result, err := s.engine.Run(context.Background(), aws.MCMMachine(aws.MCMOwner("shop"), "web-1", nil))
	fmt.Println(result.Done, err, s.sim.Snapshot().Names())
	// Output: true <nil> [disk/web-2 nic/web-2 vm/web-2]
}

func ExampleEngine_Create() {
	s := openShop()
	for _, name := range []string{"web-1", "web-3"} {
		launch := func(ctx context.Context, attempt cleanup.Attempt) (string, error) {
			tags := []types.Tag{{Key: awssdk.String("Name"), Value: &name}, {Key: awssdk.String("kubernetes.io/cluster/shop"), Value: awssdk.String("1")}}
			for key, value := range attempt.Tags {
				tags = append(tags, types.Tag{Key: &key, Value: &value})
			}
			launched, err := s.client.RunInstances(ctx, &ec2.RunInstancesInput{
				ImageId: awssdk.String("ami-0123456789abcdef0"), MinCount: awssdk.Int32(1), MaxCount: awssdk.Int32(1), ClientToken: &attempt.Token,
				TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeInstance, Tags: tags}},
			})
			if err != nil {
				return "", err
			}
			return "aws:///" + awssim.DefaultRegion + "/" + *launched.Instances[0].InstanceId, nil
		}
		creation, err := s.engine.Create(context.Background(), aws.MCMMachine(aws.MCMOwner("shop"), name, nil), launch)
		fmt.Println(name, creation.Status, "launched:", creation.Called, err)
	}
	// Output:
	// web-1 Present launched: false <nil>
	// web-3 Creating launched: true <nil>
}

func ExampleEngine_List() {
	listings, err := openShop().engine.List(context.Background(), aws.MCMOwner("shop"))
	for _, l := range listings {
		fmt.Println(l.Machine.Name, len(l.VMs))
	}
	fmt.Println(err)
	// Output:
	// web-1 1
	// web-2 1
	// <nil>
}

func ExampleEngine_Sweep() {
	s := openShop()
	result, err := s.engine.Sweep(context.Background(), aws.MCMOwner("shop"), func(context.Context) ([]cleanup.Live, error) {
		return []cleanup.Live{{Name: "web-1"}}, nil
	})
	fmt.Println(result.Done, err, s.sim.Snapshot().Names())
	// Output: true <nil> [disk/web-1 nic/web-1 vm/web-1]
}
