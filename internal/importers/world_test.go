package importers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cloudsim"
)

const clusterName = "demo"

// steppingClock moves only when somebody sleeps, and then at once. A real API server rules out testing/synctest.
type steppingClock struct {
	mu  sync.Mutex
	now time.Time
}

func (c *steppingClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *steppingClock) Sleep(ctx context.Context, d time.Duration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(max(d, 0))
	return ctx.Err()
}

// world is one machine, in a namespace and a cloud of its own. The test plays Cluster API's controllers and the work queue.
type world struct {
	*testing.T
	admin     client.Client
	manager   manager
	namespace string
	// ours is set if the deletion goes through machinegraph.
	ours  bool
	clock *steppingClock
	cloud cloudsim.Cloud

	// object is the InfraMachine, as it was given to the API server.
	object client.Object
	// controlPlane and failureDomain go into its Machine.
	controlPlane  bool
	failureDomain string

	// start returns the reconciler of a new process.
	start      func(client.Client, *capi.Lifecycle) reconcile.Reconciler
	reconciler reconcile.Reconciler
	settings   capi.Settings
	// dead makes the process's writes to Kubernetes fail.
	dead atomic.Bool
	// forgetful restarts the process before each reconcile.
	forgetful bool
	// lastErr is the last reconcile's, and errs counts them.
	lastErr error
	errs    int

	// survivors must exist at the end, and nothing else.
	survivors []cloudsim.Resource
	// elsewhere returns what is left outside the simulator.
	elsewhere func() []string
}

func (w *world) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: w.namespace, Labels: map[string]string{clusterv1.ClusterNameLabel: clusterName}}
}

// add stores an object, with its status.
func (w *world) add(object client.Object) {
	w.Helper()
	wanted, _ := object.DeepCopyObject().(client.Object)
	check(w.T, w.admin.Create(w.Context(), object))
	wanted.SetResourceVersion(object.GetResourceVersion())
	check(w.T, w.admin.Status().Update(w.Context(), wanted))
}

func (w *world) reference(object client.Object) clusterv1.ContractVersionedObjectReference {
	kind := must(w.admin.GroupVersionKindFor(object))
	return clusterv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: object.GetName()}
}

func (w *world) addCluster(spec clusterv1.ClusterSpec) {
	cluster := &clusterv1.Cluster{ObjectMeta: w.meta(clusterName), Spec: spec}
	cluster.Status.Initialization.InfrastructureProvisioned = ptr.To(true)
	w.add(cluster)
}

// addMachine stores the InfraMachine, under a Machine of another name.
func (w *world) addMachine() {
	secret := &corev1.Secret{ObjectMeta: w.meta("bootstrap"), StringData: map[string]string{"value": "#cloud-config"}}
	check(w.T, w.admin.Create(w.Context(), secret))
	machine := &clusterv1.Machine{ObjectMeta: w.meta("machine-1"), Spec: clusterv1.MachineSpec{
		ClusterName: clusterName, Version: "v1.34.0", FailureDomain: w.failureDomain,
		Bootstrap: clusterv1.Bootstrap{DataSecretName: &secret.Name}, InfrastructureRef: w.reference(w.object),
	}}
	if w.controlPlane {
		machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
	}
	check(w.T, w.admin.Create(w.Context(), machine))
	w.object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "Machine", Name: machine.Name, UID: machine.UID}})
	check(w.T, w.admin.Create(w.Context(), w.object))
}

// stored returns the InfraMachine, or nil once it has gone.
func (w *world) stored() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(must(w.admin.GroupVersionKindFor(w.object)))
	err := w.admin.Get(w.Context(), client.ObjectKeyFromObject(w.object), object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	check(w.T, err)
	return object
}

func (w *world) providerID() string {
	id, _, _ := unstructured.NestedString(w.stored().Object, "spec", "providerID")
	return id
}

func (w *world) patch(object client.Object, patch string) {
	w.Helper()
	check(w.T, w.admin.Patch(w.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (w *world) restart() {
	w.dead.Store(false)
	unlessDead := func(write func() error) error {
		if w.dead.Load() {
			return errors.New("the process has died")
		}
		return write()
	}
	c := interceptor.NewClient(w.manager, interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, p client.Patch, options ...client.PatchOption) error {
			return unlessDead(func() error { return c.Patch(ctx, o, p, options...) })
		},
		SubResourcePatch: func(ctx context.Context, c client.Client, sub string, o client.Object, p client.Patch, options ...client.SubResourcePatchOption) error {
			return unlessDead(func() error { return c.SubResource(sub).Patch(ctx, o, p, options...) })
		},
	})
	w.settings.Clock = w.clock
	w.reconciler = w.start(c, must(capi.NewLifecycle(w.settings)))
}

func (w *world) wait(d time.Duration) { check(w.T, w.clock.Sleep(w.Context(), d)) }

// catchUp brings the clock, which starts an hour behind, to the time of the API server's stamps.
func (w *world) catchUp() { w.wait(time.Since(w.clock.Now())) }

// work reconciles as a work queue would, until done holds, nothing is queued, or limit has passed.
// A change of the object queues it at once, but one of its status does not: CAPA filters those out.
func (w *world) work(ctx context.Context, limit time.Duration, done func() bool) {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[int](5*time.Millisecond, 1000*time.Second)
	for end := w.clock.Now().Add(limit); !done() && w.clock.Now().Before(end); {
		if w.forgetful {
			w.restart()
		}
		before := w.stored()
		result, err := w.reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(w.object)})
		after := w.stored()
		if w.lastErr = err; after == nil || done() {
			return
		}
		if err != nil {
			w.errs, result.RequeueAfter = w.errs+1, backoff.When(0)
		} else {
			backoff.Forget(0)
		}
		changed := after.GetGeneration() != before.GetGeneration() || !equality.Semantic.DeepEqual(after.GetFinalizers(), before.GetFinalizers())
		switch {
		case changed, result.IsZero() && after.GetResourceVersion() != before.GetResourceVersion():
		case result.IsZero():
			return
		default:
			w.wait(result.RequeueAfter)
		}
	}
}

func never() bool { return false }

// create has the provider's own code make the machine, and lets it run for an hour.
func (w *world) create() {
	w.Helper()
	w.addMachine()
	w.work(w.Context(), 10*time.Minute, never)
	created := w.clock.Now()
	if w.lastErr != nil || w.providerID() == "" {
		w.Fatalf("the create ended with the provider ID %q and the error %v", w.providerID(), w.lastErr)
	}
	w.catchUp()
	// The API server stamps a write with its own time, which is now an hour late.
	object := w.stored()
	entries := object.GetManagedFields()
	for i := range entries {
		entries[i].Time = &metav1.Time{Time: created}
	}
	object.SetManagedFields(entries)
	check(w.T, w.admin.Update(w.Context(), object))
}

// createUntil stops the create once a call that matches has been answered.
func (w *world) createUntil(match cloudsim.Match) {
	w.Helper()
	w.catchUp()
	w.addMachine()
	reached := func() bool { return slices.ContainsFunc(w.cloud.Calls(), match) }
	if w.work(w.Context(), 10*time.Minute, reached); !reached() {
		w.Fatalf("the create did not get that far: %v", w.lastErr)
	}
}

func (w *world) vm() cloudsim.Resource {
	w.Helper()
	resources := w.cloud.Snapshot().Resources
	i := slices.IndexFunc(resources, func(r cloudsim.Resource) bool { return r.Kind == cloudsim.VM })
	if i < 0 {
		w.Fatal("there is no VM")
	}
	return resources[i]
}

// slowReplies lets reads catch up with the calls that match, before the caller goes on.
func (w *world) slowReplies(match cloudsim.Match) {
	w.cloud.Inject(cloudsim.Fault{When: match, After: func() { w.wait(15 * time.Second) }})
}

func (w *world) keep(r cloudsim.Resource, err error) cloudsim.Resource {
	w.Helper()
	check(w.T, err)
	w.survivors = append(w.survivors, r)
	return r
}

// wantEvent waits for the recorder, which is not synchronous.
func (w *world) wantEvent(eventType, reason string) {
	w.Helper()
	eventually(w.T, func() error {
		events := &corev1.EventList{}
		check(w.T, w.admin.List(w.Context(), events, client.InNamespace(w.namespace)))
		if slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.Type == eventType && e.Reason == reason }) {
			return nil
		}
		return fmt.Errorf("there is no %s event %s", eventType, reason)
	})
}

// condition returns the reason and the severity of a v1beta1 condition.
func (w *world) condition(conditionType string) string {
	conditions, _, _ := unstructured.NestedSlice(w.stored().Object, "status", "conditions")
	for _, entry := range conditions {
		if c, _ := entry.(map[string]any); c["type"] == conditionType {
			return fmt.Sprint(c["reason"], " ", c["severity"])
		}
	}
	return ""
}
