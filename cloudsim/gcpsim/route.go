package gcpsim

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// method is one entry of the API.
type method struct {
	verb cloudsim.Verb
	// name ends the method's permission, and is the type of its operation.
	name string
	// parse reads the parameters and the body, completes the request, and changes nothing.
	parse func(*request) handler
}

// handler applies a method's rules, and returns the body of the answer.
type handler func(exchange) (any, error)

// exchange is a call that has reached the cloud.
type exchange struct {
	kernel.Exchange
	at                    ref
	operationType         string
	requestID, requestKey string
	// failure, if set, is how the call's operation must end.
	failure error
}

// methodTable is keyed by the HTTP method and the path after the project, with
// the names of the location and of the resource left out.
func (c *cloud) methodTable() map[string]method {
	table := map[string]method{
		"POST zones/instances":                         {cloudsim.Create, "create", c.insertInstance},
		"DELETE zones/instances/*":                     {cloudsim.Delete, "delete", c.deleteInstance},
		"POST zones/instances/*/stop":                  {cloudsim.Update, "stop", c.stopInstance},
		"POST zones/instances/*/setDeletionProtection": {cloudsim.Update, "setDeletionProtection", c.setDeletionProtection},
		"POST zones/instances/*/setDiskAutoDelete":     {cloudsim.Update, "setDiskAutoDelete", c.setDiskAutoDelete},
		"POST zones/instances/*/attachDisk":            {cloudsim.Update, "attachDisk", c.attachDisk},
		"POST zones/instances/*/detachDisk":            {cloudsim.Update, "detachDisk", c.detachDisk},
		"GET zones/instances/*/referrers":              {cloudsim.Read, "listReferrers", c.listReferrers},
		"POST zones/instanceGroups/*/listInstances":    {cloudsim.List, "list", c.listMembers},
		"POST zones/instanceGroups/*/addInstances":     {cloudsim.Update, "update", c.addMembers},
		"POST zones/instanceGroups/*/removeInstances":  {cloudsim.Update, "update", c.removeMembers},
		"POST regions/addresses":                       {cloudsim.Create, "create", c.insertAddress},
		"DELETE regions/addresses/*":                   {cloudsim.Delete, "delete", c.deleteAddress},
	}
	for _, in := range []string{"zones/instances", "zones/disks", "regions/disks", "regions/addresses"} {
		table["GET "+in] = method{cloudsim.List, "list", c.list}
		table["GET "+in+"/*"] = method{cloudsim.Read, "get", c.get}
		table["POST "+in+"/*/setLabels"] = method{cloudsim.Update, "setLabels", c.setLabels}
	}
	for _, in := range []string{"zones", "regions"} {
		table["POST "+in+"/disks"] = method{cloudsim.Create, "create", c.insertDisk}
		table["DELETE "+in+"/disks/*"] = method{cloudsim.Delete, "delete", c.deleteDisk}
		table["GET "+in+"/operations"] = method{cloudsim.List, "list", c.list}
		table["GET "+in+"/operations/*"] = method{cloudsim.Poll, "get", c.get}
		table["POST "+in+"/operations/*/wait"] = method{cloudsim.Poll, "get", c.get}
	}
	return table
}

// parsePath returns what a path names, and its shape in the method table.
func parsePath(urlPath string) (at ref, shape string) {
	rest, ok := strings.CutPrefix(urlPath, "/compute/v1/projects/")
	parts := strings.Split(rest, "/")
	if !ok || len(parts) < 4 || slices.Contains(parts, "") {
		return ref{}, ""
	}
	at = ref{project: parts[0], scope: scope(parts[1] + "/" + parts[2]), collection: collection(parts[3])}
	if len(parts) > 4 {
		at.name, parts[4] = parts[4], "*"
	}
	return at, parts[1] + "/" + strings.Join(parts[3:], "/")
}

// Route implements kernel.Protocol.
func (c *cloud) Route(raw *kernel.Request) (kernel.Route, error) {
	if route, ok, err := c.routePermissions(raw); ok {
		return route, err
	}
	at, shape := parsePath(raw.URL.Path)
	m, known := c.methods[raw.Method+" "+shape]
	if !known {
		return kernel.Route{}, errors.New("no such method")
	}
	r := &request{
		at: at, query: raw.URL.Query(), body: raw.Body,
		call: cloudsim.Call{Verb: m.verb, Kind: at.collection.kind(), Operation: permission(at, m.name), Targets: c.targets(at)},
	}
	handle := m.parse(r)
	x := exchange{at: r.at, operationType: m.name}
	if m.verb == cloudsim.Create {
		x.operationType = "insert"
	}
	if m.verb.Writes() {
		x.requestID = r.text("requestId")
	}
	if err := r.finish(); err != nil {
		return kernel.Route{}, err
	}
	place := ""
	if at.collection == disks { // Zonal and regional disks share their permissions.
		place = string(at.scope)
	}
	return kernel.Route{Call: r.call, Place: place, HeedsNoEffect: m.verb != cloudsim.Create, Serve: func(served kernel.Exchange) kernel.Response {
		x.Exchange = served
		body, err := c.serve(x, handle)
		if err != nil {
			return asAPIError(err).response()
		}
		return respond(http.StatusOK, body)
	}}, nil
}

// permission names a call as IAM does, where zonal and regional disks are one.
func permission(at ref, name string) string {
	group := string(at.collection)
	switch {
	case at.collection == operations && at.scope.zonal():
		group = "zoneOperations"
	case at.collection == operations:
		group = "regionOperations"
	}
	return "compute." + group + "." + name
}

// targets adds the resource's name to a numeric id, and to an operation.
func (c *cloud) targets(at ref) []string {
	if at.name == "" {
		return nil
	}
	if name, known := c.names[at.name]; known {
		return []string{at.name, name}
	}
	if op, err := find[*operation](c, at); err == nil {
		return []string{at.name, op.targetName}
	}
	return []string{at.name}
}

func (c *cloud) serve(x exchange, handle handler) (any, error) {
	if err := cmp.Or(c.checkPath(x), c.charge(x.Call)); err != nil {
		return nil, err
	}
	if !x.Call.Verb.Writes() {
		return handle(x)
	}
	earlier, err := c.replay(&x)
	if earlier != nil {
		return earlier.json(c), nil
	}
	if err := cmp.Or(err, c.checkConcurrency()); err != nil {
		return nil, err
	}
	if x.FailOperation != nil {
		x.failure = c.injected(x.Call, *x.FailOperation)
	}
	if c.Switches.WritesNeedName && numeric(x.at.name) && (x.Call.Verb == cloudsim.Delete || x.operationType == "setDiskAutoDelete") {
		return nil, notFound(x.at.path())
	}
	body, err := handle(x)
	if err != nil && c.reportsLate(err) {
		return c.failLate(x, err), nil
	}
	return body, err
}

// checkPath gives for a missing project the same 404 as for a missing resource.
func (c *cloud) checkPath(x exchange) error {
	switch {
	case x.at.project != c.Project:
		return notFound("projects/" + x.at.project)
	case x.at.name != "" && !numeric(x.at.name) && x.at.collection != operations && x.Call.Verb != cloudsim.Create:
		return cmp.Or(x.at.scope.check(), checkName(x.at.collection.singular(), x.at.name))
	}
	return x.at.scope.check()
}

// reportsLate says whether a refusal comes inside an operation.
func (c *cloud) reportsLate(err error) bool {
	reason := asAPIError(err).reason
	return reason == reasonNotReady && c.Switches.NotReadyFailsOperation || reason == reasonInUse && c.Switches.InUseFailsOperation
}

func (c *cloud) get(*request) handler {
	return func(x exchange) (any, error) {
		r, err := find[resource](c, x.at)
		if err != nil {
			return nil, err
		}
		return r.json(c), nil
	}
}
