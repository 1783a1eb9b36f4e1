package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// These calls go to Resource Manager itself. They are too few to be worth
// putting armresources into every importer's build.

const managerAPIVersion = "2021-04-01"

func (p *Provider) managerURL(path string, query url.Values) string {
	query.Set("api-version", managerAPIVersion)
	escaped := (&url.URL{Path: path}).EscapedPath()
	return runtime.JoinPaths(p.manager.Endpoint(), escaped) + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// ours reports whether a link from an answer leads back to the endpoint, the
// only host that may see the token.
func (p *Provider) ours(link string) bool {
	endpoint, err := url.Parse(p.manager.Endpoint())
	if err != nil {
		return false
	}
	target, err := url.Parse(link)
	return err == nil && target.Scheme == endpoint.Scheme && strings.EqualFold(target.Hostname(), endpoint.Hostname())
}

// get returns the SDK's own error, and with a decoded body the response as well.
func get[Body any](ctx context.Context, p *Provider, link string) (body Body, response *http.Response, err error) {
	if !p.ours(link) {
		return body, nil, fmt.Errorf("an answer links to %s, which is not the endpoint", facts.Brief(link))
	}
	request, err := runtime.NewRequest(ctx, http.MethodGet, link)
	if err != nil {
		return body, nil, err
	}
	if response, err = p.manager.Pipeline().Do(request); err != nil {
		return body, nil, err
	}
	if response.StatusCode != http.StatusOK {
		return body, nil, runtime.NewResponseError(response)
	}
	err = runtime.UnmarshalAsJSON(response, &body)
	return body, response, err
}

type resourcePage struct {
	Value    []*listedResource `json:"value"`
	NextLink string            `json:"nextLink"`
}

type listedResource struct {
	ID string `json:"id"`
}

// searchIndex asks Resource Manager's index for the resources under scope that match
// a filter: https://learn.microsoft.com/rest/api/resources/resources/list.
func (p *Provider) searchIndex(ctx context.Context, scope, filter string) ([]string, error) {
	pager := runtime.NewPager(runtime.PagingHandler[resourcePage]{
		More: func(page resourcePage) bool { return page.NextLink != "" },
		Fetcher: func(ctx context.Context, previous *resourcePage) (resourcePage, error) {
			link := p.managerURL(scope+"/resources", url.Values{"$filter": {filter}})
			if previous != nil {
				link = previous.NextLink
			}
			page, _, err := get[resourcePage](ctx, p, link) //nolint:bodyclose // The pipeline has read and closed it.
			return page, err
		},
	})
	return drain(ctx, pager, func(page resourcePage) []*listedResource { return page.Value }, func(r listedResource) string { return r.ID })
}

// mergeTags adds tags without touching the others, which the resources' own
// PATCH cannot do: https://learn.microsoft.com/rest/api/resources/tags/update-at-scope.
func (p *Provider) mergeTags(ctx context.Context, id resourceID, tags map[string]string) error {
	type properties struct {
		Tags map[string]string `json:"tags"`
	}
	body := struct {
		Operation  string     `json:"operation"`
		Properties properties `json:"properties"`
	}{"Merge", properties{tags}}

	request, err := runtime.NewRequest(ctx, http.MethodPatch, p.managerURL(id.String()+"/providers/Microsoft.Resources/tags/default", url.Values{}))
	if err != nil {
		return err
	}
	if err := runtime.MarshalAsJSON(request, body); err != nil {
		return err
	}
	response, err := p.manager.Pipeline().Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if !runtime.HasStatusCode(response, http.StatusOK, http.StatusAccepted) {
		return runtime.NewResponseError(response)
	}
	return nil
}

// poll reads an operation once. A failure to read it says nothing about it.
func (p *Provider) poll(ctx context.Context, link string) (cleanup.Progress, bool) {
	type operation struct {
		Status string `json:"status"`
	}
	body, response, err := get[operation](ctx, p, link) //nolint:bodyclose // The pipeline has read and closed it.
	if err != nil {
		refusal, _ := errors.AsType[*cleanup.Error](classify(err))
		pause := facts.Value(refusal).RetryAfter
		return cleanup.Progress{RetryAfter: pause}, pause > 0
	}
	switch strings.ToLower(body.Status) {
	case "succeeded":
		return cleanup.Progress{}, true
	case "failed", "canceled":
		response.Header.Del("Retry-After") // It paces polls, not a new attempt.
		return cleanup.Progress{Err: classify(runtime.NewResponseError(response))}, true
	}
	return cleanup.Progress{Running: true}, true
}
