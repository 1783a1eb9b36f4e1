package importers

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// story stages a machine up to its deletion. Its result, if not nil, runs in place of the work that follows.
type story struct {
	name  string
	stage func(*world) (then func())
	// oursOnly is set where there is nothing of the provider's own to compare with.
	oursOnly bool
}

// provider is a Cluster API provider, and the stories to run in it.
type provider struct {
	name, roleFile string
	// setUp gives a world its cloud, its cluster, its object and its reconciler.
	setUp   func(*world)
	stories []story
}

// figures are those of one deletion, from the request until the object has gone.
type figures struct {
	took         time.Duration
	calls        int
	leaked, lost []string
}

func (f figures) String() string {
	var faults []string
	if len(f.leaked) > 0 {
		faults = append(faults, "leaks "+strings.Join(f.leaked, ", "))
	}
	if len(f.lost) > 0 {
		faults = append(faults, "destroys "+strings.Join(f.lost, ", "))
	}
	return fmt.Sprintf("%.0f s | %d | %s", f.took.Seconds(), f.calls, strings.Join(faults, "; "))
}

// TestDeletion runs each story with the provider's own delete, and then with ours, and prints the table of
// docs/cluster-api.md. Each way has an API server of its own, as the names there go into tags,
// and so into the simulator's dice.
func TestDeletion(t *testing.T) {
	providers := []provider{capa(t), capg(), capz()}
	var theirs, ours map[string]figures
	t.Run("theirs", func(t *testing.T) { theirs = runStories(t, providers, false) })
	t.Run("ours", func(t *testing.T) { ours = runStories(t, providers, true) })
	for _, p := range providers {
		for _, s := range p.stories {
			if row := p.name + ": " + s.name; !s.oursOnly && ours[row].calls > 0 {
				fmt.Printf("| %s | %s | %s |\n", row, theirs[row], ours[row])
			}
		}
	}
}

// runStories returns a map that is complete once the subtests have ended.
func runStories(t *testing.T, providers []provider, ours bool) map[string]figures {
	server, measured := startAPIServer(t), map[string]figures{}
	var mu sync.Mutex
	for _, p := range providers {
		manager := server.manager(t, strings.ToLower(p.name), p.roleFile)
		for i, s := range p.stories {
			if s.oursOnly && !ours {
				continue
			}
			t.Run(p.name+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				w := &world{
					T: t, admin: server, manager: manager, ours: ours, namespace: fmt.Sprint(strings.ToLower(p.name), i),
					clock: &steppingClock{now: time.Now().Add(-time.Hour)}, elsewhere: func() []string { return nil },
				}
				check(t, server.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}}))
				p.setUp(w)
				w.restart()
				f := w.measure(s.stage(w))
				mu.Lock()
				defer mu.Unlock()
				measured[p.name+": "+s.name] = f
			})
		}
	}
	return measured
}

// measure deletes the machine. Ours must leave exactly the survivors, at the moment when it lets the object go.
func (w *world) measure(then func()) (f figures) {
	began, earlier := w.clock.Now(), len(w.cloud.Calls())
	check(w.T, w.admin.Delete(w.Context(), w.stored()))
	if w.errs = 0; then != nil {
		then()
	}
	if w.work(w.Context(), 6*time.Hour, func() bool { return w.stored() == nil }); w.stored() != nil {
		w.Fatalf("the object has not gone: %v", w.lastErr)
	}
	f.took, f.calls = w.clock.Now().Sub(began), len(w.cloud.Calls())-earlier
	if atOnce, _ := w.judge(); w.ours && (len(atOnce) > 0 || w.errs > 0) {
		w.Errorf("the object went while %q existed, after %d errors", atOnce, w.errs)
	}
	w.wait(30 * time.Minute)
	if f.leaked, f.lost = w.judge(); w.ours && len(f.leaked)+len(f.lost) > 0 {
		w.Errorf("it leaked %q, and destroyed %q", f.leaked, f.lost)
	}
	if i := slices.IndexFunc(w.cloud.Calls(), func(c cloudsim.Call) bool { return c.Unknown }); i >= 0 {
		w.Errorf("the simulator does not model %+v", w.cloud.Calls()[i])
	}
	return f
}

// judge returns the kinds of what should not exist and does, and of what should and does not.
func (w *world) judge() (leaked, lost []string) {
	wanted := map[string]string{}
	for _, r := range w.survivors {
		wanted[r.UID] = string(r.Kind)
	}
	leaked = w.elsewhere()
	for _, r := range w.cloud.Snapshot().Resources {
		if wanted[r.UID] == "" {
			leaked = append(leaked, string(r.Kind))
		}
		delete(wanted, r.UID)
	}
	return slices.Compact(leaked), slices.Sorted(maps.Values(wanted))
}
