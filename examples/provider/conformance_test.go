package provider_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/examples/provider"
	"github.com/machinegraph/machinegraph/examples/provider/stack"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestConformance(t *testing.T) {
	providertest.Run(t, providertest.Suite{New: func(*testing.T) providertest.Harness {
		h := &harness{}
		h.cloud = &stack.Cloud{DeleteTakes: 20 * time.Second, Intercept: h.intercept}
		return h
	}})
}

type harness struct {
	cloud *stack.Cloud

	mu    sync.Mutex
	fault providertest.Fault
	calls []providertest.Call
}

func (h *harness) Provider(context.Context) (cleanup.Provider, error) {
	return provider.Provider{Cloud: h.cloud, Project: "test"}, nil
}

func (h *harness) Make(_ context.Context, spec providertest.Spec) (providertest.Made, error) {
	made := providertest.Made{Machine: provider.Machine(spec.Cluster, spec.Name)}
	own := func(t stack.Type, parent string, how stack.Attachment) string {
		r := stack.Resource{Type: t, Parent: parent}
		// Only its port leads to a trunk.
		if t != stack.Trunk {
			r.Name, r.Tags = spec.Name, map[string]string{provider.TagCluster: spec.Cluster}
		}
		id := h.cloud.Add(r, how)
		made.Own = append(made.Own, id)
		return id
	}
	server := ""
	if !spec.NoVM {
		server = own(stack.Server, "", stack.Attachment{})
		made.ProviderID = "stack:///" + server
	}
	atBoot := stack.Attachment{AtBoot: true, DeleteOnTermination: spec.Cascade}
	own(stack.Volume, server, atBoot)
	port := own(stack.Port, server, atBoot)
	own(stack.Trunk, port, stack.Attachment{})
	if spec.Address {
		own(stack.FloatingIP, port, stack.Attachment{})
	}
	for _, disk := range spec.Attached {
		volume := stack.Resource{Type: stack.Volume, Name: disk.Name, Parent: server}
		if disk.PersistentVolume {
			volume.Tags = map[string]string{provider.TagCluster: spec.Cluster, provider.TagVolume: spec.Cluster}
		}
		made.Foreign = append(made.Foreign, h.cloud.Add(volume, stack.Attachment{DeleteOnTermination: disk.Cascade}))
	}
	return made, nil
}

func (h *harness) Truth(context.Context) (truth []providertest.Resource, err error) {
	for _, r := range h.cloud.All() {
		truth = append(truth, providertest.Resource{Kind: provider.KindOf(r.Type), UID: r.ID, Name: r.Name, Tags: r.Tags})
	}
	return truth, nil
}

// The rest is optional. Without it, the suite skips what it cannot check.

var failures = map[providertest.Effect]error{
	providertest.Deny:      stack.Status(http.StatusForbidden),
	providertest.Throttle:  stack.Status(http.StatusTooManyRequests),
	providertest.Break:     stack.Status(http.StatusInternalServerError),
	providertest.LoseReply: io.ErrUnexpectedEOF,
}

func (h *harness) Fail(fault providertest.Fault) (repair func(), err error) {
	switch usual := h.cloud.DeleteTakes; {
	case fault.Effect == providertest.Slow:
		h.cloud.DeleteTakes = fault.Takes
		return func() { h.cloud.DeleteTakes = usual }, nil
	case failures[fault.Effect] == nil:
		return nil, errors.ErrUnsupported
	}
	h.fault = fault
	return func() { h.fault = providertest.Fault{} }, nil
}

func (h *harness) Calls() []providertest.Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.calls)
}

func (h *harness) intercept(t stack.Type, writes bool, call func() error) error {
	kind, fault := provider.KindOf(t), h.fault
	h.mu.Lock()
	h.calls = append(h.calls, providertest.Call{Name: string(t), Kind: kind, Writes: writes})
	h.mu.Unlock()
	if fault.Effect == "" || fault.Writes != writes || fault.Kind != "" && fault.Kind != kind {
		return call()
	}
	if fault.Effect == providertest.LoseReply {
		_ = call()
	}
	return failures[fault.Effect]
}
