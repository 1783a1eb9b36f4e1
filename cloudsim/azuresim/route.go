package azuresim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// endpoint is one call of the API, bound to its target.
type endpoint struct {
	id     armID
	verb   cloudsim.Verb
	action string // in Azure RBAC
	serve  func(*request) (kernel.Response, *problem)

	searchesFor string // the value in a filter
	alsoNeeds   []string
	forced      bool
	query       []string       // the parameters that serve understands, besides api-version
	conditional bool           // If-Match and If-None-Match apply
	refused     func(*problem) // what the call does even when the cloud refuses it
}

// request is a call that is being served.
type request struct {
	*kernel.Request
	kernel.Exchange
	id armID
	// target is what exists under id, or nil.
	target resource
}

// Route implements [kernel.Protocol].
func (c *cloud) Route(r *kernel.Request) (kernel.Route, error) {
	e, ok := c.endpoint(r)
	if !ok {
		return kernel.Route{}, errors.New("no such path and method")
	}
	for _, name := range slices.Sorted(maps.Keys(r.URL.Query())) {
		if name != "api-version" && !slices.Contains(e.query, name) {
			return kernel.Route{}, fmt.Errorf("query parameter %q", name)
		}
	}
	if !e.conditional && r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != "" {
		return kernel.Route{}, errors.New("a precondition on this call")
	}
	target := cmp.Or(e.searchesFor, e.id.name, e.id.group)
	call := cloudsim.Call{
		Verb: e.verb, Kind: e.id.kind, Operation: e.action, AlsoNeeds: e.alsoNeeds,
		Targets: []string{target}, Forced: e.forced,
	}
	return kernel.Route{
		Call: call,
		Serve: func(x kernel.Exchange) kernel.Response {
			return c.serve(e, &request{Request: r, Exchange: x, id: e.id})
		},
		Refused: func(f cloudsim.Failure) {
			if e.refused != nil {
				e.refused(c.refusal(call, f))
			}
		},
		HeedsNoEffect: true,
	}, nil
}

func (c *cloud) endpoint(r *kernel.Request) (endpoint, bool) {
	segments := split(r.URL.Path)
	if id, rest, ok := cutID(segments); ok {
		if len(rest) == 0 {
			return c.resourceEndpoint(r, id)
		}
		return c.childEndpoint(r, id, r.Method+" "+strings.ToLower(strings.Join(rest, "/")))
	}
	if v, ok := match(segments, "subscriptions", "*", "resourceGroups", "*"); ok {
		return endpoint{
			id:   armID{subscription: v[0], group: v[1], kind: ResourceGroup},
			verb: cloudsim.Read, action: "Microsoft.Resources/subscriptions/resourceGroups/read", serve: c.getGroup,
		}, r.Method == http.MethodGet || r.Method == http.MethodHead
	}
	if e, ok := c.permissionsEndpoint(r, segments); ok {
		return e, true
	}
	if e, ok := c.balancerEndpoint(r, segments); ok {
		return e, true
	}
	if e, ok := c.catalogEndpoint(r, segments); ok {
		return e, true
	}
	if r.Method != http.MethodGet {
		return c.graphEndpoint(r, segments)
	}
	if v, ok := match(segments, "subscriptions", "*", "resourceGroups", "*", "providers", "*", "*"); ok {
		kind, ok := kindOf(v[2], v[3])
		return endpoint{
			id:   armID{subscription: v[0], group: v[1], kind: kind},
			verb: cloudsim.List, action: armType(kind) + "/read", serve: c.list, query: []string{skipToken},
		}, ok
	}
	if e, ok := c.indexEndpoint(r, segments); ok {
		return e, true
	}
	if v, ok := match(segments, "subscriptions", "*", "providers", "*", "locations", "*", "*", "*"); ok {
		return c.pollEndpoint(r, v[0], v[1]+"/locations/"+v[3], v[4])
	}
	return endpoint{}, false
}

func (c *cloud) resourceEndpoint(r *kernel.Request, id armID) (endpoint, bool) {
	e := endpoint{id: id}
	switch r.Method {
	case http.MethodGet:
		e.verb, e.action, e.serve = cloudsim.Read, armType(id.kind)+"/read", c.get
		if id.kind == cloudsim.VM {
			e.query = []string{"$expand"}
		}
	case http.MethodPut, http.MethodPatch:
		e.verb, e.action, e.conditional = cloudsim.Update, armType(id.kind)+"/write", id.kind != cloudsim.Disk
		if r.Method == http.MethodPut && c.find(id) == nil {
			e.verb = cloudsim.Create
		}
		c.bindWrite(&e, r)
	case http.MethodDelete:
		e.verb, e.action, e.serve = cloudsim.Delete, armType(id.kind)+"/delete", c.delete
		if id.kind == cloudsim.VM {
			e.query, e.forced = []string{"forceDeletion"}, strings.EqualFold(r.URL.Query().Get("forceDeletion"), "true")
		}
	default:
		return endpoint{}, false
	}
	return e, true
}

func (c *cloud) bindWrite(e *endpoint, r *kernel.Request) {
	put := r.Method == http.MethodPut
	switch kind := e.id.kind; {
	case kind == cloudsim.VM:
		body, p := decode[vmBody](r.Body)
		e.serve, e.alsoNeeds = withBody(body, p, c.writeVM), body.linkedActions()
		if id := e.id; put {
			e.refused = func(why *problem) { c.reserveNICs(id, body, why) }
		}
	case kind == cloudsim.Disk:
		body, p := decode[diskBody](r.Body)
		e.serve = withBody(body, p, c.writeDisk)
	case !put:
		body, p := decode[envelope](r.Body)
		e.serve = withBody(body, p, c.updateNetworkTags)
	case kind == cloudsim.NIC:
		body, p := decode[nicBody](r.Body)
		e.serve, e.alsoNeeds = withBody(body, p, c.putNIC), body.linkedActions()
	default:
		body, p := decode[ipBody](r.Body)
		e.serve = withBody(body, p, c.putIP)
	}
}

func (c *cloud) childEndpoint(r *kernel.Request, id armID, call string) (endpoint, bool) {
	const tags = "providers/microsoft.resources/tags/default"
	e := endpoint{id: id}
	switch call {
	case "GET " + tags:
		e.verb, e.action, e.serve = cloudsim.Read, "Microsoft.Resources/tags/read", c.getTags
		return e, true
	case "PATCH " + tags:
		body, p := decode[tagsBody](r.Body)
		e.verb, e.action, e.serve = cloudsim.Update, "Microsoft.Resources/tags/write", withBody(body, p, c.patchTags)
		return e, true
	case "GET instanceview":
		e.verb, e.action, e.serve = cloudsim.Read, armType(id.kind)+"/instanceView/read", c.getInstanceView
	case "POST attachdetachdatadisks":
		body, p := decode[attachDetachBody](r.Body)
		e.verb, e.action, e.serve = cloudsim.Update, armType(id.kind)+"/attachDetachDataDisks/action", withBody(body, p, c.attachDetach)
		e.alsoNeeds = []string{writeDisks}
	}
	return e, e.serve != nil && id.kind == cloudsim.VM
}

// withBody binds a handler to a decoded body, or to the failure to decode it.
func withBody[B any](body B, malformed *problem, serve func(*request, B) (kernel.Response, *problem)) func(*request) (kernel.Response, *problem) {
	return func(r *request) (kernel.Response, *problem) {
		if malformed != nil {
			return kernel.Response{}, malformed
		}
		return serve(r, body)
	}
}
