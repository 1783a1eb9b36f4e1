package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	sdk "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	cloudsyaml "github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/doctor"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/internal/parallel"
	openstackscenarios "github.com/machinegraph/machinegraph/internal/scenario/openstack"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

func openstackCloud() cloudEntry {
	return cloudEntry{
		name: "openstack", title: "OpenStack",
		flags:   []scopeFlag{{"os-cloud", []string{"OS_CLOUD"}, ""}, {"region", []string{"OS_REGION_NAME"}, ""}},
		connect: connectOpenStack, examine: examineOpenStack, saveVolume: saveOpenStackVolume,
		mcmOwner: openstack.MCMOwner, capiOwner: openstack.CAPIOwner,
		namespaces: true, softDeletes: true, ownKinds: []graph.Kind{openstack.Trunk},
		simulator: simulator{openstackscenarios.All, "whole-machine", openstackscenarios.Cluster},
	}
}

func connectOpenStack(ctx context.Context, p *place) (cleanup.Provider, error) {
	reach := signInToOpenStack
	if p.noAuth {
		reach = simulatedOpenStack
	}
	settings, err := reach(ctx, p)
	if err != nil {
		return nil, err
	}
	settings.SkipSoftDelete = p.skipSoftDelete
	return openstack.New(settings)
}

func examineOpenStack(ctx context.Context, p *place) (doctor.Report, error) {
	provider, err := connectOpenStack(ctx, p)
	if err != nil {
		return doctor.Report{}, err
	}
	return doctor.OpenStack(ctx, provider)
}

func saveOpenStackVolume(p *place, vm, volume graph.Resource, _ string) []string {
	command := []string{"openstack", "--os-compute-api-version", "2.85"}
	for _, flag := range [][2]string{{"os-cloud", "--os-cloud"}, {"region", "--os-region-name"}} {
		if value := *p.scope[flag[0]]; value != "" {
			command = append(command, flag[1], value)
		}
	}
	return append(command, "server", "volume", "set", "--preserve-on-termination", vm.ID, volume.ID)
}

// simulatedOpenStack has no catalog to ask, and so takes the services to be where the simulator has them.
func simulatedOpenStack(_ context.Context, p *place) (openstack.Config, error) {
	client := &gophercloud.ProviderClient{HTTPClient: *p.confinedClient()}
	at := func(path string) *gophercloud.ServiceClient {
		return &gophercloud.ServiceClient{ProviderClient: client, Endpoint: p.endpoint + path}
	}
	return openstack.Config{
		Compute: at(openstacksim.ComputePath), Network: at(openstacksim.NetworkPath + "v2.0/"), Volume: at(openstacksim.VolumePath),
		ProjectID: openstacksim.Project, Region: cmp.Or(*p.scope["region"], openstacksim.Region),
	}, nil
}

func signInToOpenStack(ctx context.Context, p *place) (settings openstack.Config, _ error) {
	login, where, tlsConfig, err := openstackLogin(p)
	if err != nil {
		return settings, err
	}
	// A token that was given cannot be renewed.
	login.AllowReauth = login.TokenID == ""
	client, err := config.NewProviderClient(ctx, login, config.WithTLSConfig(tlsConfig), config.WithHTTPClient(http.Client{Timeout: 2 * time.Minute}))
	if err != nil {
		return settings, fmt.Errorf("sign in to Keystone: %w", err)
	}
	if regions := computeRegions(client); where.Region == "" && len(regions) > 1 {
		// gophercloud would take the first, where the machine would read as gone.
		return settings, usage("--region is missing, and the cloud has several: %s", inWords(regions, "and"))
	} else if where.Region == "" {
		where.Region = cmp.Or(regions...)
	}
	settings.Region = where.Region
	if settings.Compute, err = sdk.NewComputeV2(client, where); err != nil {
		return settings, fmt.Errorf("find Nova in region %q: %w", where.Region, err)
	}
	if settings.Network, err = sdk.NewNetworkV2(client, where); err != nil {
		return settings, fmt.Errorf("find Neutron in region %q: %w", where.Region, err)
	}
	settings.Volume, err = sdk.NewBlockStorageV3(client, where)
	if _, none := compat.AsType[*gophercloud.ErrEndpointNotFound](err); none {
		settings.Volume, err = nil, nil
	}
	return settings, err
}

// openstackLogin reads the named entry of clouds.yaml or, with no name, the variables of an openrc file.
func openstackLogin(p *place) (login gophercloud.AuthOptions, where gophercloud.EndpointOpts, tlsConfig *tls.Config, err error) {
	name := *p.scope["os-cloud"]
	options := []cloudsyaml.ParseOption{cloudsyaml.WithCloudName(cmp.Or(name, "openrc")), cloudsyaml.WithRegion(*p.scope["region"]), cloudsyaml.WithIdentityEndpoint(p.endpoint)}
	if name == "" {
		if cmp.Or(p.endpoint, os.Getenv("OS_AUTH_URL")) == "" {
			return login, where, nil, usage("--os-cloud is missing, and neither $OS_CLOUD nor $OS_AUTH_URL is set")
		}
		// gophercloud's own reader of the variables knows neither OS_USER_DOMAIN_NAME nor OS_CACERT.
		document, err := json.Marshal(cloudsyaml.Clouds{Clouds: map[string]cloudsyaml.Cloud{"openrc": {AuthInfo: openrc()}}})
		if err != nil {
			return login, where, nil, err
		}
		options = append(options, cloudsyaml.WithCloudsYAML(bytes.NewReader(document)))
	}
	// gophercloud panics at an entry with no auth section.
	if err := parallel.Contain(func() (err error) { login, where, tlsConfig, err = cloudsyaml.Parse(options...); return err }); errors.Is(err, parallel.ErrPanic) {
		return login, where, nil, fmt.Errorf("no OpenStack credentials: cloud %q has no auth section", name)
	} else if err != nil {
		return login, where, nil, fmt.Errorf("no OpenStack credentials: %w", err)
	}
	if id, domain := os.Getenv("OS_PROJECT_DOMAIN_ID"), os.Getenv("OS_PROJECT_DOMAIN_NAME"); name == "" && login.TenantName != "" && id+domain != "" {
		if login.Scope = (&gophercloud.AuthScope{ProjectName: login.TenantName, DomainID: id}); id == "" {
			login.Scope.DomainName = domain
		}
	}
	return login, where, tlsConfig, nil
}

// openrc takes an ID over a name, as Keystone refuses both.
func openrc() *cloudsyaml.AuthInfo {
	env := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, os.Getenv("OS_"+name))
		}
		return value
	}
	auth := &cloudsyaml.AuthInfo{
		AuthURL: env("AUTH_URL"), Password: env("PASSWORD"), UserID: env("USER_ID"), ProjectID: env("PROJECT_ID", "TENANT_ID"),
		ApplicationCredentialID: env("APPLICATION_CREDENTIAL_ID"), ApplicationCredentialName: env("APPLICATION_CREDENTIAL_NAME"),
		ApplicationCredentialSecret: env("APPLICATION_CREDENTIAL_SECRET"),
	}
	if auth.ProjectID == "" {
		auth.ProjectName = env("PROJECT_NAME", "TENANT_NAME")
	}
	if auth.Password+auth.ApplicationCredentialSecret == "" {
		auth.Token = env("TOKEN")
	}
	if auth.UserID == "" && auth.Token == "" {
		if auth.Username, auth.UserDomainID = env("USERNAME"), env("USER_DOMAIN_ID", "DOMAIN_ID"); auth.UserDomainID == "" {
			auth.UserDomainName = env("USER_DOMAIN_NAME", "DOMAIN_NAME")
		}
	}
	return auth
}

// computeRegions returns those in which the token's catalog has a Nova.
func computeRegions(client *gophercloud.ProviderClient) (regions []string) {
	token, ok := client.GetAuthResult().(interface {
		ExtractServiceCatalog() (*tokens.ServiceCatalog, error)
	})
	if !ok {
		return nil
	}
	catalog, err := token.ExtractServiceCatalog()
	if err != nil {
		return nil // Finding Nova then fails, and says why.
	}
	for _, service := range catalog.Entries {
		for _, endpoint := range service.Endpoints {
			if region := cmp.Or(endpoint.RegionID, endpoint.Region); service.Type == "compute" && !slices.Contains(regions, region) {
				regions = append(regions, region)
			}
		}
	}
	return regions
}
