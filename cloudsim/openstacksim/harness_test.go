package openstacksim_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

// The rules that the real services have too are tested against those, in
// internal/realopenstack/differential. The tests here are for what only a simulator has.

const (
	servers = openstacksim.ComputePath + "servers/"
	neutron = openstacksim.NetworkPath + "v2.0/"
	volumes = openstacksim.VolumePath + "volumes/"
)

type rig struct {
	*openstacksim.Sim
	t *testing.T
}

// simulate runs a test on virtual time.
func simulate(t *testing.T, config openstacksim.Config, test func(rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(rig{openstacksim.New(config), t}) })
}

func (r rig) made(resource cloudsim.Resource, err error) string {
	r.t.Helper()
	r.must(err)
	return resource.ID
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// want sends a request such as "GET /path {body}", and checks the status and some of the answer.
func (r rig) want(line string, status int, fragments ...string) {
	r.t.Helper()
	parts := append(strings.SplitN(line, " ", 3), "")
	request, err := http.NewRequestWithContext(r.t.Context(), parts[0], openstacksim.Endpoint+parts[1], strings.NewReader(parts[2]))
	r.must(err)
	request.Header.Set("OpenStack-API-Version", "compute 2.85, volume 3.27")
	response, err := r.RoundTrip(request)
	r.must(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	r.must(err)
	if response.StatusCode != status || slices.ContainsFunc(fragments, func(f string) bool { return !strings.Contains(string(body), f) }) {
		r.t.Errorf("%s gives %d %s, want %d with %q", line, response.StatusCode, body, status, fragments)
	}
}

func (r rig) wantLeft(names ...string) {
	r.t.Helper()
	if got := r.Snapshot().Names(); !slices.Equal(got, names) {
		r.t.Errorf("the cloud has %q, want %q", got, names)
	}
}

// machine has a port and a volume that stay, and a port and a volume that go with it.
func machine() openstacksim.Server {
	return openstacksim.Server{
		Name:  "m",
		Ports: []openstacksim.PortAttachment{{New: openstacksim.Port{Name: "given"}}, {ByNova: true}},
		Volumes: []openstacksim.VolumeAttachment{
			{New: openstacksim.Volume{Name: "root", Bootable: true}, DeleteOnTermination: true}, {New: openstacksim.Volume{Name: "data"}},
		},
	}
}
