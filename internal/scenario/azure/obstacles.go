package azure

import (
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/providers/azure"
)

// obstacles holds the cases in which Azure is slow, refuses, or does not answer.
func obstacles() []scenario.Scenario {
	writes, vmDelete := cloudsim.Writes(), cloudsim.On(cloudsim.Delete, cloudsim.VM)
	plainDeleteHangs := cloudsim.Fault{When: func(c cloudsim.Call) bool { return vmDelete(c) && !c.Forced }, Takes: 30 * day}
	forceCutsIn := func(c *azuresim.Config) { c.Switches.ForceJoinsRunningDelete = false }
	return []scenario.Scenario{
		story("locked-vm", "A lock on the VM blocks it, and everything stays with it.", func(w *world) {
			w.mcmVM("m1", false)
			w.lock(w.find(cloudsim.VM, "m1").ID, azuresim.CanNotDelete)
			w.End = scenario.End{Left: mcmParts("m1"), Blocked: cleanup.BlockedLocked}
		}),
		story("locked-disk", "A lock on one disk stops nothing else.", func(w *world) {
			w.capiVM()
			w.lock(w.find(cloudsim.Disk, "m1_OSDisk").ID, azuresim.ReadOnly)
			w.End = scenario.End{Left: []string{"disk/m1_OSDisk"}, Blocked: cleanup.BlockedLocked}
		}),
		story("disk-being-exported", "A disk has an active SAS, which is not the library's to revoke.", func(w *world) {
			w.Made(w.AddDisk(azuresim.Disk{Name: "m1-os-disk", Tags: mcmTags(), ActiveSAS: true}))
			w.End = scenario.End{Left: []string{"disk/m1-os-disk"}, Blocked: cleanup.BlockedRefused, Never: writes}
		}),
		story("vm-may-not-be-read", "A denied read is not an absent VM.", func(w *world) {
			w.mcmVM("m1", true)
			w.Made(w.AddNIC(azuresim.NIC{Name: "m1-spare", Tags: mcmTags()}))
			w.Machine.Expect = append(w.Machine.Expect, cleanup.Expected{Kind: "nic", Name: "m1-spare"})
			w.Inject(cloudsim.Fault{When: cloudsim.Reads(cloudsim.VM), Refuse: cloudsim.Denied()})
			w.End = scenario.End{Left: w.Snapshot().Names(), Blocked: cleanup.BlockedDenied, Never: writes}
		}),
		story("attached-disk-may-not-be-read", "A disk that cannot be read may be a volume that would cascade.", func(w *world) {
			w.mcmVM("m1", true)
			w.Inject(cloudsim.Fault{When: cloudsim.Reads(cloudsim.Disk), Refuse: cloudsim.Denied()})
			w.End = scenario.End{Left: mcmParts("m1"), Blocked: cleanup.BlockedDenied, Never: writes}
		}),
		story("address-may-not-be-read", "A failed read stops only what depends on it.", func(w *world) {
			w.capiVM()
			w.Inject(cloudsim.Fault{When: cloudsim.Reads(cloudsim.IP), Refuse: cloudsim.Denied()})
			w.End = scenario.End{Left: []string{"nic/m1-nic", "ip/pip-m1"}, Blocked: cleanup.BlockedDenied}
		}),
		story("wrong-kind-of-404", "A 404 that is not about the resource does not show it to be gone.", func(w *world) {
			w.mcmVM("m1", true)
			w.Inject(cloudsim.Fault{Refuse: &cloudsim.Failure{Status: 404, Code: "SubscriptionNotFound"}})
			w.End = scenario.End{Left: mcmParts("m1"), Blocked: cleanup.BlockedRefused}
		}),
		story("group-being-deleted", "The resource group refuses writes for minutes, and then is gone.", func(w *world) {
			w.mcmVM("m1", false)
			w.Check(w.DeleteResourceGroup(azuresim.DefaultResourceGroup))
			w.End = scenario.End{Waits: cleanup.WaitBusy, Within: 5 * time.Minute}
		}),
		story("missing-group-looks-denied", "A role on the group went with it, and a 403 proves nothing.", func(w *world) {
			w.Check(w.DeleteResourceGroup(azuresim.DefaultResourceGroup))
			w.End = scenario.End{Blocked: cleanup.BlockedDenied}
		}, func(c *azuresim.Config) { c.RoleOnGroups, c.Latencies.DeleteGroup = true, cloudsim.Instant() }),
		story("throttled", "The first try of each call is throttled, with a Retry-After.", func(w *world) {
			w.capiVM()
			w.Inject(cloudsim.Fault{When: cloudsim.Attempt(1), Refuse: cloudsim.Throttled(40 * time.Second)})
			last := map[string]time.Time{}
			w.End = scenario.End{Waits: cleanup.WaitThrottled, Never: func(c cloudsim.Call) bool {
				key := c.Operation + c.Targets[0]
				early := c.Attempt == 2 && c.Verb != cloudsim.Poll && c.Time.Sub(last[key]) < 40*time.Second
				last[key] = c.Time
				return early
			}}
			w.NeedsMemory = true
		}),
		story("flaky-cloud", "A fifth of all calls fail, and some replies are lost.", func(w *world) {
			w.capiVM()
			w.Inject(cloudsim.Fault{When: cloudsim.Chance(0.2), Refuse: cloudsim.Internal()}, cloudsim.Fault{When: cloudsim.Chance(0.1), LoseReply: true})
		}),
		story("reads-show-what-has-gone", "Reads show each resource for a minute and a half after its end.", func(w *world) {
			w.capiVM()
		}, func(c *azuresim.Config) { c.Staleness.ReadShowsDeleted = cloudsim.Exactly(90 * time.Second) }),
		story("evicted-in-mid-teardown", "The VM vanishes between the read and the delete.", func(w *world) {
			w.capiVM()
			w.Inject(cloudsim.Fault{When: cloudsim.All(vmDelete, cloudsim.Attempt(1)), Before: func() { _ = w.Evict("m1", cloudsim.EvictDelete) }})
		}),
		story("hung-delete-is-forced", "A delete outlasts the limit.", func(w *world) {
			w.mcmVM("m1", false)
			w.Inject(plainDeleteHangs)
			w.NeedsMemory = true
			w.End = scenario.End{Forced: true, Within: 13 * time.Minute}
		}, forceCutsIn),
		story("hung-delete-with-volume-is-not-forced", "A delete outlasts the limit while a persistent volume is attached.", func(w *world) {
			w.mcmVM("m1", false)
			w.attach(azuresim.Disk{Name: "pvc-1", Tags: csiTags()}, 1, false)
			w.Inject(plainDeleteHangs)
			w.NeedsMemory = true
			w.End = scenario.End{Left: w.Snapshot().Names(), Blocked: cleanup.BlockedForceWithheld}
		}),
		story("grace-period-is-not-stuck", "The VM is configured to take 15 minutes over its delete.", func(w *world) {
			w.mcmVM("m1", true, func(vm *azuresim.VM) { vm.GracePeriod = 15 * time.Minute })
			w.End = scenario.End{Never: cloudsim.All(vmDelete, cloudsim.Attempt(2)), Within: 18 * time.Minute}
		}),
		story("force-never", "A Failed VM goes by the plain delete when the policy forbids force.", func(w *world) {
			w.mcmVM("m1", false, stuck)
			w.Options = []cleanup.Option{cleanup.WithForce(cleanup.ForceNever)}
		}),
		story("operations-give-404", "A poll's 404 says nothing about a delete that is slow and then fails.", func(w *world) {
			w.capiVM()
			w.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Poll), Refuse: &cloudsim.Failure{Status: 404, Code: "NotFound"}},
				cloudsim.Fault{When: cloudsim.All(vmDelete, cloudsim.Attempt(1)), Takes: 3 * time.Minute, FailOperation: cloudsim.Internal()})
			w.NeedsMemory = true
			w.End = scenario.End{Forced: true}
		}),
		story("failing-deletes-keep-to-the-vms-limits", "Compute allows one VM four deletes and twelve reads a minute.", func(w *world) {
			w.mcmVM("m1", false)
			w.Inject(cloudsim.Fault{When: vmDelete, Takes: time.Second, FailOperation: cloudsim.Internal()})
			w.Options, w.NeedsMemory = []cleanup.Option{cleanup.WithForce(cleanup.ForceNever)}, true
			w.End = scenario.End{Left: mcmParts("m1"), Blocked: cleanup.BlockedForceWithheld, Never: func(c cloudsim.Call) bool { return c.Throttled }}
		}),
		story("disk-stays-deleting", "A disk's delete goes on for days, and needs a person (microsoft/AzureStorageExplorer#7937).", func(w *world) {
			w.Made(w.AddDisk(azuresim.Disk{Name: "m1-os-disk", Tags: mcmTags(), Age: day}))
			w.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.Disk), Takes: 30 * day})
			w.NeedsMemory = true
			w.End = scenario.End{Left: []string{"disk/m1-os-disk"}, Blocked: cleanup.BlockedOverdue}
		}),
		story("locked-group", "A lock on the resource group holds for all in it.", func(w *world) {
			w.mcmVM("m1", false)
			w.lock(azuresim.DefaultResourceGroup, azuresim.ReadOnly)
			w.End = scenario.End{Left: mcmParts("m1"), Blocked: cleanup.BlockedLocked}
		}),
		story("deallocated-by-an-eviction", "The VM stays, its disks read Reserved, and a volume is set to cascade.", func(w *world) {
			w.mcmVM("m1", false)
			w.attach(azuresim.Disk{Name: "pvc-1", Tags: csiTags()}, 1, true)
			w.Check(w.Evict("m1", cloudsim.EvictStop))
			w.End = scenario.End{Left: []string{"disk/pvc-1"}}
		}),
		story("pages-of-one", "Only the search finds the NICs, on a page each.", func(w *world) {
			for _, name := range []string{"m1-nic-0", "m1-nic-1", "m1-nic-2"} {
				w.Made(w.AddNIC(azuresim.NIC{Name: name, Tags: capiTags(name), Age: day}))
			}
			w.Machine = azure.CAPIMachine(azure.CAPIOwner(Cluster), "m1", nil)
		}, func(c *azuresim.Config) { c.PageSize = 1 }),
	}
}
