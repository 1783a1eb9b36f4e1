package realcloud_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/realcloud"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// The simulators draw their latencies by name, so fixed names make a run replay.
const ourScope, theirScope realcloud.Name = "mgtest-aaaaaaaaaaaa", "mgtest-aaaaaaaaaaab"

// fullest is a machine with every kind of part, none of which goes by itself.
func fullest() providertest.Spec {
	return providertest.Spec{Name: "worker", Cluster: "ours", Address: true, Attached: []providertest.ForeignDisk{{Name: "data", PersistentVolume: true}}}
}

// run stands for a process's test: it ends when told to, or never.
type run struct {
	testing.TB
	cleanups []func()
	errors   []string
}

func (r *run) Cleanup(f func())                  { r.cleanups = append(r.cleanups, f) }
func (r *run) Error(args ...any)                 { r.errors = append(r.errors, fmt.Sprint(args...)) }
func (r *run) Errorf(format string, args ...any) { r.Error(fmt.Sprintf(format, args...)) }

func (r *run) end() string {
	for i := range r.cleanups {
		r.cleanups[len(r.cleanups)-1-i]()
	}
	return strings.Join(r.errors, "\n")
}

// withBystander puts another run's machine and network in a world. When t ends,
// they must be as they were, and all that there is.
func withBystander(t *testing.T, w *world) (providertest.Harness, providertest.Made) {
	other := &run{TB: t}
	harness := realcloud.Open(t.Context(), other, w.connect(theirScope), io.Discard).Harness(other)
	made, err := harness.Make(t.Context(), providertest.Spec{Name: "worker", Cluster: "ours", Address: true})
	must(t, err)
	resources, networks := w.Snapshot().Resources, maps.Clone(w.networks)
	t.Cleanup(func() {
		time.Sleep(time.Hour)
		if now := w.Snapshot().Resources; !reflect.DeepEqual(now, resources) || !maps.Equal(w.networks, networks) {
			t.Errorf("the cloud has\n%v %v, want\n%v %v", now, w.networks, resources, networks)
		}
		for _, call := range w.Calls() {
			if call.Unknown {
				t.Errorf("the simulator does not model %+v", call)
			}
		}
	})
	return harness, made
}

func onEachCloud(t *testing.T, test func(*testing.T, *world)) {
	for cloud, newWorld := range worlds() {
		t.Run(cloud, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t)
				withBystander(t, w)
				test(t, w)
			})
		})
	}
}

func TestConformance(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes every machine through the SDKs")
	}
	for cloud, newWorld := range worlds() {
		t.Run(cloud, func(t *testing.T) {
			// A bubble cannot hold subtests, so here each test has a scope of its own.
			providertest.Run(t, providertest.Suite{New: func(t *testing.T) providertest.Harness {
				w := newWorld(t)
				withBystander(t, w)
				return realcloud.Open(context.WithoutCancel(t.Context()), t, w.connect(ourScope), io.Discard).Harness(t)
			}})
		})
	}
}

func TestEachTestFindsTheScopeEmpty(t *testing.T) {
	onEachCloud(t, func(t *testing.T, w *world) {
		scope, before := realcloud.Open(context.WithoutCancel(t.Context()), t, w.connect(ourScope), io.Discard), len(w.Snapshot().Resources)
		for range 2 {
			test := &run{TB: t}
			_, err := scope.Harness(test).Make(t.Context(), fullest())
			must(t, err)
			if failures := test.end(); failures != "" || len(w.Snapshot().Resources) != before {
				t.Errorf("a test leaves %q: %s", w.Snapshot().Names(), failures)
			}
		}
	})
}

func TestAnInterruptedRunRemovesItsScope(t *testing.T) {
	for after := time.Second; after < 8*time.Minute; after += 37 * time.Second {
		onEachCloud(t, func(t *testing.T, w *world) {
			ctx, interrupt := context.WithCancel(t.Context())
			process := &run{TB: t}
			harness := realcloud.Open(ctx, process, w.connect(ourScope), io.Discard).Harness(process)
			time.AfterFunc(after, interrupt)
			_, _ = harness.Make(t.Context(), fullest()) // It may be done by then.
			<-ctx.Done()
			if _, err := harness.Truth(t.Context()); !errors.Is(err, context.Canceled) {
				t.Errorf("after %v: the test would go on: %v", after, err)
			}
			if failures := process.end(); failures != "interrupted" {
				t.Errorf("after %v: %s", after, failures)
			}
		})
	}
}

func TestACreateThatLandsLateIsRemoved(t *testing.T) {
	onEachCloud(t, func(t *testing.T, w *world) {
		harness := realcloud.Open(context.WithoutCancel(t.Context()), t, w.connect(ourScope), io.Discard).Harness(t)
		w.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Create, cloudsim.Disk), LandAfter: 3 * time.Minute})
		if _, err := harness.Make(t.Context(), fullest()); err == nil {
			t.Error("the create did not fail")
		}
	})
}

func TestAFailedRemovalIsReportedAndCanBeRepeated(t *testing.T) {
	onEachCloud(t, func(t *testing.T, w *world) {
		var out strings.Builder
		name, process := ourScope, &run{TB: t}
		_, err := realcloud.Open(t.Context(), process, w.connect(name), &out).Harness(process).Make(t.Context(), fullest())
		must(t, err)
		if text := out.String(); !strings.Contains(text, "COST MONEY") || !strings.Contains(text, "REMOVE="+string(name)) {
			t.Errorf("the run begins with %s", text)
		}
		repaired := time.Now().Add(3 * time.Hour)
		w.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.Writes(), cloudsim.Until(repaired)), Refuse: cloudsim.Denied()})
		if failures := process.end(); !strings.Contains(failures, "NOT removed") || !strings.Contains(failures, "REMOVE="+string(name)) {
			t.Errorf("the run ends with %s", failures)
		}
		time.Sleep(time.Until(repaired))
		for range 2 {
			must(t, realcloud.Remove(t.Context(), w.connect(name), io.Discard))
		}
	})
}

func TestAKilledRunsScopeIsRemovedByName(t *testing.T) {
	onEachCloud(t, func(t *testing.T, w *world) {
		name, killed := realcloud.NewName(), &run{TB: t}
		_, err := realcloud.Open(t.Context(), killed, w.connect(name), io.Discard).Harness(killed).Make(t.Context(), fullest())
		must(t, err)
		calls := len(w.Calls())
		for _, slip := range []realcloud.Name{"", "mgtest-", "mgtest-*", "mgtest-.*", "production", name[:len(name)-1]} {
			if err := realcloud.Remove(t.Context(), w.connect(slip), io.Discard); err == nil || len(w.Calls()) > calls {
				t.Errorf("%q is taken for a scope", slip)
			}
		}
		must(t, realcloud.Remove(t.Context(), w.connect(name), io.Discard))
	})
}

func TestTheProviderCannotReachOutOfTheScope(t *testing.T) {
	for cloud, newWorld := range worlds() {
		synctest.Test(t, func(t *testing.T) {
			w, process := newWorld(t), &run{TB: t}
			other, bystander := withBystander(t, w)
			theirs, err := other.Provider(t.Context())
			must(t, err)
			engine, err := cleanup.New(theirs)
			must(t, err)
			seen, err := engine.Inspect(t.Context(), bystander.Machine)
			must(t, err)
			ours, err := realcloud.Open(t.Context(), process, w.connect(ourScope), io.Discard).Harness(process).Provider(t.Context())
			must(t, err)
			for _, r := range seen.Graph.Resources() {
				for _, r := range []graph.Resource{r, {Ref: r.Ref}} {
					if outcomes := ours.Apply(t.Context(), []cleanup.Action{{Verb: cleanup.Delete, Resource: r}}); cleanup.ClassOf(outcomes[0].Err) != cleanup.Denied {
						t.Errorf("%s: the delete of %v gives %v", cloud, r.Ref, outcomes[0].Err)
					}
				}
			}
			if failures := process.end(); !strings.Contains(failures, "not safe") {
				t.Errorf("%s: the test ends with %q", cloud, failures)
			}
		})
	}
}
