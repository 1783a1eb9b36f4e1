// Package capi gives the reconciler of a Cluster API InfraMachine its delete
// path, and a guard for its create path, in one call each.
//
// A [Lifecycle] suits any machine type, and a reconciler that patches the object
// itself, as those of CAPA, CAPG and CAPZ do. An [Adapter] does the patching too.
// Neither waits for the cloud. The package imports no cloud SDK and no Cluster API
// module: each request brings its provider.
package capi

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinegraph/machinegraph/cleanup"
)

// InfraMachine is a pointer to a provider's machine type, which has
// spec.providerID and the status subresource, as the v1beta2 contract asks.
type InfraMachine interface {
	client.Object
	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
}

// Config connects an [Adapter] to the management cluster.
type Config struct {
	Client client.Client
	// Reader must not be a cache: give the manager's GetAPIReader. A cache can show
	// a move's deletion before the pause that preceded it.
	Reader client.Reader
	// Finalizer is the provider's own.
	Finalizer string
	// Recorder may be nil.
	Recorder events.EventRecorder
	// Options configure the engine, which all reconciles share.
	Options []cleanup.Option
}

// Target is the machine that a reconcile is about.
type Target struct {
	// Object is updated with what is written. Its other fields are left alone.
	Object InfraMachine
	// Provider may be made anew for each reconcile.
	Provider cleanup.Provider
	// Machine is as the providers' CAPIMachine functions return it. The adapter
	// fills in what Object tells.
	Machine cleanup.Machine
}

// Adapter is a [Lifecycle] that writes to the object itself: its finalizer, spec.providerID, and
// the conditions Ready, Deleting and Paused. It is safe for concurrent use; a controller keeps one.
type Adapter struct {
	config    Config
	lifecycle *Lifecycle
}

// New returns an adapter. It does no I/O.
func New(config Config) (*Adapter, error) {
	if config.Client == nil || config.Reader == nil || config.Finalizer == "" {
		return nil, fmt.Errorf("%w: capi: Client, Reader and Finalizer are required", cleanup.ErrBadInput)
	}
	lifecycle, err := NewLifecycle(Settings{Options: config.Options})
	if err != nil {
		return nil, err
	}
	return &Adapter{config: config, lifecycle: lifecycle}, nil
}
