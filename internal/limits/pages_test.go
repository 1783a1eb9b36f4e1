// Package limits_test checks that no cloud's answers can keep a provider reading for ever.
package limits_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	awsscenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	gcpscenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/providers/aws"
	"github.com/machinegraph/machinegraph/providers/azure"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

// endless answers each request with an empty page that has a successor.
type endless struct {
	// page is a format for the page's number and the request's URL.
	page  string
	calls atomic.Int64
}

func (e *endless) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	fmt.Fprintf(recorder, e.page, e.calls.Add(1), "https://"+r.URL.Host+r.URL.Path)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

type cloud struct {
	page    string
	owner   cleanup.Owner
	connect func(context.Context, http.RoundTripper) (cleanup.Provider, error)
}

func clouds() map[string]cloud {
	return map[string]cloud{
		"aws": {`<Response><nextToken>%[1]d</nextToken></Response>`, aws.MCMOwner("c"),
			func(_ context.Context, cloud http.RoundTripper) (cleanup.Provider, error) {
				return aws.New(awsscenarios.Config(cloud))
			}},
		"azure": {`{"value":[],"nextLink":"%[2]s?page=%[1]d"}`, azure.MCMOwner("c"),
			func(_ context.Context, cloud http.RoundTripper) (cleanup.Provider, error) {
				return azure.New(azurescenarios.Config(cloud))
			}},
		"gcp": {`{"nextPageToken":"%[1]d"}`, gcp.MCMOwner("c"),
			func(ctx context.Context, cloud http.RoundTripper) (cleanup.Provider, error) {
				return gcp.New(ctx, gcpscenarios.Config(cloud))
			}},
	}
}

func allButVMs() []graph.Kind { return []graph.Kind{graph.Disk, graph.NIC, graph.IP, aws.SpotRequest} }

func TestAnEndlessListingIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it sends 30,000 requests through the SDKs")
	}
	for name, c := range clouds() {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cloud := &endless{page: c.page}
				provider, err := c.connect(t.Context(), cloud)
				if err != nil {
					t.Fatal(err)
				}
				seen, err := provider.(cleanup.Lister).List(t.Context(), cleanup.ListQuery{Owner: c.owner, Skip: allButVMs()})
				if err == nil || !strings.Contains(err.Error(), "more than 10000 pages") || len(seen) > 0 {
					t.Errorf("got %d resources and %v", len(seen), err)
				}
			})
		})
	}
}
