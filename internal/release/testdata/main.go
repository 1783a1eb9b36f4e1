// This is an importer's program. The test saves the README's code as the package driver.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"time"

	"example.com/outside/driver"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	_ "github.com/machinegraph/machinegraph/adapters/capi"
	_ "github.com/machinegraph/machinegraph/adapters/mcm"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
)

func main() {
	sim := awssim.New(awssim.Config{Config: cloudsim.Config{Speed: 200}})
	for _, name := range []string{"worker-1", "worker-2"} {
		must(sim.AddInstance(awssim.Instance{Name: name, Tags: map[string]string{"kubernetes.io/cluster/demo": "1"}, Age: time.Hour}))
	}
	client := ec2.New(ec2.Options{
		Region: awssim.DefaultRegion, BaseEndpoint: aws.String(awssim.Endpoint),
		HTTPClient: &http.Client{Transport: sim}, Credentials: aws.AnonymousCredentials{},
	})
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	fmt.Println(must(driver.Delete(ctx, client, "demo", "worker-1")).Done, sim.Snapshot().Names())
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
