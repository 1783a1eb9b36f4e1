package gcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"time"

	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

// A stopped Gardener machine has a volume that is set to go with it.
func Example() {
	ctx := context.Background()
	clock := cloudsim.NewFastClock(200)
	sim := gcpsim.New(gcpsim.Config{Config: cloudsim.Config{Clock: clock}})
	_, err := sim.AddInstance(gcpsim.Instance{
		Name: "worker-1", NetworkTags: []string{"kubernetes-io-cluster-demo"}, State: gcpsim.Terminated, Age: time.Hour,
		Disks: []gcpsim.DiskAttachment{
			{New: gcpsim.Disk{Labels: map[string]string{"k8s-cluster-name": "demo"}}, AutoDelete: true},
			{New: gcpsim.Disk{Name: "pvc-1", Description: `{"storage.gke.io/created-by":"pd.csi.storage.gke.io"}`}, AutoDelete: true},
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	// For a real project, pass option.WithAuthCredentials instead.
	provider, err := gcp.New(ctx, gcp.Config{Project: gcpsim.DefaultProject, Zone: gcpsim.DefaultZone, Options: []option.ClientOption{
		option.WithEndpoint(gcpsim.Endpoint), option.WithHTTPClient(&http.Client{Transport: sim}),
	}})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := cleanup.New(provider, cleanup.WithClock(clock))
	if err != nil {
		log.Fatal(err)
	}
	result, err := engine.Run(ctx, gcp.MCMMachine(gcp.MCMOwner("demo"), "worker-1", &gcp.MCMSpec{}))
	fmt.Println(result.Done, err, sim.Snapshot().Names())
	// Output: true <nil> [disk/pvc-1]
}
