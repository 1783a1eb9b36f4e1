package mcm_test

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func twins(t *testing.T) *fixture {
	t.Helper()
	return newFixture(t, vm("a", graph.Present), part(graph.Disk, "a-disk", "a"), vm("b", graph.Present), part(graph.Disk, "b-disk", "b"))
}

func TestARealMachineTakesEveryInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := twins(t)
		f.machine.Spec.ProviderID = "fake:///a"
		f.deleteUntilDone()
		f.wantLeft()
	})
}

func TestAnOrphanRequestTakesOneInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := twins(t)
		f.wantCode(f.deleteOrphan("fake:///b"), codes.OK)
		f.wantLeft("a", "a-disk")
	})
}

func TestAnOrphanRequestWithNoIDTakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := twins(t)
		f.wantCode(f.deleteOrphan(""), codes.InvalidArgument)
		f.wantLeft("a", "a-disk", "b", "b-disk")
	})
}

func reservedFor(d time.Duration) func() error {
	end := time.Now().Add(d)
	return func() error {
		if time.Now().Before(end) {
			return &cleanup.Error{Class: cleanup.Reserved, Lasts: 180 * time.Second}
		}
		return nil
	}
}

func TestAnOrphanRequestOutlastsAReservationButEnds(t *testing.T) {
	for lasts, want := range map[time.Duration]codes.Code{180 * time.Second: codes.OK, time.Hour: codes.Unavailable} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, part(graph.NIC, "nic"))
			f.refuse = reservedFor(lasts)
			began := time.Now()
			f.wantCode(f.deleteOrphan("machinegraph://v1/leftovers/"+name), want)
			if took := time.Since(began); took < 180*time.Second || took > 6*time.Minute || (len(f.resources) == 0) != (want == codes.OK) {
				t.Errorf("it took %v and left %v", took, f.resources)
			}
		})
	}
}

func TestPacingCarriesOverFromCallToCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, part(graph.NIC, "nic"))
		f.refuse = reservedFor(180 * time.Second)
		took := f.deleteUntilDone()
		if calls := int(took / (5 * time.Second)); took > 210*time.Second || f.reads > calls*2/3 {
			t.Errorf("it took %v, with %d reads for MCM's %d calls", took, f.reads, calls)
		}
	})
}

func TestARotatedSecretTakesEffectAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for class, want := range map[cleanup.Class]codes.Code{cleanup.Denied: codes.PermissionDenied, cleanup.Unknown: codes.Unavailable} {
			f := newFixture(t, part(graph.Disk, "disk"))
			f.onRead = func() {
				if f.readErr = nil; f.token != "new" {
					f.readErr = &cleanup.Error{Class: class}
				}
			}
			f.wantCode(f.delete(), want)
			f.secret.Data = map[string][]byte{"token": []byte("new")}
			f.wantCode(f.delete(), codes.Unavailable)
			f.wantLeft()
		}
	})
}

func TestOnlyARecentCreateIsWaitedFor(t *testing.T) {
	const settle = 5 * time.Minute
	ago := func(d time.Duration) metav1.Time { return metav1.NewTime(time.Now().Add(-d)) }
	for name, c := range map[string]struct {
		edit func(*v1alpha1.Machine)
		want time.Duration
	}{
		"no provider ID": {func(*v1alpha1.Machine) {}, settle},
		"an old machine": {func(m *v1alpha1.Machine) { m.Spec.ProviderID = "fake:///a" }, 0},
		"a young machine": {func(m *v1alpha1.Machine) {
			m.Spec.ProviderID, m.CreationTimestamp = "fake:///a", ago(10*time.Minute)
		}, settle},
		"a young machine whose Node has joined": {func(m *v1alpha1.Machine) {
			m.Spec.ProviderID, m.CreationTimestamp = "fake:///a", ago(10*time.Minute)
			m.Status.Conditions = []corev1.NodeCondition{{LastTransitionTime: ago(8 * time.Minute)}}
		}, 0},
		"a young machine that met an earlier one's Node": {func(m *v1alpha1.Machine) {
			m.Spec.ProviderID, m.CreationTimestamp = "fake:///a", ago(time.Minute)
			m.Status.Conditions = []corev1.NodeCondition{{LastTransitionTime: ago(time.Hour)}}
		}, settle},
		"an old machine whose VM was made late": {func(m *v1alpha1.Machine) {
			entry := metav1.ManagedFieldsEntry{Time: new(ago(0))}
			if err := json.Unmarshal([]byte(`{"f:spec":{"f:providerID":{}}}`), &entry.FieldsV1); err != nil {
				t.Error(err)
			}
			m.Spec.ProviderID, m.ManagedFields = "fake:///a", []metav1.ManagedFieldsEntry{entry}
		}, settle},
		"a create that went on after the deletion": {func(m *v1alpha1.Machine) {
			m.DeletionTimestamp = new(ago(time.Hour))
			m.Status.CurrentStatus = v1alpha1.CurrentStatus{Phase: v1alpha1.MachineTerminating, LastUpdateTime: ago(0)}
		}, settle},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.machine.DeletionTimestamp = new(ago(0))
			c.edit(f.machine)
			if took := f.deleteUntilDone(); took < c.want || took > c.want+10*time.Second {
				t.Errorf("%s: it took %v, want %v", name, took, c.want)
			}
		})
	}
}
