package azuresim

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// pollURL has the forms of the recordings. location selects the URL for the
// Location header over that for Azure-AsyncOperation.
func pollURL(r *request, op *operation, location bool) string {
	id := op.target.id
	provider, collection := computeProvider, "operations"
	query := url.Values{"api-version": {r.URL.Query().Get("api-version")}}
	switch {
	case id.kind == cloudsim.Disk:
		collection = "DiskOperations"
	case !isCompute(id.kind):
		provider = networkProvider
	}
	switch {
	case location && isCompute(id.kind):
		query.Set("monitor", "true")
	case location:
		collection = "operationResults"
	}
	// ARM signs these URLs, which makes them long: async-operations.md.
	query.Set("c", strings.Repeat(op.id, 60))
	query.Set("s", op.id)
	u := url.URL{
		Scheme: r.URL.Scheme, Host: r.URL.Host, RawQuery: query.Encode(),
		Path: id.subscriptionPath() + "/providers/" + provider + "/locations/" + op.target.location + "/" + collection + "/" + op.id,
	}
	return u.String()
}

// withAsync points an answer at its operation's status.
func (c *cloud) withAsync(response kernel.Response, r *request, op *operation) kernel.Response {
	response.Header.Set("Azure-AsyncOperation", pollURL(r, op, false))
	c.pace(response, op)
	return response
}

// withBoth points an answer at its operation's status and at its result.
func (c *cloud) withBoth(response kernel.Response, r *request, op *operation) kernel.Response {
	response.Header.Set("Location", pollURL(r, op, true))
	return c.withAsync(response, r, op)
}

func (c *cloud) accepted(r *request, op *operation) kernel.Response {
	return c.withBoth(reply(http.StatusAccepted, nil), r, op)
}

func (c *cloud) pace(response kernel.Response, op *operation) {
	if op.status == inProgress {
		c.setRetryAfter(response.Header, c.kernel.Scale(c.kernel.Draw(c.config.Latencies.RetryAfter, "retry after", op.id)))
	}
}

func (c *cloud) pollEndpoint(r *kernel.Request, subscription, collection, operationID string) (endpoint, bool) {
	e := endpoint{
		id:    armID{kind: cloudsim.Operation, name: operationID},
		verb:  cloudsim.Poll,
		query: []string{"monitor", "c", "s"},
	}
	location := r.URL.Query().Get("monitor") == "true"
	switch strings.ToLower(collection) {
	case "microsoft.compute/locations/operations":
		e.action = computeProvider + "/locations/operations/read"
	case "microsoft.compute/locations/diskoperations":
		e.action = computeProvider + "/locations/diskOperations/read"
	case "microsoft.network/locations/operations":
		e.action = networkProvider + "/locations/operations/read"
	case "microsoft.network/locations/operationresults":
		e.action, location = networkProvider+"/locations/operationResults/read", true
	default:
		return endpoint{}, false
	}
	op := c.operations[strings.ToLower(operationID)]
	if op != nil {
		e.id = op.target.id
	}
	e.id.subscription = subscription
	e.serve = func(r *request) (kernel.Response, *problem) {
		switch {
		case op == nil:
			return kernel.Response{}, newProblem(http.StatusNotFound, "NotFound", "The operation '%s' was not found.", operationID)
		case location:
			return c.pollResult(r, op)
		}
		return c.pollStatus(op), nil
	}
	return e, true
}

// pollStatus answers 200 whatever the outcome: the ARM contract, async-api-reference.md.
func (c *cloud) pollStatus(op *operation) kernel.Response {
	body := struct {
		StartTime string   `json:"startTime,omitempty"`
		EndTime   string   `json:"endTime,omitempty"`
		Status    string   `json:"status"`
		Error     *problem `json:"error,omitempty"`
		Name      string   `json:"name,omitempty"`
	}{Status: op.status, Error: op.failure}
	if isCompute(op.target.id.kind) {
		body.StartTime, body.EndTime, body.Name = timestamp(op.started), timestamp(op.ended), op.id
	}
	response := reply(http.StatusOK, body)
	c.pace(response, op)
	return response
}

func (c *cloud) pollResult(r *request, op *operation) (kernel.Response, *problem) {
	switch {
	case op.status == inProgress:
		response := reply(http.StatusAccepted, nil)
		response.Header.Set("Location", pollURL(r, op, true))
		c.pace(response, op)
		return response, nil
	case op.failure != nil:
		return kernel.Response{}, op.failure
	case op.result != nil:
		return reply(http.StatusOK, op.result()), nil
	case isCompute(op.target.id.kind):
		return reply(http.StatusOK, nil), nil
	}
	return reply(http.StatusNoContent, nil), nil
}
