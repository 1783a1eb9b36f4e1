package gcp

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	compute "cloud.google.com/go/compute/apiv1"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/option"
	"google.golang.org/api/option/internaloption"
	httptransport "google.golang.org/api/transport/http"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// connection is the one authenticated HTTP client behind all generated clients.
type connection struct {
	client         *http.Client
	endpoint, host string
	logger         *slog.Logger
	closed         atomic.Bool
}

func connect(ctx context.Context, options []option.ClientOption) (*connection, error) {
	// The defaults are those of the generated clients, which do not export them.
	client, endpoint, err := httptransport.NewClient(ctx, append([]option.ClientOption{
		internaloption.WithDefaultEndpointTemplate("https://compute.UNIVERSE_DOMAIN"),
		internaloption.WithDefaultMTLSEndpoint("https://compute.mtls.googleapis.com"),
		internaloption.WithDefaultUniverseDomain("googleapis.com"),
		internaloption.WithDefaultAudience("https://compute.googleapis.com/"),
		internaloption.WithDefaultScopes(compute.DefaultAuthScopes()...),
		internaloption.EnableNewAuthLibrary(),
	}, options...)...)
	if err != nil {
		return nil, err
	}
	parsed, err := url.Parse(endpoint)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("the endpoint is not an http or https URL")
	}
	// Google's other Go client wants the version in its endpoint; this one adds it.
	endpoint = strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/compute/v1")
	return &connection{client: client, endpoint: endpoint, host: parsed.Host, logger: internaloption.GetLogger(options)}, nil
}

// options returns those for a generated client that sends through r.
func (c *connection) options(r relay) []option.ClientOption {
	client := &http.Client{
		Transport: r,
		// The caller's client has had its say on redirects.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return []option.ClientOption{option.WithHTTPClient(client), option.WithEndpoint(c.endpoint), option.WithLogger(c.logger)}
}

// relay hands requests to the connection.
type relay struct {
	*connection
	// ctx, if set, replaces each request's own.
	ctx context.Context
}

func (r relay) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.closed.Load() {
		if request.Body != nil {
			_ = request.Body.Close() // It is in memory.
		}
		return nil, &cleanup.Error{Class: cleanup.Invalid, Message: "the provider is closed"}
	}
	if r.ctx != nil {
		request = request.WithContext(r.ctx)
	}
	response, err := r.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // The outer client names the URL again.
	}
	if err != nil {
		return nil, err
	}
	if err := facts.BoundReply(response); err != nil {
		return nil, err
	}
	return response, nil
}

// noRetry switches off the SDK's retries, which sleep for up to ten minutes.
func noRetry() gax.CallOption { return gax.WithRetry(func() gax.Retryer { return nil }) }
