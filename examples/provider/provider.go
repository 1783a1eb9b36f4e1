// Package provider is a [cleanup.Provider] for the small cloud in package stack.
// It is a module of its own, so it can use only machinegraph's public API.
//
// Read provider.go, observe.go and apply.go, and then conformance_test.go.
package provider

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/examples/provider/stack"
	"github.com/machinegraph/machinegraph/graph"
)

// Trunk is a kind that the engine has never heard of. It needs no registration.
const Trunk graph.Kind = "trunk"

// The cloud's convention: a machine's parts bear its name and its cluster's tag.
const (
	TagCluster = "cluster"
	// TagVolume is what the CSI driver puts on a persistent volume.
	TagVolume = "cinder.csi.openstack.org/cluster"

	providerIDScheme = "stack:///"
)

// types gives the cloud's type for each kind.
var types = map[graph.Kind]stack.Type{
	graph.VM: stack.Server, graph.NIC: stack.Port, graph.Disk: stack.Volume, graph.IP: stack.FloatingIP, Trunk: stack.Trunk,
}

// KindOf returns the kind for one of the cloud's types.
func KindOf(t stack.Type) graph.Kind {
	for kind, other := range types {
		if other == t {
			return kind
		}
	}
	return graph.Kind(t)
}

// Machine returns a machine as the convention tags it.
func Machine(cluster, name string) cleanup.Machine {
	return cleanup.Machine{Name: name, Owner: cleanup.Owner{Tags: map[string]string{TagCluster: cluster}}}
}

// Provider reaches one project. It remembers nothing between calls.
type Provider struct {
	Cloud   *stack.Cloud
	Project string
}

var _ cleanup.Provider = Provider{}

// Scope implements [cleanup.Provider].
func (p Provider) Scope() cleanup.Scope {
	return cleanup.Scope{Key: "stack " + p.Project, Settle: 30 * time.Second}
}

// Resolve implements [cleanup.Provider]. It refuses all that it would otherwise
// have to ignore, since a machine that is looked for wrongly reads as gone.
func (p Provider) Resolve(m cleanup.Machine) (cleanup.Machine, error) {
	if m.Owner.Convention != "" {
		return m, fmt.Errorf("this cloud has no convention %q", m.Owner.Convention)
	}
	if id, ok := strings.CutPrefix(m.ProviderID, providerIDScheme); m.ProviderID != "" && (!ok || id == "") {
		return m, fmt.Errorf("the provider ID %q is not %s<server ID>", m.ProviderID, providerIDScheme)
	}
	for _, expected := range m.Expect {
		if types[expected.Kind] == "" {
			return m, fmt.Errorf("this cloud has no kind %q", expected.Kind)
		}
	}
	return m, nil
}

// classify tells the engine what an error means. What it does not recognise
// stays as it is, and reaches the caller.
func classify(err error) error {
	status, refused := errors.AsType[stack.Status](err)
	class := cleanup.Unknown
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), status >= http.StatusInternalServerError:
		class = cleanup.Unavailable
	case !refused:
		return err
	case status == http.StatusNotFound:
		class = cleanup.NotFound
	case status == http.StatusConflict:
		class = cleanup.Busy
	case status == http.StatusForbidden:
		class = cleanup.Denied
	case status == http.StatusTooManyRequests:
		class = cleanup.Throttled
	}
	return &cleanup.Error{Class: class, Err: err}
}
