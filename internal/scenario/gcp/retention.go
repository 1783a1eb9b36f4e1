package gcp

import (
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/internal/scenario"
)

// retention holds the cases in which a disk of the machine may be meant to stay.
func retention() []scenario.Scenario {
	both := []string{"disk/m1", "disk/m1-1"}
	noAutoDelete := func(vm *gcpsim.Instance) { vm.Disks[0].AutoDelete, vm.Disks[1].AutoDelete = false, false }
	return []scenario.Scenario{
		story("spec-retains-its-disks", "The class has autoDelete off, and its disks would look like leftovers afterwards.", func(w *world) {
			w.mcmVM("m1", noAutoDelete)
			w.Machine = mcmMachine(false, false)
			w.End = scenario.End{Left: both, Kept: reasons{"m1": cleanup.KeptByCaller}, Also: allBearKeepMark}
		}),
		story("flags-alone-retain-disks", "With no spec, only autoDelete shows that the disks are to stay.", func(w *world) {
			w.mcmVM("m1", noAutoDelete)
			w.Machine = withoutSpec()
			w.End = scenario.End{Left: both, Also: allBearKeepMark}
		}),
		story("retained-disk-set-to-auto-delete", "The spec retains the second disk, and somebody has switched its flag on.", func(w *world) {
			w.mcmVM("m1")
			w.Machine = mcmMachine(true, false)
			w.End = scenario.End{Left: []string{"disk/m1-1"}, Waits: cleanup.WaitPreparing, Also: allBearKeepMark}
		}),
		story("claimed-disk-has-auto-delete-off", "The spec does not retain the boot disk, whatever its flag says.", func(w *world) {
			w.mcmVM("m1", func(vm *gcpsim.Instance) { vm.Disks[0].AutoDelete = false })
			w.End = scenario.End{Never: cloudsim.On(cloudsim.Update, cloudsim.VM)}
		}),
		story("retained-disks-outlive-an-eviction", "The instance went by itself, and its flags with it.", func(w *world) {
			w.mcmVM("m1", noAutoDelete)
			w.Check(w.Evict("m1", cloudsim.EvictDelete))
			w.Machine = mcmMachine(false, false)
			w.End = scenario.End{Left: both, Never: cloudsim.On(cloudsim.Delete)}
		}),
		story("lone-disk-without-spec-is-reported", "With no spec and no instance, nothing shows whether the disk was retained.", func(w *world) {
			w.Made(w.AddDisk(gcpsim.Disk{Name: "m1", Labels: mcmLabels()}))
			w.Machine = withoutSpec()
			w.End = scenario.End{Left: []string{"disk/m1"}, Kept: reasons{"m1": cleanup.KeptMaybeRetained}, Never: cloudsim.Writes()}
		}),
		story("lone-disk-when-nothing-is-retained", "The caller has no spec, and says that none retains a disk.", func(w *world) {
			w.Made(w.AddDisk(gcpsim.Disk{Name: "m1", Labels: mcmLabels(), State: "FAILED"}))
			w.Machine = withoutSpec()
			w.Machine.NothingRetained = true
		}),
		story("keep-mark-refused", "A retained disk cannot be marked, and a sweep would take it once the instance has gone.", func(w *world) {
			w.mcmVM("m1", noAutoDelete)
			w.Machine = withoutSpec()
			w.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Update), Refuse: cloudsim.Denied()})
			w.End = scenario.End{Left: parts("m1"), Blocked: cleanup.BlockedKeepMark, Never: cloudsim.On(cloudsim.Delete)}
		}),
	}
}
