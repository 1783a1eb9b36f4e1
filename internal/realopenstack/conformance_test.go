package realopenstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/openstack"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// usually are the tests that run without FULL=1: those in which the services' own behaviour counts most.
var usually = regexp.MustCompile(`/(safe/(another-cluster/leftovers|kept-by-caller|foreign-disk/volume=false,cascade=true)` +
	`|contract/(delete-of-what-has-gone|recheck)|read-only/cascading|non-blocking/slow-delete` +
	`|create/(leftovers-of/fail-create/do-not-block-the-retry|lost-reply-makes-no-twin))$`)

func TestConformance(t *testing.T) {
	t.Parallel()
	providertest.Run(t, providertest.Suite{
		RealTime: true, Parallel: true,
		PassLimit: 2 * time.Minute, Patience: patience, Quiet: 2 * time.Second, Lag: time.Second, Slow: 30 * time.Second, MinAge: 4 * time.Minute,
		New: func(t *testing.T) providertest.Harness {
			if !full() && !usually.MatchString(t.Name()) {
				t.Skip("FULL is not 1")
			}
			p := newProject(t)
			return &harness{project: p, proxy: p.proxy, onCreate: map[providertest.Effect]time.Duration{}}
		},
	})
}

// harness makes machines as MCM does.
type harness struct {
	*project
	*proxy
	mu       sync.Mutex
	onCreate map[providertest.Effect]time.Duration
}

func (h *harness) Provider(context.Context) (cleanup.Provider, error) {
	return openstack.New(h.config(h.clients))
}

func (h *harness) Truth(ctx context.Context) ([]providertest.Resource, error) { return h.truth(ctx) }

func (h *harness) Machine(cluster, name string) cleanup.Machine {
	return openstack.MCMMachine(openstack.MCMOwner(cluster), name)
}

func (h *harness) driver(ctx context.Context) *maker {
	return &maker{cloud: h.cloud, clients: h.clients, ctx: ctx}
}

func (h *harness) Make(ctx context.Context, spec providertest.Spec) (providertest.Made, error) {
	m := h.driver(ctx)
	own := m.mcmParts(spec.Cluster, spec.Name)
	own.spec.disks[0].cascade = spec.Cascade
	made := providertest.Made{Machine: h.Machine(spec.Cluster, spec.Name), Own: []string{own.port, own.root}}
	if spec.Address {
		made.Own = append(made.Own, m.floatingIP(spec.Name, own.port, mcmPortTags(spec.Cluster)))
	}
	if spec.Address && !spec.Cascade {
		made.Own = append(made.Own, m.trunk(spec.Name, own.port))
	}
	for _, foreign := range spec.Attached {
		var with tags
		if foreign.PersistentVolume {
			with = merged(mcmTags(spec.Cluster), csiTags())
		}
		id := m.volume(foreign.Name, "", with)
		made.Foreign, own.spec.disks = append(made.Foreign, id), append(own.spec.disks, disk{id, foreign.Cascade})
	}
	if !spec.NoVM {
		server := m.server(own.spec)
		made.Own, made.ProviderID = append(made.Own, server), withID(made.Machine, server).ProviderID
	}
	return made, m.err
}

func (h *harness) Create(ctx context.Context, cluster, name string, attempt cleanup.Attempt) (string, error) {
	// A request that has left is served, whatever becomes of its sender.
	m := h.driver(context.WithoutCancel(ctx))
	spec := serverSpec{name: name, metadata: merged(mcmTags(cluster), attempt.Tags)}
	if i := slices.IndexFunc(attempt.Reusable, func(r graph.Resource) bool { return r.Kind == graph.NIC }); i >= 0 {
		spec.ports = []string{attempt.Reusable[i].ID}
	} else {
		spec.ports = []string{m.port(name, "", merged(mcmPortTags(cluster), attempt.Tags))}
	}
	if _, ok := h.effect(providertest.RefuseCreate); ok {
		spec.key = "no-such-key"
	}
	if _, ok := h.effect(providertest.FailCreate); ok {
		spec.flavor = "unschedulable"
	}
	if takes, ok := h.effect(providertest.Slow); ok {
		spec.metadata["fault-create-seconds"] = fmt.Sprint(takes.Seconds())
	}
	errLost := errors.New("the connection broke")
	if late, ok := h.effect(providertest.LandLate); ok {
		time.AfterFunc(late, func() { m.launch(spec) })
		return "", errLost
	}
	m.check(ctx.Err())
	server := m.launch(spec)
	if _, ok := h.effect(providertest.LoseReply); ok {
		return "", errLost
	}
	m.ctx = ctx
	if m.awaitServer(server, "ACTIVE"); m.err != nil {
		return "", m.err
	}
	return withID(cleanup.Machine{}, server).ProviderID, nil
}

func (h *harness) effect(effect providertest.Effect) (time.Duration, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	takes, ok := h.onCreate[effect]
	return takes, ok
}

func (h *harness) Fail(fault providertest.Fault) (func(), error) {
	statuses := map[providertest.Effect]int{providertest.Deny: http.StatusForbidden, providertest.Throttle: http.StatusTooManyRequests, providertest.Break: http.StatusServiceUnavailable}
	remove := func() {}
	switch fault.Effect {
	case providertest.RefuseCreate, providertest.FailCreate, providertest.LandLate:
	case providertest.Slow:
		for _, server := range all(h.maker, servers.List(h.nova, nil), servers.ExtractServers) {
			h.check(servers.UpdateMetadata(h.ctx, h.nova, server.ID, servers.MetadataOpts{"fault-delete-seconds": fmt.Sprint(fault.Takes.Seconds())}).Err)
		}
	case providertest.Deny, providertest.Throttle, providertest.Break, providertest.LoseReply:
		remove = h.add(func(call providertest.Call, w http.ResponseWriter, forward func()) bool {
			if call.Writes != fault.Writes || fault.Kind != "" && call.Kind != fault.Kind {
				return false
			}
			if fault.Effect == providertest.LoseReply {
				forward()
				return breakConnection()
			}
			w.WriteHeader(statuses[fault.Effect])
			return true
		})
	default:
		return nil, errors.ErrUnsupported
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onCreate[fault.Effect] = fault.Takes
	return func() {
		remove()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.onCreate, fault.Effect)
	}, nil
}
