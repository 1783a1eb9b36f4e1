package gcpsim

import (
	"net/http"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// routePermissions serves Resource Manager's projects.testIamPermissions, which needs no permission.
// It answers by the faults that deny calls, such as a [cloudsim.Role].
func (c *cloud) routePermissions(raw *kernel.Request) (route kernel.Route, ok bool, err error) {
	project, ok := strings.CutSuffix(raw.URL.Path, ":testIamPermissions")
	project, isProject := strings.CutPrefix(project, "/v1/projects/")
	if !ok || !isProject || raw.Method != http.MethodPost {
		return route, false, nil
	}
	var body struct {
		Permissions []string `json:"permissions,omitempty"`
	}
	r := &request{query: raw.URL.Query(), body: raw.Body}
	r.decode(&body)
	return kernel.Route{Call: cloudsim.Call{Verb: cloudsim.Read, Kind: "permission", Targets: []string{project}}, Serve: func(kernel.Exchange) kernel.Response {
		if project != c.Project {
			return asAPIError(notFound("projects/" + project)).response()
		}
		body.Permissions = slices.DeleteFunc(body.Permissions, c.kernel.Denies)
		return respond(http.StatusOK, body)
	}}, true, r.finish()
}
