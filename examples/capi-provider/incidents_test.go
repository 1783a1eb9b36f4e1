package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/examples/shared/kubetest"
)

func TestProviderIDIsSavedWhileTheMachineIsNotReady(t *testing.T) {
	sim := awssim.New(awssim.Config{Config: kubetest.Fast(), Latencies: awssim.Latencies{CreateVM: cloudsim.Exactly(24 * time.Hour)}})
	w := newWorld(t, "aws", sim)
	w.start()
	w.create()
	m := w.await("Ready", capi.ReasonCreating)
	if vm, _ := sim.Snapshot().Find(cloudsim.VM, worker); m.Spec.ProviderID != "aws:///"+awssim.DefaultZone+"/"+vm.ID || m.Status.Initialization.Provisioned {
		t.Errorf("%+v and %+v, want the ID of %s and no readiness", m.Spec, m.Status, vm.ID)
	}
}

func TestUnrecordedProviderIDIsSavedBeforeTheVMGoes(t *testing.T) {
	sim := awssim.New(awssim.Config{Config: kubetest.Fast()})
	w := newWorld(t, "aws", sim)
	// The provider dies between the cloud's answer and its write of the ID.
	launched, killed := make(chan struct{}, 1), make(chan struct{})
	sim.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Create, cloudsim.VM), After: func() {
		launched <- struct{}{}
		<-killed
	}})
	kill := w.start()
	w.create()
	kubetest.Eventually(t, func() error {
		if len(launched) == 0 {
			return fmt.Errorf("no instance among %v", sim.Snapshot().Names())
		}
		return nil
	})
	kill()
	close(killed)
	w.patch(w.object(), `{"metadata":{"finalizers":["`+finalizer+`","example.com/hold"]}}`)
	w.delete()
	if m, err := w.machine(); err != nil || m.Spec.ProviderID != "" {
		t.Fatalf("the ID was recorded after all: %v, %+v", err, m.Spec)
	}

	vm, _ := sim.Snapshot().Find(cloudsim.VM, worker)
	want := "aws:///" + awssim.DefaultZone + "/" + vm.ID
	sim.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM), Before: func() {
		if m, err := w.machine(); err != nil || m.Spec.ProviderID != want {
			t.Errorf("as the VM's delete arrives the ID is %q (%v), want %s", m.Spec.ProviderID, err, want)
		}
	}})
	w.start()
	w.await("Deleting", capi.ReasonDeletionCompleted)
	w.must(kubetest.Holds(sim))
	w.awaitEvent("Normal", capi.ReasonProviderIDRecovered, want)
	kubetest.Eventually(t, func() error {
		if m, err := w.machine(); err != nil || m.Spec.ProviderID != want || !slices.Equal(m.Finalizers, []string{"example.com/hold"}) {
			return fmt.Errorf("in the end the ID is %q and the finalizers are %v (%w)", m.Spec.ProviderID, m.Finalizers, err)
		}
		return nil
	})
}

func TestMoveOfAPausedClusterLeavesTheVM(t *testing.T) {
	sim := azuresim.New(azuresim.Config{Config: kubetest.Fast()})
	w := newWorld(t, "azure", sim)
	w.start()
	w.create()
	w.spec = w.await("Ready", "Ready").Spec
	before, calls := sim.Snapshot().Names(), len(sim.Calls())

	// clusterctl pauses the Cluster, deletes the source object, and only then strips its finalizers.
	source := &clusterv1.Cluster{ObjectMeta: w.named(cluster)}
	w.patch(source, `{"spec":{"paused":true}}`)
	w.delete()
	kubetest.Eventually(t, func() error {
		// A deletion raises the generation, so this shows that the provider has seen it.
		m := w.await("Paused", "Paused")
		if seen := meta.FindStatusCondition(m.Status.Conditions, "Paused").ObservedGeneration; seen != m.Generation {
			return fmt.Errorf("the provider has seen generation %d of %d", seen, m.Generation)
		}
		return nil
	})
	w.patch(w.object(), `{"metadata":{"finalizers":null}}`)

	// The copy has another UID and no status, and takes up the same VM.
	w.create()
	w.await("Paused", "Paused")
	w.patch(source, `{"spec":{"paused":false}}`)
	w.await("Ready", "Ready")
	w.must(kubetest.Holds(sim, before...))
	if slices.ContainsFunc(sim.Calls()[calls:], cloudsim.Writes()) {
		t.Error("the move changed the cloud")
	}
	w.delete()
	w.awaitGone()
}

func TestBlockedDeleteClears(t *testing.T) {
	sim := azuresim.New(azuresim.Config{Config: kubetest.Fast()})
	w := newWorld(t, "azure", sim)
	w.start()
	w.create()
	w.await("Ready", "Ready")
	disk, _ := sim.Snapshot().Find(cloudsim.Disk, worker+"_data")
	unlock, err := sim.Lock(disk.ID, azuresim.CanNotDelete)
	w.must(err)

	w.delete()
	w.await("Ready", capi.ReasonDeletionBlocked)
	kubetest.Eventually(t, func() error {
		const want = "Blocked: disk worker-a_data (Locked, ScopeLocked)"
		if got := meta.FindStatusCondition(w.await("Deleting", "Locked").Status.Conditions, "Ready").Message; got != want {
			return fmt.Errorf("the message is %q, want %q", got, want)
		}
		return nil
	})
	w.must(kubetest.Holds(sim, "disk/"+disk.Name))
	w.awaitEvent("Warning", capi.ReasonDeletionBlocked, disk.Name)
	kubetest.WantMetric(t, w.port, `machinegraph_machines_blocked{reason="Locked"} 1`)

	unlock() // Nothing tells the provider: it must come back by itself.
	w.awaitGone()
	if text := kubetest.WantMetric(t, w.port, "machinegraph_time_to_clean_seconds_count 1"); strings.Contains(text, "machinegraph_machines_") {
		t.Errorf("the machine still counts:\n%s", text)
	}
}
