package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/examples/shared/kubetest"
)

const (
	cluster = "demo"
	worker  = "worker-a"
)

var server kubetest.Server

func TestMain(m *testing.M) {
	scheme := runtime.NewScheme()
	server.Main(m, main, scheme, func() ([]string, error) { return []string{"manifests", "testdata"}, addToScheme(scheme) })
}

// world is one namespace, with a cloud and a provider of its own. The test
// stands in for Cluster API's own controllers and for clusterctl.
type world struct {
	*testing.T
	namespace string
	cloud     cloudsim.Cloud
	spec      SimMachineSpec
	// port serves the metrics of the provider that was started last.
	port string
}

func newWorld(t *testing.T, name string, cloud cloudsim.Cloud) *world {
	t.Helper()
	w := &world{T: t, namespace: server.Namespace(t), cloud: cloud}
	w.spec = SimMachineSpec{Cloud: name, Endpoint: kubetest.Serve(t, cloud)}
	w.must(server.Create(t.Context(), &clusterv1.Cluster{ObjectMeta: w.named(cluster)}))
	w.must(server.Create(t.Context(), &corev1.Secret{ObjectMeta: w.named("bootstrap"), StringData: map[string]string{"value": "#cloud-config"}}))
	return w
}

func (w *world) must(err error) {
	w.Helper()
	kubetest.Must(w.T, err)
}

func (w *world) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: name}
}

func (w *world) start() (kill func()) {
	w.Helper()
	w.port = kubetest.FreePort(w.T)
	return kubetest.Start(w.T, "--kubeconfig", server.Kubeconfig, "--namespace", w.namespace, "--metrics-bind-address", "127.0.0.1:"+w.port, "--settle", "20s")
}

// create makes a Machine and its SimMachine.
func (w *world) create() {
	w.Helper()
	owner := &clusterv1.Machine{ObjectMeta: w.named(""), Spec: clusterv1.MachineSpec{
		ClusterName: cluster, Bootstrap: clusterv1.Bootstrap{DataSecretName: new("bootstrap")},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: "SimMachine", Name: worker},
	}}
	owner.GenerateName = worker
	w.must(server.Create(w.Context(), owner))
	m := &SimMachine{ObjectMeta: w.named(worker), Spec: w.spec}
	m.Labels = map[string]string{clusterv1.ClusterNameLabel: cluster}
	m.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, clusterv1.GroupVersion.WithKind("Machine"))}
	w.must(server.Create(w.Context(), m))
}

func (w *world) object() *SimMachine { return &SimMachine{ObjectMeta: w.named(worker)} }

func (w *world) delete() {
	w.Helper()
	w.must(server.Delete(w.Context(), w.object()))
}

func (w *world) patch(object client.Object, patch string) {
	w.Helper()
	w.must(server.Patch(w.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (w *world) machine() (*SimMachine, error) {
	m := w.object()
	return m, server.Get(w.Context(), client.ObjectKeyFromObject(m), m)
}

// await waits until a condition has a reason.
func (w *world) await(condition, reason string) (m *SimMachine) {
	w.Helper()
	kubetest.Eventually(w.T, func() (err error) {
		m, err = w.machine()
		if c := meta.FindStatusCondition(m.Status.Conditions, condition); err == nil && (c == nil || c.Reason != reason) {
			return fmt.Errorf("%s lacks the reason %s: %+v", condition, reason, m.Status)
		}
		return err
	})
	return m
}

// awaitGone ends the test if the object goes before all of the machine has.
func (w *world) awaitGone() {
	w.Helper()
	kubetest.Eventually(w.T, func() error {
		if m, err := w.machine(); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the SimMachine is still there (%w): %+v", err, m.Status)
		}
		return nil
	})
	w.must(kubetest.Holds(w.cloud))
}

func (w *world) awaitEvent(kind, reason, text string) {
	w.Helper()
	kubetest.Eventually(w.T, func() error {
		var events corev1.EventList
		w.must(server.List(w.Context(), &events, client.InNamespace(w.namespace)))
		if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return e.Type == kind && e.Reason == reason && strings.Contains(e.Message, text)
		}) {
			return fmt.Errorf("none of %d events is a %s %s about %q", len(events.Items), kind, reason, text)
		}
		return nil
	})
}
