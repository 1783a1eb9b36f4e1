package openstack_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// fixture is a simulated project, and the settings of a provider for it.
type fixture struct {
	*sim.Sim
	t      *testing.T
	client *gophercloud.ProviderClient
	config openstack.Config
}

// inFixture runs a test on virtual time.
func inFixture(t *testing.T, config sim.Config, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newFixture(t, config)) })
}

func newFixture(t *testing.T, config sim.Config) *fixture {
	f := &fixture{Sim: sim.New(config), t: t}
	f.client = &gophercloud.ProviderClient{HTTPClient: http.Client{Transport: f.Sim}}
	at := func(path string) *gophercloud.ServiceClient {
		return &gophercloud.ServiceClient{ProviderClient: f.client, Endpoint: sim.Endpoint + path}
	}
	f.config = openstack.Config{Compute: at(sim.ComputePath), Network: at(sim.NetworkPath + "v2.0/"), Volume: at(sim.VolumePath), ProjectID: sim.Project, Region: sim.Region}
	return f
}

// id returns the ID of what was seeded.
func (f *fixture) id(r cloudsim.Resource, err error) string {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
	return r.ID
}

func (f *fixture) provider() *openstack.Provider {
	f.t.Helper()
	provider, err := openstack.New(f.config)
	if err != nil {
		f.t.Fatal(err)
	}
	return provider
}

func (f *fixture) engine(options ...cleanup.Option) *cleanup.Engine {
	f.t.Helper()
	engine, err := cleanup.New(f.provider(), options...)
	if err != nil {
		f.t.Fatal(err)
	}
	return engine
}

func (f *fixture) run(m cleanup.Machine, options ...cleanup.Option) cleanup.Result {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Hour)
	defer cancel()
	result, err := f.engine(options...).Run(ctx, m)
	if err != nil {
		f.t.Fatalf("the teardown ends %v, with the error %v", result, err)
	}
	return result
}

// tearDown runs a teardown that must be done, and must leave just these resources.
func (f *fixture) tearDown(m cleanup.Machine, left ...string) cleanup.Result {
	f.t.Helper()
	result := f.run(m)
	if !result.Done {
		f.t.Errorf("the teardown ends %v", result)
	}
	f.wantLeft(left...)
	return result
}

func (f *fixture) wantBlocked(m cleanup.Machine, reason cleanup.Reason, words string) {
	f.t.Helper()
	result := f.run(m)
	if cause, _ := result.Cause(); !result.Stalled || cause.Reason != reason || !strings.Contains(cause.Detail, words) {
		f.t.Errorf("the teardown ends %v, want it blocked as %s with %q", result, reason, words)
	}
}

// wantLeft lets the cloud finish, and checks that it holds these resources and no other.
func (f *fixture) wantLeft(ids ...string) {
	f.t.Helper()
	time.Sleep(time.Minute)
	snapshot := f.Snapshot()
	for _, r := range snapshot.Resources {
		if !slices.Contains(ids, r.ID) {
			f.t.Errorf("leaked: %s %q", r.Kind, r.Name)
		}
	}
	for _, r := range snapshot.Removed {
		if slices.Contains(ids, r.ID) {
			f.t.Errorf("wrongly deleted: %s %q", r.Kind, r.Name)
		}
	}
	for _, call := range f.Calls() {
		if call.Unknown {
			f.t.Errorf("the simulator does not know the call %+v", call)
		}
	}
}

func (f *fixture) wantNote(m cleanup.Machine, words string) {
	f.t.Helper()
	if found, err := f.engine().Inspect(f.t.Context(), m); err != nil || !strings.Contains(strings.Join(found.Notes, "\n"), words) {
		f.t.Errorf("Inspect gives the notes %q, %v; want %q", found.Notes, err, words)
	}
}

// wireFunc answers a request, or returns nil to leave it to the simulator.
type wireFunc func(*http.Request) *http.Response

type wireTransport struct {
	answer wireFunc
	next   http.RoundTripper
}

func (w wireTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if response := w.answer(r); response != nil {
		return response, nil
	}
	return w.next.RoundTrip(r)
}

func (f *fixture) intercept(answer wireFunc) {
	f.client.HTTPClient.Transport = wireTransport{answer, f.Sim}
}

func wireReply(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

func classTags() map[string]string {
	return map[string]string{"kubernetes.io-cluster-ours": "1", "kubernetes.io-role-node": "1"}
}

func classPortTags() []string {
	return []string{"kubernetes.io-cluster-ours", "kubernetes.io-role-node"}
}

func mcmWorker() cleanup.Machine { return openstack.MCMMachine(openstack.MCMOwner("ours"), "worker") }

// mcmServer has a port and a root volume as MCM makes them.
func mcmServer(name string) sim.Server {
	return sim.Server{
		Name: name, Metadata: classTags(), Age: time.Hour,
		Ports:   []sim.PortAttachment{{New: sim.Port{Name: name, Tags: classPortTags()}}},
		Volumes: []sim.VolumeAttachment{{New: sim.Volume{Name: name, Metadata: classTags(), Bootable: true}}},
	}
}

// addClaim attaches a persistent volume that is set to go with the server.
func (f *fixture) addClaim(server string) string {
	claim := sim.Volume{Name: "claim", Metadata: map[string]string{"cinder.csi.openstack.org/cluster": "kubernetes"}}
	return f.id(f.AttachVolume(server, sim.VolumeAttachment{New: claim, DeleteOnTermination: true}))
}

// everything returns the IDs of all that exists.
func (f *fixture) everything() (ids []string) {
	for _, r := range f.Snapshot().Resources {
		ids = append(ids, r.ID)
	}
	return ids
}
