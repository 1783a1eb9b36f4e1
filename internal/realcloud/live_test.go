package realcloud_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"cloud.google.com/go/auth/credentials"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/internal/realcloud"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

var (
	live    = flag.String("live", "", "run on this real `cloud`, which costs money: aws, azure or gcp")
	account = flag.String("account", "", "the Azure subscription or the Google project")
	region  = flag.String("region", "", "the AWS region or the Azure location")
	zone    = flag.String("zone", "", "the AWS or Google zone")
	size    = flag.String("size", "", "the size of the VMs")
	remove  = flag.String("remove", "", "only remove this `scope`, which a killed run has left")
)

func TestLive(t *testing.T) {
	if *live == "" {
		t.Skip("it needs -live and an account, and costs money: see docs/real-cloud.md")
	}
	if _, limited := t.Deadline(); limited {
		t.Fatal("give -timeout 0: a timeout would end the process with the scope still there")
	}
	cloud, err := connect(context.WithoutCancel(t.Context()), cmp.Or(realcloud.Name(*remove), realcloud.NewName()))
	if err == nil && *remove != "" {
		err = realcloud.Remove(t.Context(), cloud, os.Stderr)
	}
	if err != nil {
		t.Fatal(err)
	}
	if *remove != "" {
		return
	}
	signal.Ignore(syscall.SIGPIPE) // Ctrl-C also ends the reader of a pipe.
	// The signals stay caught until the scope has gone.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	t.Cleanup(stop)
	scope := realcloud.Open(ctx, t, cloud, os.Stderr)
	providertest.Run(t, providertest.Suite{RealTime: true, New: func(t *testing.T) providertest.Harness { return scope.Harness(t) }})
}

// connect takes the place from flags alone, so that no forgotten variable chooses it.
func connect(ctx context.Context, name realcloud.Name) (realcloud.Cloud, error) {
	switch *live {
	case "aws":
		if *region == "" || *zone == "" || *account != "" {
			return nil, errors.New("aws takes REGION and ZONE, and the account is that of the credentials")
		}
		settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(*region))
		if err != nil {
			return nil, err
		}
		return &realcloud.AWS{Scope: name, Client: ec2.NewFromConfig(settings), Zone: *zone, Size: *size}, nil
	case "azure":
		if *account == "" || *region == "" || *zone != "" {
			return nil, errors.New("azure takes ACCOUNT and REGION")
		}
		credential, err := azidentity.NewDefaultAzureCredential(nil)
		return &realcloud.Azure{Scope: name, Subscription: *account, Location: *region, Credential: credential, Size: *size}, err
	case "gcp":
		if *account == "" || *zone == "" || *region != "" {
			return nil, errors.New("gcp takes ACCOUNT and ZONE")
		}
		found, err := credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{"https://www.googleapis.com/auth/compute"}})
		if err != nil {
			return nil, err
		}
		cloud := &realcloud.GCP{Scope: name, Project: *account, Zone: *zone, Size: *size, Options: []option.ClientOption{option.WithAuthCredentials(found)}}
		return cloud, cloud.Connect(ctx)
	}
	return nil, fmt.Errorf("the cloud is %q, and must be aws, azure or gcp", *live)
}
