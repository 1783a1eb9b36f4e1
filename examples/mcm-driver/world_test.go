package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/examples/shared/kubetest"
)

const (
	cluster = "shoot--dev--demo"
	worker  = "worker-a"
)

var server kubetest.Server

func TestMain(m *testing.M) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, v1alpha1.AddToScheme)
	server.Main(m, main, scheme, func() ([]string, error) {
		if err := builder.AddToScheme(scheme); err != nil {
			return nil, err
		}
		dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/gardener/machine-controller-manager").Output()
		return []string{filepath.Join(strings.TrimSpace(string(dir)), "kubernetes", "crds")}, err
	})
}

// world is one namespace, with a cloud and a machine controller of its own.
type world struct {
	*testing.T
	namespace string
	cloud     cloudsim.Cloud
	// port serves the metrics of the controller that was started last.
	port string
}

func newWorld(t *testing.T, cloud cloudsim.Cloud, spec providerSpec) *world {
	t.Helper()
	w := &world{T: t, namespace: server.Namespace(t), cloud: cloud}
	spec.Cluster = cluster
	raw, err := json.Marshal(spec)
	w.must(err)
	w.must(server.Create(t.Context(), &corev1.Secret{
		ObjectMeta: w.named("simulator"),
		StringData: map[string]string{"endpoint": kubetest.Serve(t, cloud), "token": "dummy", "userData": "#cloud-config"},
	}))
	w.must(server.Create(t.Context(), &v1alpha1.MachineClass{
		ObjectMeta: w.named("workers"), Provider: "simulator", ProviderSpec: runtime.RawExtension{Raw: raw},
		SecretRef: &corev1.SecretReference{Namespace: w.namespace, Name: "simulator"},
	}))
	return w
}

func (w *world) must(err error) {
	w.Helper()
	kubetest.Must(w.T, err)
}

func (w *world) made(r cloudsim.Resource, err error) cloudsim.Resource {
	w.Helper()
	w.must(err)
	return r
}

func (w *world) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: name}
}

// start runs a controller with no target cluster, unless the flags name one.
// The orphan collector keeps its period of 15 minutes.
func (w *world) start(flags ...string) (kill func()) {
	w.Helper()
	w.port = kubetest.FreePort(w.T)
	return kubetest.Start(w.T, append([]string{
		"--control-kubeconfig", server.Kubeconfig, "--target-kubeconfig", "none", "--namespace", w.namespace,
		"--address", "127.0.0.1", "--port", w.port, "--leader-elect=false", "--concurrent-syncs", "2", "--settle", "20s", "--v", "2",
	}, flags...)...)
}

func (w *world) create(providerID string) {
	w.Helper()
	w.must(server.Create(w.Context(), &v1alpha1.Machine{
		ObjectMeta: w.named(worker),
		Spec:       v1alpha1.MachineSpec{Class: v1alpha1.ClassSpec{Kind: "MachineClass", Name: "workers"}, ProviderID: providerID},
	}))
}

func (w *world) delete() {
	w.Helper()
	w.must(server.Delete(w.Context(), &v1alpha1.Machine{ObjectMeta: w.named(worker)}))
}

func (w *world) machine() (*v1alpha1.Machine, error) {
	m := &v1alpha1.Machine{}
	return m, server.Get(w.Context(), client.ObjectKey{Namespace: w.namespace, Name: worker}, m)
}

func (w *world) awaitPhase(phase v1alpha1.MachinePhase) (m *v1alpha1.Machine) {
	w.Helper()
	kubetest.Eventually(w.T, func() (err error) {
		if m, err = w.machine(); err == nil && m.Status.CurrentStatus.Phase != phase {
			return fmt.Errorf("the Machine is not %s: %+v", phase, m.Status)
		}
		return err
	})
	return m
}

// awaitGone checks the cloud as soon as the Machine has gone. That sets off the
// orphan collector, which must have nothing left to do.
func (w *world) awaitGone(survivors ...string) {
	w.Helper()
	kubetest.Eventually(w.T, func() error {
		left := kubetest.Holds(w.cloud, survivors...)
		m, err := w.machine()
		if !apierrors.IsNotFound(err) {
			return fmt.Errorf("the Machine is still there (%w): %+v", err, m.Status.LastOperation)
		}
		w.must(left)
		return nil
	})
}

// removals returns the resources of a kind that once existed.
func (w *world) removals(kind cloudsim.Kind) (removed []cloudsim.Removal) {
	for _, r := range w.cloud.Snapshot().Removed {
		if r.Kind == kind {
			removed = append(removed, r)
		}
	}
	return removed
}
