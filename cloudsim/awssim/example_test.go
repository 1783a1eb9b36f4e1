package awssim_test

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
)

// Terminating an instance takes the volume that cascades, and leaves the other.
func Example() {
	ctx := context.Background()
	clock := cloudsim.NewFastClock(10000)
	sim := awssim.New(awssim.Config{Config: cloudsim.Config{Clock: clock}})
	vm, err := sim.AddInstance(awssim.Instance{
		Name: "worker",
		Volumes: []awssim.VolumeAttachment{
			{New: awssim.Volume{Name: "root"}, DeleteOnTermination: true},
			{New: awssim.Volume{Name: "data"}},
		},
	})
	if err != nil {
		fmt.Println(err)
		return
	}

	client := ec2.New(ec2.Options{
		Region:       awssim.DefaultRegion,
		BaseEndpoint: aws.String(awssim.Endpoint),
		HTTPClient:   &http.Client{Transport: sim},
		Credentials:  aws.AnonymousCredentials{},
	})
	out, err := client.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{vm.ID}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(out.TerminatingInstances[0].CurrentState.Name)

	_ = clock.Sleep(ctx, 5*time.Minute)
	fmt.Println(sim.Snapshot().Names())
	// Output:
	// shutting-down
	// [disk/data]
}
