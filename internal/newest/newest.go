// Package newest is a module that only lifts the versions in the workspace, so that
// tests there meet recent SDKs. With GOWORK=off they meet the oldest that are supported.
package newest

import (
	// Each import keeps its module's requirement in go.mod.
	_ "cloud.google.com/go/auth"
	_ "cloud.google.com/go/compute/apiv1"
	_ "github.com/Azure/azure-sdk-for-go/sdk/azcore"
	_ "github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	_ "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	_ "github.com/aws/aws-sdk-go-v2/config"
	_ "github.com/aws/aws-sdk-go-v2/service/ec2"
	_ "github.com/gophercloud/gophercloud/v2"
	_ "github.com/spf13/cobra"
	_ "go.yaml.in/yaml/v3"
	_ "golang.org/x/sync/errgroup"
	_ "golang.org/x/term"
	_ "golang.org/x/time/rate"
	_ "google.golang.org/api/option"
)
