package openstack

import (
	"net/http"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// obstacles holds the cases in which OpenStack refuses, lacks something, or does not answer.
func obstacles() []scenario.Scenario {
	writes, vmDelete := cloudsim.Writes(), cloudsim.On(cloudsim.Delete, cloudsim.VM)
	locked := func(w *world) {
		w.fullMachine(func(s *openstacksim.Server) { s.Locked = true })
		w.End = scenario.End{Left: w.Snapshot().Names(), Blocked: cleanup.BlockedLocked, Never: cloudsim.On(cloudsim.Delete)}
	}
	softly := func(c *openstacksim.Config) { c.SoftDelete = 7 * day }
	skipSoftDelete := func(c *openstack.Config) { c.SkipSoftDelete = true }
	disabledTrunk := func(w *world) {
		w.mcmVM("m1")
		w.Made(w.AddTrunk(openstacksim.Trunk{Name: "m1", Port: "m1", Disabled: true}))
	}
	return []scenario.Scenario{
		story("locked-server", "A lock blocks the server, and nothing is deleted.", locked),
		story("admin-would-pass-the-lock", "Nova would let an admin's token through the lock without a word.", locked, func(c *openstacksim.Config) { c.Admin = true }),
		story("soft-delete", "The cloud keeps a deleted server for a week, with its port and its volume. That is not done.", func(w *world) {
			w.mcmVM("m1")
			w.End = scenario.End{Left: parts("m1"), Blocked: cleanup.BlockedRefused, Never: cloudsim.All(vmDelete, cloudsim.Attempt(2))}
		}, softly),
		story("soft-deleted-server-is-not-listed", "An earlier delete has hidden the server, and nothing but its name leads to it.", func(w *world) {
			w.mcmVM("m1", NovasParts, func(s *openstacksim.Server) { s.Status = "SOFT_DELETED" })
			w.End = scenario.End{Left: w.Snapshot().Names(), Blocked: cleanup.BlockedRefused, Never: cloudsim.On(cloudsim.Delete)}
		}, softly),
		story("soft-delete-skipped", "The caller opts in to forceDelete, for a server that is soft-deleted already.", func(w *world) {
			w.fullMachine(func(s *openstacksim.Server) { s.Status = "SOFT_DELETED" })
			w.connect(skipSoftDelete)
			w.End = scenario.End{Forced: true, Within: 45 * time.Second}
		}, softly),
		story("error-deleting", "The volume's delete fails in its back end, and only an operator can go on.", func(w *world) {
			w.mcmVM("m1")
			w.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.Disk), FailOperation: cloudsim.Internal()})
			w.End = scenario.End{Left: []string{"disk/m1"}, Blocked: cleanup.BlockedRefused}
		}),
		story("disabled-trunk", "Neutron refuses to delete a trunk that is disabled, and so its parent port.", func(w *world) {
			disabledTrunk(w)
			w.End = scenario.End{Left: []string{"trunk/m1", "nic/m1"}, Blocked: cleanup.BlockedProtected}
		}),
		story("disabled-trunk-is-enabled", "The caller opts in to lifting protection.", func(w *world) {
			disabledTrunk(w)
			w.Options = []cleanup.Option{cleanup.WithLiftProtection()}
		}),
		story("no-trunk-extension", "This Neutron has no trunks.", func(w *world) {
			w.mcmVM("m1")
			w.End = scenario.End{Note: cleanup.NoteUnchecked, Within: 45 * time.Second}
		}, func(c *openstacksim.Config) { c.NoTrunks = true }),
		story("no-cinder", "This cloud has no volume service.", func(w *world) {
			w.mcmVM("m1", func(s *openstacksim.Server) { s.Volumes = nil })
			w.connect(func(c *openstack.Config) { c.Volume = nil })
			w.End = scenario.End{Note: cleanup.NoteUnchecked, Never: cloudsim.Reads(cloudsim.Disk)}
		}, func(c *openstacksim.Config) { c.NoCinder = true }),
		story("old-microversions", "This Nova shows neither tags nor locks, and this Cinder has no calls about attachments.", func(w *world) {
			w.fullMachine()
			w.End = scenario.End{Note: cleanup.NoteUnchecked}
		}, func(c *openstacksim.Config) { c.ComputeMicroversion, c.VolumeMicroversion = 8, 26 }),
		story("delete-already-under-way", "Somebody else's delete shows only in the task state.", func(w *world) {
			w.mcmVM("m1", func(s *openstacksim.Server) { s.Deleting, s.Remaining = true, time.Minute })
			w.End = scenario.End{Waits: cleanup.WaitDeleting, Never: vmDelete, Within: 100 * time.Second}
		}),
		story("hung-delete", "Nova has no delete that tries harder, so one that hangs needs a person.", func(w *world) {
			w.mcmVM("m1")
			w.Inject(cloudsim.Fault{When: vmDelete, Takes: 30 * day})
			w.NeedsMemory = true
			w.End = scenario.End{Left: parts("m1"), Blocked: cleanup.BlockedOverdue}
		}),
		story("deletes-have-no-effect", "Each first delete is accepted and changes nothing.", func(w *world) {
			w.fullMachine()
			w.VoidFirstDeletes()
		}),
		story("server-may-not-be-read", "A denied read is not an absent server.", func(w *world) {
			w.mcmVM("m1")
			w.Inject(cloudsim.Fault{When: cloudsim.Reads(cloudsim.VM), Refuse: cloudsim.Denied()})
			w.End = scenario.End{Left: parts("m1"), Blocked: cleanup.BlockedDenied, Never: writes}
		}),
		story("token-expires", "From the first delete on, every call gets 401.", func(w *world) {
			w.mcmVM("m1")
			w.ExpireCredentials(&cloudsim.Failure{Status: http.StatusUnauthorized, Message: "The request you have made requires authentication."})
		}),
		story("throttled", "A proxy throttles the first try of each call.", func(w *world) {
			w.mcmVM("m1")
			w.Inject(cloudsim.Fault{When: cloudsim.Attempt(1), Refuse: cloudsim.Throttled(3 * time.Second)})
			w.End = scenario.End{Waits: cleanup.WaitThrottled}
		}),
		story("flaky-cloud", "One call in twenty fails, and some replies are lost.", func(w *world) {
			w.fullMachine()
			w.Inject(cloudsim.Fault{When: cloudsim.Chance(0.05), Refuse: cloudsim.Internal()}, cloudsim.Fault{When: cloudsim.Chance(0.02), LoseReply: true})
		}),
		story("pages-of-one", "Every listing has a page for each item, and then an empty one.", func(w *world) {
			w.fullMachine()
			w.mcmVM("m1")
		}, func(c *openstacksim.Config) { c.PageSize = 1 }),
	}
}
