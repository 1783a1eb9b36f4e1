package realopenstack

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/openstack"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// proxy stands between the provider and the three services. It records each call, and lets a test step in.
type proxy struct {
	hosts map[string]string // the service's, to that of its proxy

	mu    sync.Mutex
	calls []providertest.Call
	hooks []*hook
}

// hook may answer in place of the service, and then returns true. forward sends the call on, and drops the reply.
type hook func(call providertest.Call, w http.ResponseWriter, forward func()) bool

func newProxy(t *testing.T, to clients) *proxy {
	p := &proxy{hosts: map[string]string{}}
	for _, service := range []*gophercloud.ServiceClient{to.nova, to.neutron, to.cinder} {
		target, err := url.Parse(service.Endpoint)
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(p.handler(&httputil.ReverseProxy{
			Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: target.Scheme, Host: target.Host}) },
			Transport:    &http.Transport{DisableKeepAlives: true},
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		}))
		t.Cleanup(server.Close)
		p.hosts[target.Host] = server.Listener.Addr().String()
	}
	return p
}

func (p *proxy) handler(service http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// On a connection that it has used before, Go would repeat a read whose reply is lost.
		w.Header().Set("Connection", "close")
		call := providertest.Call{Name: r.Method + " " + r.URL.RequestURI(), Kind: kindOf(r.URL.Path), Writes: r.Method != http.MethodGet}
		p.mu.Lock()
		p.calls = append(p.calls, call)
		hooks := slices.Clone(p.hooks)
		p.mu.Unlock()
		forward := func() { service.ServeHTTP(httptest.NewRecorder(), r.WithContext(context.WithoutCancel(r.Context()))) }
		if !slices.ContainsFunc(hooks, func(h *hook) bool { return (*h)(call, w, forward) }) {
			service.ServeHTTP(w, r)
		}
	}
}

func kindOf(path string) graph.Kind {
	for segment := range strings.SplitSeq(path, "/") {
		switch segment {
		case "servers":
			return graph.VM
		case "ports":
			return graph.NIC
		case "trunks":
			return openstack.Trunk
		case "floatingips":
			return graph.IP
		}
	}
	return graph.Disk
}

// breakConnection ends a hook with no reply.
func breakConnection() bool { panic(http.ErrAbortHandler) }

func (p *proxy) add(h hook) (remove func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hooks = append(p.hooks, &h)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.hooks = slices.DeleteFunc(p.hooks, func(other *hook) bool { return other == &h })
	}
}

// before runs f once, ahead of the first call whose name begins with prefix.
func (p *proxy) before(prefix string, f func()) {
	once := sync.OnceFunc(f)
	p.add(func(call providertest.Call, _ http.ResponseWriter, _ func()) bool {
		if strings.HasPrefix(call.Name, prefix) {
			once()
		}
		return false
	})
}

// Calls implements [providertest.Recorder].
func (p *proxy) Calls() []providertest.Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

// config gives the provider a user's clients, led through the proxy.
func (p *proxy) config(c clients) openstack.Config {
	through := func(service gophercloud.ServiceClient) *gophercloud.ServiceClient {
		for host, own := range p.hosts {
			service.Endpoint, service.ResourceBase = strings.Replace(service.Endpoint, host+"/", own+"/", 1), strings.Replace(service.ResourceBase, host+"/", own+"/", 1)
		}
		return &service
	}
	return openstack.Config{Compute: through(*c.nova), Network: through(*c.neutron), Volume: through(*c.cinder), Region: region}
}
