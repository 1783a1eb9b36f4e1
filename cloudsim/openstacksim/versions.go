package openstacksim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// microversions is the range that a service has.
type microversions struct{ major, oldest, newest int }

func (c *cloud) microversions(service string) microversions {
	if service == "volume" {
		return microversions{3, 0, c.VolumeMicroversion}
	}
	return microversions{2, 1, c.ComputeMicroversion}
}

func (m microversions) text(minor int) string { return fmt.Sprintf("%d.%d", m.major, minor) }

// negotiate sets a request's microversion, and says why this deployment cannot serve it.
func (c *cloud) negotiate(r *request, service string) error {
	if service == "network" {
		if c.NoTrunks && r.call.Kind == KindTrunk {
			return noRoute()
		}
		return nil
	}
	has, asked := c.microversions(service), ""
	for entry := range strings.SplitSeq(r.Header.Get("OpenStack-API-Version"), ",") {
		if version, found := strings.CutPrefix(strings.TrimSpace(entry), service+" "); found {
			asked = version
		}
	}
	if service == "compute" {
		asked = cmp.Or(asked, r.Header.Get("X-OpenStack-Nova-API-Version"))
	}
	if asked == "latest" {
		asked = has.text(has.newest)
	}
	major, minor, _ := strings.Cut(cmp.Or(asked, has.text(has.oldest)), ".")
	var err error
	switch r.version, err = strconv.Atoi(minor); {
	case err != nil:
		return badRequest("API Version String %s is of invalid format.", asked)
	case major != strconv.Itoa(has.major) || r.version < has.oldest || r.version > has.newest:
		return refuse(http.StatusNotAcceptable, "", "Version %s is not supported by the API. Minimum is %s and maximum is %s.",
			asked, has.text(has.oldest), has.text(has.newest))
	case r.call.Kind == KindAttachment && r.version < 27:
		return noRoute()
	}
	return nil
}

type versionJSON struct {
	ID     string     `json:"id"`
	Status string     `json:"status"`
	Newest string     `json:"version,omitempty"`
	Oldest string     `json:"min_version,omitempty"`
	Links  []linkJSON `json:"links"`
}

// versionRoute serves the documents in which a client discovers a service's versions.
func (c *cloud) versionRoute(r *kernel.Request) (kernel.Route, bool) {
	document := func(service, id, path string) versionJSON {
		v := versionJSON{ID: id, Status: "CURRENT", Links: []linkJSON{{"self", r.URL.Scheme + "://" + r.URL.Host + path}}}
		if has := c.microversions(service); service != "network" {
			v.Oldest, v.Newest = has.text(has.oldest), has.text(has.newest)
		}
		return v
	}
	var reply json.RawMessage
	status, kind := http.StatusOK, cloudsim.VM
	switch path := strings.TrimSuffix(r.URL.Path, "/"); {
	case r.Method != http.MethodGet:
	case path == "/compute":
		reply = wrap("versions", []versionJSON{document("compute", "v2.1", ComputePath)})
	case path == "/compute/v2.1":
		reply = wrap("version", document("compute", "v2.1", ComputePath))
	case path == "/network":
		reply, kind = wrap("versions", []versionJSON{document("network", "v2.0", NetworkPath+"v2.0/")}), cloudsim.NIC
	case (path == "/volume" || path == "/volume/v3") && !c.NoCinder:
		reply, kind = wrap("versions", []versionJSON{document("volume", "v3.0", "/volume/v3/")}), cloudsim.Disk
		if path == "/volume" {
			status = http.StatusMultipleChoices
		}
	}
	return kernel.Route{
		Call:  cloudsim.Call{Verb: cloudsim.Read, Kind: kind, Operation: "versions", Targets: []string{r.URL.Path}},
		Serve: func(kernel.Exchange) kernel.Response { return respond(status, reply) },
	}, reply != nil
}
