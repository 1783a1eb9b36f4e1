// This is an importer's program. The test pastes the README's snippet into it.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	_ "github.com/machinegraph/machinegraph/adapters/capi"
	_ "github.com/machinegraph/machinegraph/adapters/mcm"
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/providers/azure"
)

const (
	subscription = azuresim.DefaultSubscription
	group        = azuresim.DefaultResourceGroup
	cluster      = "demo"
)

func pass(ctx context.Context, credential azcore.TokenCredential, options *arm.ClientOptions) (bool, error) {
	// SNIPPET
	return result.Done, err
}

func main() {
	sim := azuresim.New(azuresim.Config{Config: cloudsim.Config{Clock: cloudsim.NewFastClock(200)}})
	tags := map[string]string{"kubernetes.io-cluster-" + cluster: "1"}
	for _, name := range []string{"worker-1", "worker-2"} {
		must(sim.AddNIC(azuresim.NIC{Name: name + "-nic", Tags: tags, Age: time.Hour}))
		must(sim.AddVM(azuresim.VM{
			Name: name, Tags: tags, Age: time.Hour, NICs: []azuresim.Ref{{Name: name + "-nic"}}, OSDisk: azuresim.VMDisk{Name: name + "-os-disk"},
		}))
	}
	options := &arm.ClientOptions{ClientOptions: policy.ClientOptions{
		Transport: &http.Client{Transport: sim},
		Cloud: cloud.Configuration{Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: azuresim.Endpoint, Audience: azuresim.Endpoint},
		}},
	}}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for !must(pass(ctx, dummyCredential{}, options)) {
		time.Sleep(100 * time.Millisecond)
	}
	fmt.Println("left:", sim.Snapshot().Names())
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

type dummyCredential struct{}

func (dummyCredential) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "dummy", ExpiresOn: time.Now().Add(time.Hour)}, nil
}
