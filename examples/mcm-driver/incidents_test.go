package main

import (
	"slices"
	"testing"
	"time"

	"github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/examples/shared/kubetest"
)

func azureTags() map[string]string {
	return map[string]string{"kubernetes.io-cluster-" + cluster: "1", "kubernetes.io-role-node": "1"}
}

func azureParts() []string {
	return []string{"vm/" + worker, "nic/" + worker + "-nic", "disk/" + worker + "-os-disk", "disk/" + worker + "-0-data-disk"}
}

func newAzure(t *testing.T, latencies azuresim.Latencies, diskGB int32) (*world, *azuresim.Sim) {
	t.Helper()
	sim := azuresim.New(azuresim.Config{Config: kubetest.Fast(), Latencies: latencies})
	return newWorld(t, sim, providerSpec{Cloud: "azure", DiskGB: diskGB}), sim
}

func TestLeftoversOfARefusedCreateDoNotBlockTheRetry(t *testing.T) {
	w, sim := newAzure(t, azuresim.Latencies{}, 0)
	// Azure makes no VM over an OS disk that exists.
	staged := make(chan error, 1)
	sim.Inject(cloudsim.Fault{
		When: cloudsim.All(cloudsim.On(cloudsim.Create, cloudsim.VM), cloudsim.Attempt(1)), Refuse: cloudsim.NoCapacity(),
		After: func() {
			_, err := sim.AddDisk(azuresim.Disk{Name: worker + "-os-disk", Tags: azureTags(), FromImage: true})
			staged <- err
		},
	})
	w.start()
	w.create("")
	w.awaitPhase(v1alpha1.MachineAvailable)
	w.must(<-staged)
	w.must(kubetest.Holds(sim, azureParts()...))
	if disks, nics := len(w.removals(cloudsim.Disk)), len(w.removals(cloudsim.NIC)); disks != 1 || nics != 0 {
		t.Errorf("%d disks and %d NICs were cleared, want the disk gone and the NIC reused", disks, nics)
	}
	w.delete()
	w.awaitGone()
}

func TestVMThatNeverCameUpIsReplacedAndNotAdopted(t *testing.T) {
	w, sim := newAzure(t, azuresim.Latencies{}, 0)
	sim.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Create, cloudsim.VM), cloudsim.Attempt(1)), FailOperation: cloudsim.NoCapacity()})
	w.start()
	w.create("")
	w.awaitPhase(v1alpha1.MachineAvailable)
	if vm, _ := sim.Snapshot().Find(cloudsim.VM, worker); vm.State != "Succeeded" || len(w.removals(cloudsim.VM)) != 1 {
		t.Errorf("the VM is %q and has %d forerunners, want a sound one in place of the failed one", vm.State, len(w.removals(cloudsim.VM)))
	}
	w.delete()
	w.awaitGone()
}

func TestFailedVMThatRefusesUpdatesIsForced(t *testing.T) {
	w, sim := newAzure(t, azuresim.Latencies{}, 0)
	w.made(sim.AddNIC(azuresim.NIC{Name: worker + "-nic", Tags: azureTags()}))
	w.made(sim.AddVM(azuresim.VM{
		Name: worker, Tags: azureTags(), Age: 72 * time.Hour, Failed: true, MarkedForDeletion: true,
		NICs:   []azuresim.Ref{{Name: worker + "-nic"}},
		OSDisk: azuresim.VMDisk{Name: worker + "-os-disk"}, DataDisks: []azuresim.VMDisk{{Name: worker + "-0-data-disk"}},
	}))
	w.create("azure:///" + azuresim.DefaultLocation + "/" + worker)
	w.start()
	w.awaitPhase(v1alpha1.MachineAvailable)
	w.must(kubetest.Holds(sim, azureParts()...))

	w.delete()
	w.awaitGone()
	if vms := w.removals(cloudsim.VM); len(vms) != 1 || !vms[0].Forced {
		t.Errorf("removed %+v, want one VM, by force", vms)
	}
	if slices.ContainsFunc(sim.Calls(), cloudsim.On(cloudsim.Update, cloudsim.VM)) {
		t.Error("an update of the VM was tried")
	}
	kubetest.WantMetric(t, w.port, "machinegraph_forced_deletes_total 1")
}

func TestReservedNICOfAMachineThatNeverHadAVM(t *testing.T) {
	// The reservation outlasts MCM's steps before DeleteMachine, and a restart.
	w, sim := newAzure(t, azuresim.Latencies{NICReservation: cloudsim.Exactly(20 * time.Minute)}, 1)
	// With a target cluster, MCM asks for the VM's status on its way to DeleteMachine.
	target := []string{"--target-kubeconfig", server.Kubeconfig}
	kill := w.start(target...)
	w.create("")
	if m := w.awaitPhase(v1alpha1.MachineCrashLoopBackOff); m.Spec.ProviderID != "" {
		t.Fatalf("the Machine has the provider ID %s, though its disk is smaller than the image", m.Spec.ProviderID)
	}
	w.delete()
	kubetest.WantMetric(t, w.port, `machinegraph_machines_waiting{reason="Reserved"}`)
	w.must(kubetest.Holds(sim, "nic/"+worker+"-nic"))

	kill()
	w.start(target...)
	w.awaitGone()
}
