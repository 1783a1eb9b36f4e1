package azure

import (
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/providers/azure"
)

// fleets holds the cases in which a backup, a policy or a second name writes what looks like evidence.
func fleets() []scenario.Scenario {
	secondName := func(vm *azuresim.VM) { vm.Tags = with(vm.Tags, "kubernetes.io-cluster-former", "1") }
	return []scenario.Scenario{
		story("leaky-cluster",
			"For the tutorial: m1 has left a NIC and a disk, m2 would take a persistent volume with it, and m3 is healthy.",
			func(w *world) {
				w.Made(w.AddNIC(azuresim.NIC{Name: "m1-nic", Tags: mcmTags(), Age: 40 * day}))
				w.Made(w.AddDisk(azuresim.Disk{Name: "m1-os-disk", Tags: mcmTags(), Age: 40 * day, FromImage: true}))
				w.Made(w.AddDisk(azuresim.Disk{Name: "pvc-1", Tags: csiTags(), Age: 90 * day}))
				w.mcmVM("m2", true, func(vm *azuresim.VM) {
					vm.DataDisks = []azuresim.VMDisk{{Name: "pvc-1", Attach: true, Cascade: true}}
				})
				w.mcmVM("m3", true)
				w.End = scenario.End{Left: append(mcmParts("m3"), "vm/m2", "nic/m2-nic", "disk/m2-os-disk", "disk/pvc-1")}
			}),
		story("restored-disk-bears-the-machine-mark", "The backup was made after a teardown had marked the disk.", func(w *world) {
			w.mcmVM("m1", false, func(vm *azuresim.VM) {
				vm.DataDisks = append(vm.DataDisks, azuresim.VMDisk{Name: "scratch", LUN: 1, Cascade: true})
			})
			w.Made(w.AddDisk(azuresim.Disk{Name: "restored", Tags: w.MarkOn(&w.Errors, cloudsim.Disk, "scratch"), Snapshot: "nightly"}))
			w.End = scenario.End{Left: []string{"disk/restored"}}
		}),
		story("restored-disk-bears-a-creates-mark", "A create's mark is on everything that the create made, and so on each copy.", func(w *world) {
			mark := w.CreateMark(&w.Errors)
			w.Made(w.AddDisk(azuresim.Disk{Name: "spare", Tags: mark, Age: day}))
			w.Made(w.AddDisk(azuresim.Disk{Name: "restored", Tags: mark, Age: day, Snapshot: "nightly"}))
			w.End = scenario.End{Left: []string{"disk/restored"}}
		}),
		story("restored-disk-bears-an-unbound-mark", "The first release's teardown did not bind its mark to the disk.", func(w *world) {
			mark := with(w.CreateMark(&w.Errors), cleanup.TagInstance, "01d9a19d-1620-4832-82a9-82987c8beec4")
			w.Made(w.AddDisk(azuresim.Disk{Name: "scratch", Tags: mark, Age: day}))
			w.Made(w.AddDisk(azuresim.Disk{Name: "restored", Tags: mark, Age: day, Snapshot: "nightly"}))
			w.End = scenario.End{Left: []string{"disk/restored"}}
		}),
		story("replica-nic-bears-a-creates-mark", "Site Recovery has copied a NIC's tags to another group.", func(w *world) {
			mark := w.CreateMark(&w.Errors)
			w.Made(w.AddResourceGroup("recovery"))
			w.Made(w.AddNIC(azuresim.NIC{Name: "m1-nic", Tags: mark, Age: day}))
			w.Made(w.AddNIC(azuresim.NIC{Name: "m1-nic-replica", Group: "recovery", Tags: mark, Age: day}))
			w.End = scenario.End{Left: []string{"nic/m1-nic-replica"}}
		}),
		story("volume-inherits-the-groups-tags", "A policy has copied the cluster's tags to volumes, which cascade and lack the driver's usual tag.", func(w *world) {
			const claim = "pvc-0c5a6f0e-3f0b-4c53-9a55-1f1d8c2b7e11"
			w.mcmVM("m1", true)
			w.attach(azuresim.Disk{Name: claim, Tags: mcmTags()}, 1, true)
			w.attach(azuresim.Disk{Name: "in-tree", Tags: with(mcmTags(), "created-by", "kubernetes-azure-dd")}, 2, true)
			w.End = scenario.End{Left: []string{"disk/" + claim, "disk/in-tree"}}
		}),
		story("scratch-disk-added-after-boot", "The machine made disks for itself, and set them to cascade.", func(w *world) {
			w.mcmVM("m1", true)
			w.attach(azuresim.Disk{Name: "labelled", Tags: mcmTags()}, 1, true)
			w.attach(azuresim.Disk{Name: "scratch", Tags: map[string]string{"vm": w.find(cloudsim.VM, "m1").UID}}, 2, true)
			w.End = scenario.End{Never: cloudsim.On(cloudsim.Update, cloudsim.VM)}
		}),
		story("second-cluster-tag-blocks", "Nothing says that the second name is this cluster's.", func(w *world) {
			w.mcmVM("m1", false, secondName)
			w.End = scenario.End{Left: mcmParts("m1"), Blocked: cleanup.BlockedNotOwned, Never: cloudsim.Writes()}
		}),
		story("second-cluster-tag-with-both-names", "The caller gives both names.", func(w *world) {
			w.mcmVM("m1", false, secondName)
			w.Machine.Owner.Aliases = []map[string]string{azure.MCMOwner("former").Tags}
		}),
		story("second-cluster-tag-with-provider-id", "The provider ID settles it, also for the disks that copied the tag.", func(w *world) {
			w.mcmVM("m1", false, secondName)
			w.Machine.ProviderID = "azure:///" + azuresim.DefaultLocation + "/m1"
		}),
		story("second-cluster-tag-on-an-address", "Only the VM vouches for the tag, and the address's mark fails twice.", func(w *world) {
			w.vouchedAddress(with(mcmTags(), "kubernetes.io-cluster-former", "1"))
		}),
		story("another-machines-mark-on-an-address", "The VM bears it too, as all were made from one template.", func(w *world) {
			w.vouchedAddress(with(mcmTags(), cleanup.TagMachine, "template"))
		}),
		story("force-is-refused", "A Failed VM under maintenance control takes only a plain delete (kubernetes-sigs/cluster-api-provider-azure#2792).", func(w *world) {
			w.mcmVM("m1", false, func(vm *azuresim.VM) { vm.Failed, vm.MaintenanceControl = true, true })
			w.End = scenario.End{Forced: true, Note: cleanup.NoteForceRefused, Within: 2 * time.Minute}
		}),
		story("force-is-refused-on-a-healthy-vm", "The caller always forces.", func(w *world) {
			w.mcmVM("m1", true, func(vm *azuresim.VM) { vm.MaintenanceControl = true })
			w.Options = []cleanup.Option{cleanup.WithForce(cleanup.ForceAlways)}
			w.End = scenario.End{Forced: true, Note: cleanup.NoteForceRefused, Within: 2 * time.Minute}
		}),
		story("failed-nic-must-be-written-again", "Each delete of a Failed NIC or address fails until a PUT heals it (Azure/ARO-RP#2034).", func(w *world) {
			w.failedNetwork()
			w.End = scenario.End{Within: 4 * time.Minute}
		}),
		story("failed-nic-cannot-be-healed", "The PUT fails too.", func(w *world) {
			w.failedNetwork()
			w.Inject(cloudsim.Fault{When: cloudsim.Writes(cloudsim.NIC), FailOperation: cloudsim.Internal()})
			w.End = scenario.End{Left: []string{"nic/m1-nic", "ip/pip-m1"}, Blocked: cleanup.BlockedOverdue}
		}),
		story("deletes-without-effect", "Each first delete is accepted, succeeds, and changes nothing.", func(w *world) {
			w.capiVM()
			w.VoidFirstDeletes()
		}),
		story("credentials-expire", "From the VM's delete on, every call gets 401.", func(w *world) {
			w.mcmVM("m1", false)
			w.ExpireCredentials(&cloudsim.Failure{Status: 401, Code: "ExpiredAuthenticationToken", Message: "The access token has expired."})
		}),
	}
}

// failedNetwork seeds what is left of a CAPZ machine whose NIC and address read Failed.
func (w *world) failedNetwork() {
	w.Made(w.AddPublicIP(azuresim.PublicIP{Name: "pip-m1", Tags: capiTags("pip-m1"), Age: day, NeedsRewrite: true}))
	w.Made(w.AddNIC(azuresim.NIC{
		Name: "m1-nic", Tags: capiTags("m1-nic"), Age: day, NeedsRewrite: true, SecurityGroup: "nodes", PublicIPs: []azuresim.Ref{{Name: "pip-m1"}},
	}))
	w.Machine = azure.CAPIMachine(azure.CAPIOwner(Cluster), "m1", &azure.CAPISpec{PublicIP: true})
	w.NeedsMemory = true
}

// vouchedAddress seeds a VM, a NIC and an address that all have the same tags. The address's mark fails twice.
func (w *world) vouchedAddress(both map[string]string) {
	w.Made(w.AddPublicIP(azuresim.PublicIP{Name: "pip-m1", Tags: both, Age: day}))
	w.Made(w.AddNIC(azuresim.NIC{Name: "m1-nic", Tags: both, Age: day, PublicIPs: []azuresim.Ref{{Name: "pip-m1"}}}))
	w.Made(w.AddVM(azuresim.VM{Name: "m1", Tags: both, Age: day, Deallocated: true, NICs: []azuresim.Ref{{Name: "m1-nic"}}, OSDisk: azuresim.VMDisk{Name: "m1-os-disk"}}))
	w.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Update, cloudsim.IP), cloudsim.FirstAttempts(2)), Refuse: cloudsim.Internal()})
	w.Machine.ProviderID = "azure:///" + azuresim.DefaultLocation + "/m1"
	w.Machine.Expect = append(w.Machine.Expect, cleanup.Expected{Kind: graph.IP, Name: "pip-m1"})
}
