// This is what the documentation's snippets may use without declaring it.
package snippet

import (
	"context"
	"testing"

	"cloud.google.com/go/auth"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

var (
	ctx context.Context
	t   *testing.T

	provider cleanup.Provider
	engine   *cleanup.Engine
	machine  cleanup.Machine
	owner    cleanup.Owner

	cluster, id, subscription, group string

	config      aws.Config
	credential  azcore.TokenCredential
	options     *arm.ClientOptions
	credentials *auth.Credentials

	nova, neutron, cinder *gophercloud.ServiceClient

	createVM      cleanup.CreateFunc
	newHarness    func(*testing.T) providertest.Harness
	runYourDriver func(*testing.T, *ec2.Client)
	natRuleExists func(context.Context, string) (bool, error)
	deleteNATRule func(context.Context, string) error
)
