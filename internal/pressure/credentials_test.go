package pressure_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/oauth2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/internal/bench"
	awsscenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/providers/aws"
	"github.com/machinegraph/machinegraph/providers/azure"
)

// issuer answers with a status until a time, in the words of each SDK.
type issuer struct {
	status int
	until  time.Time
}

func (i issuer) answer() *http.Response {
	if time.Now().After(i.until) {
		return nil
	}
	request := must(http.NewRequest(http.MethodPost, "https://issuer.invalid/token", nil))
	return &http.Response{StatusCode: i.status, Header: http.Header{}, Body: http.NoBody, Request: request}
}

//nolint:bodyclose // It has no body.
func (i issuer) Retrieve(context.Context) (awssdk.Credentials, error) {
	if answer := i.answer(); answer != nil {
		return awssdk.Credentials{}, &smithyhttp.ResponseError{Response: &smithyhttp.Response{Response: answer}}
	}
	return awssdk.Credentials{AccessKeyID: "dummy", SecretAccessKey: "dummy"}, nil
}

//nolint:bodyclose // It has no body.
func (i issuer) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	if answer := i.answer(); answer != nil {
		return azcore.AccessToken{}, &azidentity.AuthenticationFailedError{RawResponse: answer}
	}
	return azcore.AccessToken{Token: "dummy", ExpiresOn: time.Now().Add(time.Hour)}, nil
}

//nolint:bodyclose // It has no body.
func (i issuer) Token() (*oauth2.Token, error) {
	if answer := i.answer(); answer != nil {
		return nil, &oauth2.RetrieveError{Response: answer}
	}
	return &oauth2.Token{AccessToken: "dummy"}, nil
}

func (i issuer) provider(cloud string, site bench.Site) (cleanup.Provider, error) {
	switch cloud {
	case "AWS":
		return aws.New(aws.Config{Client: ec2.New(awsscenarios.Client(site).Options(), func(o *ec2.Options) { o.Credentials = i })})
	case "Azure":
		config := azurescenarios.Config(site)
		config.Credential = i
		return azure.New(config)
	}
	return site.Provider(&oauth2.Transport{Source: i, Base: site})
}

func TestTokenIssuerThatIsDownIsNoRefusal(t *testing.T) {
	for _, cloud := range bench.Clouds() {
		if cloud.Name == "OpenStack" {
			continue // Its client has a token already, and none of these issuers.
		}
		for status, passes := range map[int]bool{http.StatusServiceUnavailable: true, http.StatusTooManyRequests: true, http.StatusBadRequest: false} {
			t.Run(cloud.Name+"/"+http.StatusText(status), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					site := must(cloud.New(bench.Setup{}))
					engine := must(cleanup.New(must(issuer{status, time.Now().Add(5 * time.Second)}.provider(cloud.Name, site))))
					result := must(engine.Run(t.Context(), must(site.Add("m1", bench.Shape{Cascade: true}))))
					cause, _ := result.Cause()
					if gone := len(site.Snapshot().Resources) == 0; result.Done != passes || gone != passes || !passes && cause.Reason != cleanup.BlockedDenied {
						t.Errorf("got %v, and the cloud has %q", result, site.Snapshot().Names())
					}
				})
			})
		}
	}
}
