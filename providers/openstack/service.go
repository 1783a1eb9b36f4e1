package openstack

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// service sends requests to one API. Its errors have a class.
type service struct {
	client  gophercloud.ServiceClient
	headers map[string]string
}

func newService(client *gophercloud.ServiceClient, kind string) service {
	if client == nil {
		return service{}
	}
	s := service{client: *client}
	s.client.Type, s.client.Microversion = kind, ""
	return s
}

func (s service) exists() bool { return s.client.ProviderClient != nil }

// OpenStack has no rate limits of its own, but a private cloud's services are small. These
// budgets are a choice, which keeps a large sweep from sending all its calls at once.
func (s service) readBudget() cleanup.Budget {
	return cleanup.Budget{Key: "openstack reads " + s.client.ResourceBaseURL(), Burst: 500, PerSecond: 100}
}

func (s service) writeBudget() cleanup.Budget {
	return cleanup.Budget{Key: "openstack writes " + s.client.ResourceBaseURL(), Burst: 250, PerSecond: 50}
}

// at returns the service at a microversion.
func (s service) at(version string) service {
	s.client.Microversion = version
	return s
}

// get decodes the reply to a read into answer.
func (s service) get(ctx context.Context, path string, query url.Values, answer any) error {
	cleanup.Charge(ctx, s.readBudget())
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	body, err := s.send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, answer); err != nil {
		return malformed(err)
	}
	return nil
}

// write sends a change, if the readings behind it are still fresh. body is JSON, or nil.
func (s service) write(ctx context.Context, method, path string, body any) error {
	if err := cleanup.Reserve(ctx, 1, s.writeBudget()); err != nil {
		return err
	}
	_, err := s.send(ctx, method, path, body)
	return err
}

func (s service) send(ctx context.Context, method, path string, body any) ([]byte, error) {
	target := s.client.ServiceURL(path)
	response, err := s.client.Request(ctx, method, target, &gophercloud.RequestOpts{
		JSONBody: body, MoreHeaders: maps.Clone(s.headers), OkCodes: unretriedStatuses(), KeepResponseBody: true,
	})
	if err != nil {
		return nil, classify(err)
	}
	facts.NoteDate(ctx, response)
	if err := facts.BoundReply(response); err != nil {
		return nil, malformed(err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, malformed(err)
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, classify(gophercloud.ErrUnexpectedResponseCode{
			URL: target, Method: method, Actual: response.StatusCode, Body: reply, ResponseHeader: response.Header,
		})
	}
	return reply, nil
}

// unretriedStatuses keeps refusals from the client's own retry hooks, which may sleep
// for minutes. Only a 401 is left to gophercloud, which then renews the token.
func unretriedStatuses() (statuses []int) {
	for status := http.StatusOK; status < 600; status++ {
		if status != http.StatusUnauthorized {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// getOne reads the object that a reply holds under key.
func getOne[Item any](ctx context.Context, s service, path, key string) (item Item, _ error) {
	var reply map[string]json.RawMessage
	if err := s.get(ctx, path, nil, &reply); err != nil {
		return item, err
	}
	return item, decode(reply, key, &item)
}

// getAll reads all pages of the list that replies hold under key. It takes only the
// marker from a link: behind a proxy, the link's host is often not the endpoint's.
func getAll[Item any](ctx context.Context, s service, path, key string, query url.Values) ([]Item, error) {
	return facts.Pages(ctx, func(marker string) (items []Item, next string, _ error) {
		page := url.Values{}
		if maps.Copy(page, query); marker != "" {
			page.Set("marker", marker)
		}
		var reply map[string]json.RawMessage
		if err := s.get(ctx, path, page, &reply); err != nil {
			return nil, "", ofList(err, marker != "")
		}
		if err := decode(reply, key, &items); err != nil {
			return nil, "", err
		}
		next, err := nextMarker(reply, key+"_links")
		return items, next, err
	})
}

func nextMarker(reply map[string]json.RawMessage, key string) (string, error) {
	var links []struct{ Rel, Href string }
	if raw := reply[key]; raw != nil {
		if err := json.Unmarshal(raw, &links); err != nil {
			return "", malformed(err)
		}
	}
	for _, link := range links {
		if link.Rel != "next" {
			continue
		}
		if next, err := url.Parse(link.Href); err == nil && next.Query().Get("marker") != "" {
			return next.Query().Get("marker"), nil
		}
		return "", malformed(fmt.Errorf("the link %q has no marker", link.Href))
	}
	return "", nil
}

// decode refuses a reply without its key, which would otherwise pass for an empty list.
func decode[Value any](reply map[string]json.RawMessage, key string, into *Value) error {
	if raw := reply[key]; raw == nil || string(raw) == "null" {
		return malformed(fmt.Errorf("it has no %q", key))
	}
	if err := json.Unmarshal(reply[key], into); err != nil {
		return malformed(err)
	}
	return nil
}
