package importers

import (
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cloudsim"
)

// commonStories fit every provider. condition is the one that Ready sums up, if the type has conditions.
func commonStories(condition string) []story {
	return []story{
		{name: "healthy", stage: healthy},
		{name: "restart before the ID is saved", stage: restartBeforeID},
		{name: "moved", stage: moved},
		{name: "denied for 2 h", stage: func(w *world) func() { return denied(w, condition) }},
		{name: "restart before each pass", oursOnly: true, stage: func(w *world) func() {
			w.create()
			w.forgetful = true
			return nil
		}},
		{name: "no managedFields", oursOnly: true, stage: func(w *world) func() {
			w.create()
			w.patch(w.stored(), `{"metadata": {"managedFields": [{}]}}`)
			return func() {
				if w.work(w.Context(), 4*time.Minute, never); w.stored() != nil {
					w.Error("it waits for a late VM")
				}
			}
		}},
		{name: "logs, spans and metrics", oursOnly: true, stage: instrumented},
	}
}

func healthy(w *world) func() {
	w.create()
	return nil
}

// restartBeforeID kills the process as the cloud takes its create. The next one starts half a minute later.
func restartBeforeID(w *world) func() {
	create := cloudsim.On(cloudsim.Create, cloudsim.VM)
	remove := w.cloud.Inject(cloudsim.Fault{When: create, Before: func() { w.dead.Store(true) }})
	w.createUntil(create)
	remove()
	if w.wait(30 * time.Second); w.providerID() != "" {
		w.Fatal("the provider ID was saved")
	}
	w.restart()
	if !w.ours {
		return nil
	}
	return func() {
		w.work(w.Context(), time.Hour, func() bool { return w.providerID() != "" })
		if slices.ContainsFunc(w.cloud.Calls(), cloudsim.On(cloudsim.Delete, cloudsim.VM)) {
			w.Error("the VM was deleted before its ID was saved")
		}
		w.wantEvent(corev1.EventTypeNormal, capi.ReasonProviderIDRecovered)
	}
}

// moved does what clusterctl does to the source and to the target, which are here one API server.
func moved(w *world) func() {
	w.create()
	before, cluster, target := w.cloud.Snapshot().Names(), &clusterv1.Cluster{ObjectMeta: w.meta(clusterName)}, w.stored()
	w.patch(cluster, `{"spec": {"paused": true}}`)
	w.patch(w.stored(), `{"metadata": {"annotations": {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}}}`)
	check(w.T, w.admin.Delete(w.Context(), w.stored()))
	w.work(w.Context(), 5*time.Minute, never)
	if w.patch(cluster, `{"spec": {"paused": false}}`); w.ours {
		w.work(w.Context(), 5*time.Minute, never) // As for a cache that does not show the pause yet.
	}
	w.patch(w.stored(), `{"metadata": {"finalizers": null}}`)

	target.SetResourceVersion("")
	target.SetManagedFields(nil)
	unstructured.RemoveNestedField(target.Object, "status")
	check(w.T, w.admin.Create(w.Context(), target))
	w.restart()
	w.work(w.Context(), 5*time.Minute, never)
	if w.wait(10 * time.Minute); !slices.Equal(w.cloud.Snapshot().Names(), before) {
		w.Fatalf("the move left %q of %q", w.cloud.Snapshot().Names(), before)
	}
	return nil
}

func denied(w *world, condition string) func() {
	w.create()
	mended := w.clock.Now().Add(2 * time.Hour)
	w.cloud.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Delete, cloudsim.VM), cloudsim.Until(mended)), Refuse: cloudsim.Denied()})
	if !w.ours {
		return nil
	}
	return func() {
		w.work(w.Context(), 10*time.Minute, never)
		w.wantEvent(corev1.EventTypeWarning, capi.ReasonDeletionBlocked)
		for _, shown := range []string{condition, "Ready"} {
			if got := w.condition(shown); condition != "" && got != "DeletionBlocked Error" {
				w.Errorf("%s is %q", shown, got)
			}
		}
	}
}

func instrumented(w *world) func() {
	w.create()
	registry, spans := prometheus.NewRegistry(), tracetest.NewSpanRecorder()
	w.settings.Metrics = registry
	w.restart()
	return func() {
		var log []string
		ctx := logr.NewContext(w.Context(), funcr.New(func(_, line string) { log = append(log, line) }, funcr.Options{}).WithValues("reconcileID", "1"))
		ctx, reconcile := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer("host").Start(ctx, "Reconcile")
		w.work(ctx, time.Hour, func() bool { return w.stored() == nil })
		reconcile.End()

		if !slices.ContainsFunc(log, func(line string) bool {
			return strings.Contains(line, `"verb"="delete"`) && strings.Contains(line, "reconcileID")
		}) {
			w.Errorf("the reconcile's logger got no delete: %q", log)
		}
		names := map[string]string{}
		for _, span := range spans.Ended() {
			names[span.SpanContext().SpanID().String()] = span.Name()
		}
		for child, parent := range map[string]string{"Delete": "Reconcile", "Observe": "machinegraph.Delete", "Apply": "machinegraph.Delete"} {
			if !slices.ContainsFunc(spans.Ended(), func(s sdktrace.ReadOnlySpan) bool {
				return s.Name() == "machinegraph."+child && names[s.Parent().SpanID().String()] == parent
			}) {
				w.Errorf("there is no span %s under %s", child, parent)
			}
		}
		cleaned := uint64(0)
		for _, family := range must(registry.Gather()) {
			if family.GetName() == "machinegraph_time_to_clean_seconds" {
				cleaned = family.GetMetric()[0].GetHistogram().GetSampleCount()
			}
		}
		if cleaned != 1 {
			w.Errorf("the metrics count %d finished machines", cleaned)
		}
	}
}
