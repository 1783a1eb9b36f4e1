package main

import (
	"context"
	"encoding/json"
	"fmt"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/doctor"
	"github.com/machinegraph/machinegraph/graph"
	awsscenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	"github.com/machinegraph/machinegraph/providers/aws"
)

func awsCloud() cloudEntry {
	return cloudEntry{
		name: "aws", title: "AWS",
		flags:   []scopeFlag{{"region", []string{"AWS_REGION", "AWS_DEFAULT_REGION"}, awssim.DefaultRegion}},
		connect: connectAWS, examine: examineAWS, saveVolume: saveAWSVolume,
		mcmOwner: aws.MCMOwner, capiOwner: aws.CAPIOwner,
		namespaces: true, retainsDisks: true, ownKinds: []graph.Kind{aws.SpotRequest, aws.DedicatedHost},
		simulator: simulator{awsscenarios.All, "foreign-parts-set-to-cascade", awsscenarios.Cluster},
	}
}

func connectAWS(ctx context.Context, p *place) (cleanup.Provider, error) {
	client, err := ec2Client(ctx, p)
	if err != nil {
		return nil, err
	}
	return aws.New(aws.Config{Client: client})
}

func examineAWS(ctx context.Context, p *place) (doctor.Report, error) {
	client, err := ec2Client(ctx, p)
	if err != nil {
		return doctor.Report{}, err
	}
	return doctor.AWS(ctx, client)
}

func saveAWSVolume(p *place, vm, _ graph.Resource, device string) []string {
	name, _ := json.Marshal(device) // A string always has JSON.
	return []string{
		"aws", "ec2", "modify-instance-attribute", "--region", *p.scope["region"], "--instance-id", vm.ID,
		"--block-device-mappings", fmt.Sprintf(`[{"DeviceName":%s,"Ebs":{"DeleteOnTermination":false}}]`, name),
	}
}

func ec2Client(ctx context.Context, p *place) (_ *ec2.Client, err error) {
	settings := awssdk.Config{Region: *p.scope["region"], Credentials: awssdk.AnonymousCredentials{}, HTTPClient: p.confinedClient()}
	if !p.noAuth {
		if settings, err = config.LoadDefaultConfig(ctx, config.WithRegion(*p.scope["region"])); err != nil {
			return nil, fmt.Errorf("no AWS credentials: %w", err)
		}
	}
	return ec2.NewFromConfig(settings, func(o *ec2.Options) {
		if p.endpoint != "" {
			o.BaseEndpoint = &p.endpoint
		}
	}), nil
}
