package openstack_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/cleanup"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/graph"
)

func TestTheClassOfEachRefusal(t *testing.T) {
	for _, c := range []struct {
		status           int
		body, retryAfter string
		class            cleanup.Class
		pause            time.Duration
	}{
		{404, `{"itemNotFound": {"message": "Instance x could not be found."}}`, "", cleanup.NotFound, 0},
		{404, `<html>no such route</html>`, "", cleanup.Invalid, 0},
		{409, `{"conflictingRequest": {"message": "Instance x is locked"}}`, "", cleanup.Locked, 0},
		{409, `{"conflictingRequest": {"message": "Failed to delete allocations for consumer x."}}`, "", cleanup.Busy, 0},
		{401, `{"error": {"message": "The request you have made requires authentication."}}`, "", cleanup.Denied, 0},
		{403, `{"forbidden": {"message": "Policy doesn't allow it."}}`, "", cleanup.Denied, 0},
		{429, ``, "7", cleanup.Throttled, 7 * time.Second},
		{429, ``, "4000000000", cleanup.Throttled, time.Hour},
		{413, `{"overLimit": {"message": "This request was rate-limited."}}`, "3", cleanup.Throttled, 3 * time.Second},
		{413, `{"overLimit": {"message": "Quota exceeded."}}`, "0", cleanup.Invalid, 0},
		{504, `<html>Gateway Time-out</html>`, "", cleanup.Unavailable, 0},
	} {
		f := newFixture(t, sim.Config{})
		f.client.RetryBackoffFunc = func(context.Context, *gophercloud.ErrUnexpectedResponseCode, error, uint) error {
			t.Errorf("%d: the client's own backoff ran", c.status)
			return errors.New("stop")
		}
		f.intercept(func(*http.Request) *http.Response {
			reply := wireReply(c.status, c.body)
			reply.Header.Set("Retry-After", c.retryAfter)
			return reply
		})
		server := graph.Resource{Ref: graph.Ref{Kind: graph.VM, ID: sim.Image}}
		err := f.provider().Apply(f.t.Context(), []cleanup.Action{{Verb: cleanup.Delete, Resource: server}})[0].Err
		var got *cleanup.Error
		if !errors.As(err, &got) || got.Class != c.class || got.RetryAfter != c.pause || !gophercloud.ResponseCodeIs(err, c.status) {
			t.Errorf("%d %s gives %#v, want the class %q", c.status, c.body, err, c.class)
		}
	}
}

func TestAReplyThatIsNotTheServicesIsNeverAbsence(t *testing.T) {
	replies := map[string]int{`<html>Not Found</html>`: 404, `{}`: 200, `<html>Sign in</html>`: 200, `{"servers": null, "ports": null, "volumes": null}`: 200}
	for body, status := range replies {
		for _, service := range []string{sim.ComputePath, sim.NetworkPath, sim.VolumePath} {
			inFixture(t, sim.Config{}, func(f *fixture) {
				f.intercept(func(r *http.Request) *http.Response {
					if !strings.HasPrefix(r.URL.Path, service) {
						return nil
					}
					return wireReply(status, body)
				})
				if result, err := f.engine().Step(f.t.Context(), mcmWorker()); result.Done || err != nil {
					t.Errorf("with %s from %s, a pass gives %v, %v", body, service, result, err)
				}
			})
		}
	}
}

func TestANeutronClientWithoutItsResourceBaseBlocks(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.intercept(func(r *http.Request) *http.Response {
			if !strings.HasPrefix(r.URL.Path, sim.NetworkPath) {
				return nil
			}
			return wireReply(404, `{"NeutronError": {"type": "HTTPNotFound", "message": "The resource could not be found."}}`)
		})
		f.wantBlocked(mcmWorker(), cleanup.BlockedRefused, "HTTPNotFound")
	})
}

func TestAnExpiredTokenIsRenewed(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(mcmServer("worker")))
		var keystone atomic.Int64
		f.client.UseTokenLock()
		f.client.ReauthFunc = func(context.Context) error {
			if status := int(keystone.Load()); status != http.StatusCreated {
				return gophercloud.ErrUnexpectedResponseCode{Actual: status}
			}
			f.client.SetToken("new")
			return nil
		}
		f.intercept(func(r *http.Request) *http.Response {
			if r.Header.Get("X-Auth-Token") == "new" {
				return nil
			}
			return wireReply(http.StatusUnauthorized, "")
		})
		for status, class := range map[int64]cleanup.Class{401: cleanup.Denied, 503: cleanup.Unavailable} {
			keystone.Store(status)
			if _, err := f.engine().Inspect(f.t.Context(), mcmWorker()); cleanup.ClassOf(err) != class {
				t.Errorf("with %d from Keystone, Inspect gives %v, want the class %q", status, err, class)
			}
		}
		keystone.Store(http.StatusCreated)
		f.tearDown(mcmWorker())
	})
}

func TestOnlyNovasRefusalOfACreateCountsAsOne(t *testing.T) {
	provider := newFixture(t, sim.Config{}).provider()
	for _, c := range []struct {
		url    string
		status int
		want   bool
	}{{"/servers", 403, true}, {"/servers", 400, true}, {"/servers", 504, false}, {"/servers/x/action", 400, false}, {"/ports", 400, false}} {
		if got := provider.Refused(gophercloud.ErrUnexpectedResponseCode{Method: http.MethodPost, URL: c.url, Actual: c.status}); got != c.want {
			t.Errorf("%d from %s: refused is %v", c.status, c.url, got)
		}
	}
}

// Whatever the services answer, no call panics, and every failure has a class.
func FuzzReplies(f *testing.F) {
	const id = `"0f0f0f0f-0000-4000-8000-000000000000"`
	port := `{"id": ` + id + `, "name": "worker", "device_id": "../x", "tags": ["kubernetes.io-cluster-ours"]}`
	server := `{"id": ` + id + `, "name": "worker", "metadata": {"kubernetes.io-cluster-ours": ""}, "os-extended-volumes:volumes_attached": [{"id": ""}]}`
	f.Add(`{"servers": [` + server + `], "ports": [` + port + `], "volumes": [], "floatingips": [], "trunks": [{"id": ` + id + `, "port_id": ` + id + `, "sub_ports": [{"port_id": ` + id + `}]}]}`)
	f.Add(`{"servers": [], "servers_links": [{"rel": "next", "href": "x"}], "volumes": [{"id": ` + id + `, "name": "worker", "status": "reserved"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		inFixture(t, sim.Config{}, func(f *fixture) {
			f.intercept(func(r *http.Request) *http.Response {
				if strings.Contains(r.URL.Path, "..") || r.URL.Query().Has("marker") {
					return wireReply(http.StatusBadRequest, "")
				}
				return wireReply(http.StatusOK, body)
			})
			_, stepErr := f.engine().Step(f.t.Context(), mcmWorker())
			_, listErr := f.engine().List(f.t.Context(), mcmWorker().Owner)
			if err := errors.Join(stepErr, listErr); errors.Is(err, cleanup.ErrPanic) || stepErr != nil && !errors.Is(stepErr, graph.ErrInvalid) {
				t.Error(err)
			}
		})
	})
}
