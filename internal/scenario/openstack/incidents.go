package openstack

import (
	"context"
	"errors"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/internal/scenario"
)

// incidents are the failures of creates and deletes that leave something behind.
func incidents() []scenario.Scenario {
	vmDelete := cloudsim.On(cloudsim.Delete, cloudsim.VM)
	unscheduled := func(s *openstacksim.Server) { s.Unscheduled = true }
	return []scenario.Scenario{
		story("whole-machine", "A server with a trunk, a subport, a floating IP and a volume, none of which goes with it.", func(w *world) {
			w.fullMachine()
			w.End = scenario.End{Within: 45 * time.Second, Never: cloudsim.All(cloudsim.On(cloudsim.Delete), cloudsim.Attempt(2))}
		}),
		story("nova-made-the-parts", "The port and the root volume have no name and no tag, and go with the server.", func(w *world) {
			w.mcmVM("m1", NovasParts)
			w.End = scenario.End{Within: 30 * time.Second}
		}),
		story("capi-machine", "Only the description of its port says whose the server is; its trunk's subport has no mark at all.", func(w *world) {
			w.capiVM()
			w.Made(w.AddPort(openstacksim.Port{Name: "vlan-100", Age: time.Hour}))
			w.Made(w.AddTrunk(openstacksim.Trunk{Name: "m1-0", Description: CAPIDescription(Cluster), Port: "m1-0", Subports: []string{"vlan-100"}}))
			w.End = scenario.End{Within: 45 * time.Second}
		}),
		story("delete-fails-after-its-204", "The delete is accepted and the server goes to ERROR, twice, with its port unbound. Polling alone would never end.", func(w *world) {
			w.fullMachine()
			w.Inject(cloudsim.Fault{When: cloudsim.All(vmDelete, cloudsim.FirstAttempts(2)), FailOperation: cloudsim.Internal()})
			w.End = scenario.End{Within: 3 * time.Minute}
		}),
		story("capi-delete-fails-and-unbinds-the-proof", "The failed delete has unbound the port that alone showed whose the server is.", func(w *world) {
			w.capiVM()
			w.Inject(cloudsim.Fault{When: cloudsim.All(vmDelete, cloudsim.Attempt(1)), FailOperation: cloudsim.Internal()})
			w.End = scenario.End{Within: 2 * time.Minute}
		}),
		story("no-valid-host", "The server is in ERROR and never took its port; its volume is only reserved.", func(w *world) {
			w.mcmVM("m1", unscheduled)
			w.End = scenario.End{Within: 45 * time.Second}
		}),
		story("capi-no-valid-host", "The same under Cluster API, where the provider ID shows whose the server is.", func(w *world) {
			w.named(w.capiVM(unscheduled))
			w.Machine.AllInstances = true
		}),
		story("refused-create-leaves-port-and-volume", "Nova refused the server, and what was made for it stays.", func(w *world) {
			spec := MCMServer(Cluster, "m1")
			w.Made(w.AddPort(spec.Ports[0].New))
			w.Made(w.AddVolume(spec.Volumes[0].New))
			w.End = scenario.End{Within: 15 * time.Second}
		}),
		story("capi-refused-create", "The volumes name no cluster, so the port that was made before them has to outlast them.", func(w *world) {
			spec := CAPIServer(Cluster, "m1")
			w.useCAPI()
			w.Made(w.AddPort(spec.Ports[0].New))
			w.Made(w.AddVolume(spec.Volumes[0].New))
			w.Made(w.AddVolume(spec.Volumes[1].New))
		}),
		story("volume-is-still-being-made", "Cinder refuses to delete a volume that is creating, in the words that it has for every refusal.", func(w *world) {
			w.Made(w.AddVolume(openstacksim.Volume{Name: "m1", Metadata: MCMMetadata(Cluster), Status: "creating"}))
			w.End = scenario.End{Within: 2 * time.Minute}
		}, func(c *openstacksim.Config) { c.Latencies.CreateDisk = cloudsim.Exactly(time.Minute) }),
		story("delete-overtakes-the-build", "The server is still being built.", func(w *world) {
			w.mcmVM("m1", func(s *openstacksim.Server) { s.Status, s.Age, s.Remaining = "BUILD", 10*time.Second, time.Minute })
			w.Machine.LastCreate = w.now()
		}),
		story("vm-lands-after-teardown-began", "The create has not reached Nova when the teardown first looks.", func(w *world) {
			w.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Create, cloudsim.VM), LandAfter: 40 * time.Second})
			spec := servers.CreateOpts{Name: "m1", FlavorRef: "small", ImageRef: openstacksim.Image, Metadata: MCMMetadata(Cluster)}
			if err := servers.Create(context.Background(), Config(w.Sim).Compute, spec, nil).Err; !errors.Is(err, cloudsim.ErrConnectionBroken) {
				w.Check(errors.Join(errors.New("the create was not cut off"), err))
			}
			w.Machine.LastCreate = w.now()
			w.End = scenario.End{Waits: cleanup.WaitSettling, Also: removed(cloudsim.VM, "m1")}
		}),
		story("two-servers-of-one-name", "A repeated create has made a twin. Both go.", func(w *world) {
			w.mcmVM("m1")
			w.mcmVM("m1", NovasParts)
		}),
		story("cascaded-volume-outlasts-its-server", "The root volume is still deleting long after the server has gone.", func(w *world) {
			w.mcmVM("m1", NovasParts)
			w.End = scenario.End{Waits: cleanup.WaitDeleting, Within: 3 * time.Minute}
		}, func(c *openstacksim.Config) { c.Latencies.DeleteDisk = cloudsim.Exactly(2 * time.Minute) }),
		story("cascade-fails-in-silence", "Nova's delete of the root volume ends in error_deleting, and nobody is told. It needs an operator.", func(w *world) {
			w.capiVM(func(s *openstacksim.Server) {
				s.Volumes[0].New.Metadata = map[string]string{"fault-delete-failures": "1"}
			})
			w.End = scenario.End{Left: []string{"disk/m1-root"}, Blocked: cleanup.BlockedRefused}
		}),
		story("snapshot-stops-the-cascade", "Cinder refuses Nova's delete of a volume that has a snapshot, and the snapshot is not ours to delete.", func(w *world) {
			w.mcmVM("m1", NovasParts, func(s *openstacksim.Server) { s.Volumes[0].New.Snapshots = 1 })
			w.End = scenario.End{Left: []string{"disk/"}, Blocked: cleanup.BlockedRefused}
		}),
		story("volume-reserved-for-a-server-that-is-gone", "An attachment has outlived its server, and does not show on the volume.", func(w *world) {
			w.Made(w.AddVolume(openstacksim.Volume{Name: "m1", Metadata: MCMMetadata(Cluster), Age: day, ReservedFor: goneServer}))
			w.NeedsMemory = true
			w.End = scenario.End{Within: 3 * time.Minute}
		}),
		story("volume-in-use-by-a-server-that-is-gone", "The server's host was down when it was deleted, and the volume was never detached.", func(w *world) {
			w.Made(w.AddVolume(openstacksim.Volume{Name: "m1", Metadata: MCMMetadata(Cluster), Age: day, AttachedTo: goneServer}))
			w.NeedsMemory = true
			w.End = scenario.End{Within: 3 * time.Minute}
		}),
		story("rest-fails-after-vm-has-gone", "Each delete after the server's is refused, dropped, and loses its reply.", func(w *world) {
			w.fullMachine()
			rest := cloudsim.On(cloudsim.Delete, cloudsim.Disk, cloudsim.IP, cloudsim.NIC, openstacksim.KindTrunk)
			w.Inject(cloudsim.Fault{When: cloudsim.All(rest, cloudsim.Attempt(1)), Refuse: cloudsim.Internal()},
				cloudsim.Fault{When: cloudsim.All(rest, cloudsim.Attempt(2)), DropRequest: true},
				cloudsim.Fault{When: cloudsim.All(rest, cloudsim.Attempt(3)), LoseReply: true})
			w.End = scenario.End{Waits: cleanup.WaitUnavailable, Within: 5 * time.Minute}
		}),
		story("evicted-in-mid-teardown", "The server vanishes between the read and the delete.", func(w *world) {
			w.fullMachine()
			w.Inject(cloudsim.Fault{When: cloudsim.All(vmDelete, cloudsim.Attempt(1)), Before: func() { _ = w.Evict("m1", cloudsim.EvictDelete) }})
		}),
	}
}
