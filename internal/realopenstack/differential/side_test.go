package differential

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

// side is one of the two clouds. Requests and answers name resources by aliases
// such as <port1>, which each side turns into its own UUIDs and back.
type side struct {
	t         *testing.T
	transport http.RoundTripper
	token     string
	clock     cloudsim.Clock
	endpoints map[string]string
	ids       map[string]string
}

// steppedClock passes only while somebody sleeps.
type steppedClock struct{ now time.Time }

func (c *steppedClock) Now() time.Time { return c.now }

func (c *steppedClock) Sleep(_ context.Context, d time.Duration) error {
	c.now = c.now.Add(d)
	return nil
}

func simulated(t *testing.T, config openstacksim.Config) *side {
	brief := cloudsim.Exactly(300 * time.Millisecond)
	config.Clock, config.RoundTrip = &steppedClock{time.Now()}, cloudsim.Instant()
	config.Latencies = openstacksim.Latencies{CreateVM: brief, DeleteVM: brief, CreateDisk: brief, DeleteDisk: brief, Attach: brief, Detach: brief}
	return &side{
		t: t, transport: openstacksim.New(config), clock: config.Clock,
		endpoints: map[string]string{
			"nova":    openstacksim.Endpoint + openstacksim.ComputePath,
			"neutron": openstacksim.Endpoint + openstacksim.NetworkPath + "v2.0/",
			"cinder":  openstacksim.Endpoint + openstacksim.VolumePath,
		},
		ids: map[string]string{"<private>": openstacksim.Network, "<public>": openstacksim.PublicNetwork, "<image>": openstacksim.Image},
	}
}

// signIn returns the real services as a user of the clouds.yaml in $OPENSTACK_CLOUDS sees them.
func signIn(t *testing.T, user string) *side {
	path := os.Getenv("OPENSTACK_CLOUDS")
	if path == "" {
		t.Skip("it needs the real services: make test-openstack")
	}
	auth, _, _, err := clouds.Parse(clouds.WithLocations(path), clouds.WithCloudName(user))
	must(t, err)
	keystone, err := url.Parse(auth.IdentityEndpoint)
	must(t, err)
	if address, err := netip.ParseAddr(keystone.Hostname()); err != nil || !address.IsLoopback() {
		t.Fatalf("%s is not a cloud on this machine", keystone)
	}
	client, err := openstack.NewClient(auth.IdentityEndpoint)
	must(t, err)
	client.HTTPClient.Transport = &http.Transport{DisableKeepAlives: true} // No proxy.
	must(t, openstack.Authenticate(t.Context(), client, auth))

	s := &side{t: t, transport: client.HTTPClient.Transport, token: client.Token(), clock: cloudsim.NewFastClock(1), endpoints: map[string]string{}, ids: map[string]string{}}
	for name, kind := range map[string]string{"nova": "compute", "neutron": "network", "cinder": "volumev3", "glance": "image"} {
		s.endpoints[name], err = client.EndpointLocator(gophercloud.EndpointOpts{Type: kind, Availability: gophercloud.AvailabilityPublic})
		must(t, err)
	}
	s.endpoints["neutron"] += "v2.0/"
	for alias, target := range map[string]string{"<private>": "neutron/networks?name=private", "<public>": "neutron/networks?name=public", "<image>": "glance/v2/images?name=blank"} {
		s.ids[alias] = text(s.get(target).rows()[0], "id")
	}
	return s
}

// fork returns the same cloud with aliases of its own, for another test.
func (s *side) fork(t *testing.T) *side {
	forked := *s
	forked.t, forked.ids = t, maps.Clone(s.ids)
	return &forked
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// object is decoded JSON.
type object = map[string]any

func text(o object, key string) string {
	value, _ := o[key].(string)
	return value
}

type answer struct {
	status int
	body   object
}

// only returns the object that a body wraps.
func (a answer) only() object {
	for _, value := range a.body {
		if o, ok := value.(object); ok {
			return o
		}
	}
	return nil
}

// rows returns the entries of a list.
func (a answer) rows() (rows []object) {
	for key, value := range a.body {
		if !strings.HasSuffix(key, "_links") {
			rows = append(rows, objects(value)...)
		}
	}
	return rows
}

func objects(list any) (rows []object) {
	entries, _ := list.([]any)
	for _, entry := range entries {
		if o, ok := entry.(object); ok {
			rows = append(rows, o)
		}
	}
	return rows
}

// errorType is Neutron's type, or the name of Nova's or Cinder's fault.
func (a answer) errorType() string {
	for name := range a.body {
		if a.status >= http.StatusBadRequest {
			return name + " " + text(a.only(), "type")
		}
	}
	return ""
}

func (s *side) get(target string) answer { return s.send(get(target)) }

func (s *side) send(r request) answer {
	var toIDs, toAliases []string
	for alias, id := range s.ids {
		toIDs, toAliases = append(toIDs, alias, id), append(toAliases, id, alias)
	}
	own := strings.NewReplacer(toIDs...)
	service, path, _ := strings.Cut(own.Replace(r.target), "/")
	// Not the test's context, which has ended by the time of the clean-up.
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	sent, err := http.NewRequestWithContext(ctx, r.method, s.endpoints[service]+path, strings.NewReader(own.Replace(r.body)))
	must(s.t, err)
	sent.Header.Set("X-Auth-Token", s.token)
	sent.Header.Set("OpenStack-API-Version", "compute 2.85, volume 3.27")
	if r.body != "" {
		sent.Header.Set("Content-Type", "application/json")
	}
	for name, value := range r.header {
		sent.Header.Set(name, value)
	}
	response, err := s.transport.RoundTrip(sent)
	must(s.t, err)
	defer func() { _ = response.Body.Close() }()
	raw, err := io.ReadAll(response.Body)
	must(s.t, err)
	a := answer{status: response.StatusCode}
	_ = json.Unmarshal([]byte(strings.NewReplacer(toAliases...).Replace(string(raw))), &a.body) // Some answers have no JSON.
	return a
}

// patience is how long the real services may take for anything, on a busy machine.
const patience = 2 * time.Minute

// await polls a server or a volume until its status and task, or "gone", are as wanted.
func (s *side) await(alias string, wanted func(state string) bool) {
	for deadline := s.clock.Now().Add(patience); ; {
		a, state := s.get(pathOf(alias)), "gone"
		if a.status != http.StatusNotFound {
			state = strings.TrimSpace(text(a.only(), "status") + " " + text(a.only(), "OS-EXT-STS:task_state"))
		}
		if wanted(state) {
			return
		}
		if s.clock.Now().After(deadline) {
			s.t.Fatalf("%s is still %s at %s", alias, state, s.endpoints["nova"])
		}
		must(s.t, s.clock.Sleep(context.Background(), 200*time.Millisecond))
	}
}
