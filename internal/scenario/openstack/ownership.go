package openstack

import (
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// ownership holds the cases in which something looks like the machine's, and must stay.
func ownership() []scenario.Scenario {
	writes := cloudsim.Writes()
	// spare requires all that exists by now to stay.
	spare := func(w *world) { w.End = scenario.End{Left: w.Snapshot().Names(), Also: w.allStay()} }
	return []scenario.Scenario{
		story("names-that-the-filter-confuses", "Nova's name filter is a regular expression, and every service's ignores letter case.", func(w *world) {
			for _, name := range []string{"m10", "M1", "xm1"} {
				w.mcmVM(name)
			}
			spare(w)
			w.mcmVM("m1")
		}),
		story("namesake-in-another-cluster", "Another cluster's machine has the same name, and so have its port and its volume.", func(w *world) {
			w.Made(w.AddServer(MCMServer("other", "m1")))
			spare(w)
			w.mcmVM("m1")
		}),
		story("capi-namesake-in-another-cluster", "The same under Cluster API, where neither server bears any tag.", func(w *world) {
			w.Made(w.AddServer(CAPIServer("other", "m1")))
			spare(w)
			w.capiVM()
		}),
		story("namesake-in-another-project", "An admin's token reads another project's machine of the same name and cluster.", func(w *world) {
			w.mcmVM("m1", func(s *openstacksim.Server) { s.Project = "5a1e00000000400080000000000000ff" })
			spare(w)
			w.mcmVM("m1")
		}, func(c *openstacksim.Config) { c.Admin = true }),
		story("provider-id-spares-the-twin", "The provider ID names one of two servers, whose ports and volumes have one name too.", func(w *world) {
			w.mcmVM("m1")
			spare(w)
			w.named(w.mcmVM("m1"))
		}),
		story("foreign-parts-have-the-machines-name", "A port and a volume with the machine's name and no tag are somebody else's.", func(w *world) {
			port, volume := w.Made(w.AddPort(openstacksim.Port{Name: "m1"})), w.Made(w.AddVolume(openstacksim.Volume{Name: "m1"}))
			spare(w)
			w.End.Kept, w.End.Never = reasons{port.ID: cleanup.KeptUnproven, volume.ID: cleanup.KeptUnproven}, writes
		}),
		story("port-is-in-use-elsewhere", "Another server has the machine's port by now. Neutron would delete it all the same.", func(w *world) {
			port := w.Made(w.AddPort(openstacksim.Port{Name: "m1", Tags: MCMTags(Cluster), Age: day}))
			w.Made(w.AddServer(openstacksim.Server{Name: "other", Ports: []openstacksim.PortAttachment{{ID: port.ID}}}))
			spare(w)
			w.End.Kept, w.End.Never = reasons{"m1": cleanup.KeptHeldByOther}, writes
		}),
		story("port-is-taken-just-before-its-delete", "Another server takes the port between the read and the delete.", func(w *world) {
			w.Made(w.AddPort(openstacksim.Port{Name: "m1", Tags: MCMTags(Cluster), Age: day}))
			w.Made(w.AddServer(openstacksim.Server{Name: "other", Age: day}))
			spare(w)
			w.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.NIC), Before: func() {
				_, _ = w.AttachPort("other", openstacksim.PortAttachment{ID: "m1"}) // Only the first time finds it free.
			}})
		}),
		story("persistent-volume-stays", "A CSI volume is attached, with the cluster's tags and set to go with the server.", func(w *world) {
			w.mcmVM("m1")
			w.attach(openstacksim.Volume{Name: "pv-1", Metadata: scenario.Merged(MCMMetadata(Cluster), CSIMetadata(Cluster))}, true)
			w.End = scenario.End{Left: []string{"disk/pv-1"}, Kept: reasons{"pv-1": cleanup.KeptPersistentVolume}}
		}),
		story("foreign-volumes-stay", "A user has attached two volumes, one with delete_on_termination.", func(w *world) {
			w.mcmVM("m1")
			w.attach(openstacksim.Volume{Name: "data"}, true)
			w.attach(openstacksim.Volume{}, false)
			w.End = scenario.End{Left: []string{"disk/data", "disk/"}}
		}),
		story("flag-cannot-be-cleared-before-2.85", "This Nova cannot change delete_on_termination, so the server must stay.", func(w *world) {
			w.mcmVM("m1")
			w.attach(openstacksim.Volume{Name: "data"}, true)
			w.End = scenario.End{Left: w.Snapshot().Names(), Blocked: cleanup.BlockedWouldCascade, Never: cloudsim.On(cloudsim.Delete)}
		}, func(c *openstacksim.Config) { c.ComputeMicroversion = 79 }),
		story("restored-copy-stays", "A volume made from a snapshot has the root volume's name and metadata.", func(w *world) {
			w.Made(w.AddVolume(openstacksim.Volume{Name: "m1", Metadata: MCMMetadata(Cluster), FromSnapshot: true, Age: time.Hour}))
			spare(w)
			w.mcmVM("m1")
		}),
		story("users-port-and-floating-ip-stay", "A user has attached a port, and associated a floating IP with the machine's own.", func(w *world) {
			w.mcmVM("m1")
			w.Made(w.AttachPort("m1", openstacksim.PortAttachment{New: openstacksim.Port{Name: "storage", Age: 2 * day}}))
			w.Made(w.AddFloatingIP(openstacksim.FloatingIP{Address: address, Tags: MCMTags(Cluster), Port: "m1"}))
			w.End = scenario.End{Left: []string{"nic/storage", "ip/" + address}}
		}),
		story("floating-ip-known-only-through-its-port", "Its port's delete would lose the only link to a floating IP that the caller names.", func(w *world) {
			w.mcmVM("m1", NovasParts)
			port, _ := w.Snapshot().Find(cloudsim.NIC, "")
			w.Made(w.AddFloatingIP(openstacksim.FloatingIP{Address: address, Port: port.ID, Age: day}))
			w.Machine.Expect = append(w.Machine.Expect, cleanup.Expected{Kind: graph.IP, Name: address})
		}),
		story("foreign-subport-stays", "Somebody else's subport outlives the machine's trunk.", func(w *world) {
			w.mcmVM("m1")
			w.Made(w.AddPort(openstacksim.Port{Name: "theirs"}))
			w.Made(w.AddTrunk(openstacksim.Trunk{Name: "m1", Port: "m1", Subports: []string{"theirs"}}))
			w.End = scenario.End{Left: []string{"nic/theirs"}}
		}),
		story("reservation-of-a-live-server", "Another server is about to take the volume. Cinder would let its attachment be deleted.", func(w *world) {
			other := w.Made(w.AddServer(openstacksim.Server{Name: "other", Age: day}))
			w.Made(w.AddVolume(openstacksim.Volume{Name: "m1", Metadata: MCMMetadata(Cluster), Age: day, ReservedFor: other.ID}))
			spare(w)
			w.End.Kept, w.End.Never = reasons{"m1": cleanup.KeptHeldByOther}, writes
		}),
		story("caller-keeps-the-root-volume", "The caller keeps a volume that would cascade.", func(w *world) {
			w.capiVM()
			w.Machine.Keep = []string{"m1-root"}
			w.End = scenario.End{Left: []string{"disk/m1-root"}, Kept: reasons{"m1-root": cleanup.KeptByCaller}}
		}),
		story("provider-id-names-a-strangers-server", "The provider ID names a server of another cluster.", func(w *world) {
			w.named(w.Made(w.AddServer(MCMServer("other", "m1"))))
			spare(w)
			w.End.Blocked, w.End.Never = cleanup.BlockedNotOwned, writes
		}),
		story("trunks-and-floating-ips-switched-off", "The caller has no use for two kinds, and no call is about them.", func(w *world) {
			w.mcmVM("m1")
			w.Made(w.AddFloatingIP(openstacksim.FloatingIP{Address: address, Description: "m1", Tags: MCMTags(Cluster), Port: "m1"}))
			w.SwitchOff(openstack.Trunk, graph.IP)
			w.End = scenario.End{Left: []string{"ip/" + address}, Never: func(c cloudsim.Call) bool { return c.Kind == cloudsim.IP || c.Kind == openstacksim.KindTrunk }}
		}),
	}
}
