package main

import (
	"context"
	"fmt"

	"cloud.google.com/go/auth/credentials"
	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/doctor"
	"github.com/machinegraph/machinegraph/graph"
	gcpscenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

func gcpCloud() cloudEntry {
	return cloudEntry{
		name: "gcp", title: "GCP",
		flags: []scopeFlag{
			{"project", []string{"GOOGLE_CLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"}, gcpsim.DefaultProject},
			{"zone", []string{"CLOUDSDK_COMPUTE_ZONE"}, gcpsim.DefaultZone},
		},
		connect: connectGCP, examine: examineGCP, saveVolume: saveGCPVolume,
		mcmOwner: gcp.MCMOwner, capiOwner: func(cluster, _ string) cleanup.Owner { return gcp.CAPIOwner(cluster) },
		retainsDisks: true,
		simulator:    simulator{gcpscenarios.All, "volumes-bear-the-clusters-label", gcpscenarios.Cluster},
	}
}

func connectGCP(ctx context.Context, p *place) (cleanup.Provider, error) {
	options, err := gcpOptions(p, "https://www.googleapis.com/auth/compute")
	if err != nil {
		return nil, err
	}
	return gcp.New(ctx, gcp.Config{Project: *p.scope["project"], Zone: *p.scope["zone"], Options: options})
}

func examineGCP(ctx context.Context, p *place) (doctor.Report, error) {
	options, err := gcpOptions(p, "https://www.googleapis.com/auth/cloud-platform.read-only")
	if err != nil {
		return doctor.Report{}, err
	}
	return doctor.GCP(ctx, *p.scope["project"], options)
}

func saveGCPVolume(p *place, vm, _ graph.Resource, device string) []string {
	return []string{
		"gcloud", "compute", "instances", "set-disk-auto-delete", vm.Name, "--project", *p.scope["project"], "--zone", *p.scope["zone"],
		"--device-name", device, "--no-auto-delete",
	}
}

func gcpOptions(p *place, scope string) ([]option.ClientOption, error) {
	options := []option.ClientOption{option.WithoutAuthentication(), option.WithHTTPClient(p.confinedClient())}
	if !p.noAuth {
		found, err := credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{scope}})
		if err != nil {
			return nil, fmt.Errorf("no Google credentials: %w", err)
		}
		options = []option.ClientOption{option.WithAuthCredentials(found)}
	}
	if p.endpoint != "" {
		options = append(options, option.WithEndpoint(p.endpoint))
	}
	return options, nil
}
