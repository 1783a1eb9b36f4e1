package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/doctor"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/azurehttp"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/providers/azure"
)

func azureCloud() cloudEntry {
	return cloudEntry{
		name: "azure", title: "Azure",
		flags: []scopeFlag{
			{"subscription", []string{"AZURE_SUBSCRIPTION_ID"}, azuresim.DefaultSubscription},
			{"resource-group", []string{"AZURE_RESOURCE_GROUP", "AZURE_DEFAULTS_GROUP"}, azuresim.DefaultResourceGroup},
		},
		connect: connectAzure, examine: examineAzure, saveVolume: saveAzureVolume, ownKinds: []graph.Kind{azure.NATRule},
		mcmOwner: azure.MCMOwner, capiOwner: func(cluster, _ string) cleanup.Owner { return azure.CAPIOwner(cluster) },
		simulator: simulator{azurescenarios.All, "failed-vm-with-persistent-volume", azurescenarios.Cluster},
	}
}

func connectAzure(_ context.Context, p *place) (cleanup.Provider, error) {
	config, err := azureConfig(p)
	if err != nil {
		return nil, err
	}
	return azure.New(config)
}

func examineAzure(ctx context.Context, p *place) (doctor.Report, error) {
	config, err := azureConfig(p)
	if err != nil {
		return doctor.Report{}, err
	}
	return doctor.Azure(ctx, config)
}

func saveAzureVolume(_ *place, vm, _ graph.Resource, slot string) []string {
	disk := "osDisk"
	if lun, ok := strings.CutPrefix(slot, "lun"); ok {
		disk = "dataDisks[lun=" + lun + "]"
	}
	return []string{"az", "vm", "update", "--ids", vm.ID, "--set", "storageProfile." + disk + ".deleteOption=Detach"}
}

func azureConfig(p *place) (none azure.Config, err error) {
	name := os.Getenv("AZURE_ENVIRONMENT")
	environment, known := map[string]cloud.Configuration{
		"": cloud.AzurePublic, "azurepubliccloud": cloud.AzurePublic, "azurecloud": cloud.AzurePublic,
		"azurechinacloud": cloud.AzureChina, "azureusgovernment": cloud.AzureGovernment, "azureusgovernmentcloud": cloud.AzureGovernment,
	}[strings.ToLower(name)]
	if !known && !p.noAuth {
		return none, usage("$AZURE_ENVIRONMENT is %q, which is not AzurePublicCloud, AzureChinaCloud or AzureUSGovernmentCloud", name)
	}
	options := policy.ClientOptions{Cloud: environment}
	var credential azcore.TokenCredential = noCredential{}
	if p.noAuth {
		options.Transport = p.confinedClient()
		if strings.HasPrefix(strings.ToLower(p.endpoint), "http:") {
			azurehttp.Allow(&options)
		}
	} else if credential, err = azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: options}); err != nil {
		return none, fmt.Errorf("no Azure credentials: %w", err)
	}
	if p.endpoint != "" {
		audience := cmp.Or(environment.Services[cloud.ResourceManager].Audience, p.endpoint)
		options.Cloud.Services = map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: p.endpoint, Audience: audience}}
	}
	return azure.Config{
		Subscription: *p.scope["subscription"], ResourceGroup: *p.scope["resource-group"],
		Credential: credential, ClientOptions: &arm.ClientOptions{ClientOptions: options},
	}, nil
}

type noCredential struct{}

func (noCredential) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "none", ExpiresOn: time.Now().Add(time.Hour)}, nil
}
