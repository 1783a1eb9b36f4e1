package openstack_test

import (
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

func capoPort(cluster, name string) sim.Port {
	return sim.Port{Name: name, Description: "Created by cluster-api-provider-openstack cluster " + cluster, Age: 2 * time.Hour}
}

func capoRoot(machine string) sim.Volume {
	return sim.Volume{Name: machine + "-root", Description: "Root volume for " + machine, Bootable: true, Age: 90 * time.Minute}
}

func capoServer(cluster, name string) sim.Server {
	return sim.Server{
		Name: name, Age: time.Hour,
		Ports:   []sim.PortAttachment{{New: capoPort(cluster, name+"-0")}},
		Volumes: []sim.VolumeAttachment{{New: capoRoot(name), DeleteOnTermination: true}},
	}
}

func capiWorker(spec *openstack.CAPISpec) cleanup.Machine {
	return openstack.CAPIMachine(openstack.CAPIOwner("ours", "default"), "worker", spec)
}

func TestOwnerTagsAreMetadataOrTags(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		twoTeams := f.id(f.AddPort(sim.Port{Name: "eth0", Tags: []string{"team=a", "team=b"}}))
		f.id(f.AddServer(sim.Server{Name: "worker", Tags: []string{"team=a"}, Age: time.Hour}))
		f.id(f.AddPort(sim.Port{Name: "eth0", Tags: []string{"team=a"}}))
		f.id(f.AddVolume(sim.Volume{Name: "data", Metadata: map[string]string{"team": "a"}}))
		address := f.id(f.AddFloatingIP(sim.FloatingIP{Tags: []string{"team=a"}}))
		f.tearDown(cleanup.Machine{
			Name: "worker", Owner: cleanup.Owner{Tags: map[string]string{"team": "a"}},
			Expect: []cleanup.Expected{{Kind: graph.NIC, Name: "eth0"}, {Kind: graph.Disk, Name: "data"}, {Kind: graph.IP, Name: address}},
		}, twoTeams)
	})
}

func TestWhatAServiceOrAUserHasStays(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		server := f.id(f.AddServer(mcmServer("worker")))
		port := f.id(f.AttachPort(server, sim.PortAttachment{New: sim.Port{Name: "users"}}))
		pooled := sim.FloatingIP{Description: "Created by cluster-api-provider-openstack OpenStackFloatingIPPool p", Tags: classPortTags()}
		staying := []string{
			port, f.id(f.AddFloatingIP(pooled)), f.id(f.AddTrunk(sim.Trunk{Name: "worker", Port: port})),
			f.id(f.AddFloatingIP(sim.FloatingIP{Port: port, Description: "worker", Tags: classPortTags()})),
			f.id(f.AddPort(sim.Port{Name: "worker", Tags: classPortTags(), DeviceOwner: "Octavia", DeviceID: "lb-1"})),
			f.id(f.AddPort(sim.Port{Name: "worker", Tags: classPortTags(), DeviceOwner: "compute:nova", DeviceID: "../servers"})),
			f.id(f.AttachVolume(server, sim.VolumeAttachment{New: sim.Volume{Name: "worker"}})),
			f.id(f.AddVolume(sim.Volume{Name: "worker", Metadata: classTags(), FromSnapshot: true})),
		}
		m := mcmWorker()
		m.Expect = []cleanup.Expected{{Kind: graph.IP, Name: staying[1]}}
		f.tearDown(m, staying...)
	})
}

func TestAPortOfNovasThatMustStayBlocksItsServer(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		server := f.id(f.AddServer(mcmServer("worker")))
		m := mcmWorker()
		m.Keep = []string{f.id(f.AttachPort(server, sim.PortAttachment{ByNova: true}))}
		all := f.everything()
		f.wantBlocked(m, cleanup.BlockedWouldCascade, "ports that it made")
		f.wantLeft(all...)
	})
}

func TestAMarkForAnEarlierServerIsReplaced(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		spec := mcmServer("worker")
		spec.Ports[0].New.Tags = append(classPortTags(), cleanup.TagInstance+"="+sim.Image)
		m := mcmWorker()
		m.ProviderID = "openstack:///" + f.id(f.AddServer(spec))
		// Only the new mark ties the port to this server, and no engine makes a second pass.
		for range 30 {
			result, err := f.engine().Step(f.t.Context(), m)
			if result.Done || err != nil {
				break
			}
			time.Sleep(result.RetryAfter)
		}
		f.wantLeft()
	})
}

func TestCAPOsLeftoversGoByTheirPort(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddPort(capoPort("ours", "worker-storage")))
		f.id(f.AddVolume(capoRoot("worker")))
		f.id(f.AddVolume(sim.Volume{Name: "worker-etcd", Description: "Additional block device for worker"}))
		older := capoRoot("worker")
		older.Age = 3 * time.Hour
		staying := []string{f.id(f.AddVolume(older)), f.id(f.AddVolume(sim.Volume{Name: "worker-root"}))}
		m := capiWorker(&openstack.CAPISpec{PortSuffixes: []string{"storage"}, BlockDevices: []string{"etcd"}})

		// The port is the only proof, so it must not go while the volumes cannot.
		repair := f.Inject(cloudsim.Fault{When: cloudsim.Writes(cloudsim.Disk), Refuse: cloudsim.Denied()})
		f.wantBlocked(m, cleanup.BlockedDenied, "")
		repair()
		f.tearDown(m, staying...)
	})
}

func TestCAPOsPortOutlastsVolumesThatCannotBeRead(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddPort(capoPort("ours", "worker-0")))
		f.id(f.AddVolume(capoRoot("worker")))
		repair := f.Inject(cloudsim.Fault{When: cloudsim.Reads(cloudsim.Disk), Refuse: cloudsim.Denied()})
		f.wantBlocked(capiWorker(nil), cleanup.BlockedDenied, "")
		repair()
		f.tearDown(capiWorker(nil))
	})
}

func TestCAPOsVolumeStaysIfAPersonDetachedIt(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(capoServer("ours", "worker")))
		detached := f.id(f.AddVolume(sim.Volume{Name: "worker-etcd", Description: "Additional block device for worker", Age: time.Hour}))
		f.tearDown(capiWorker(&openstack.CAPISpec{BlockDevices: []string{"etcd"}}), detached)
	})
}

func TestCAPOsVolumeStaysIfAnotherClusterHasTheNameToo(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddPort(capoPort("ours", "worker-0")))
		f.tearDown(capiWorker(nil), f.id(f.AddPort(capoPort("theirs", "worker-0"))), f.id(f.AddVolume(capoRoot("worker"))))
	})
}

func TestCAPOsServerIsNeverPassedOverWhileItsPortsAreUnread(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(capoServer("ours", "worker")))
		all := f.everything()
		if result := f.run(capiWorker(nil), cleanup.WithoutKinds(graph.NIC)); !result.Stalled {
			t.Errorf("with ports switched off, the teardown ends %v", result)
		}
		repair := f.Inject(cloudsim.Fault{When: cloudsim.Reads(cloudsim.NIC), Refuse: cloudsim.Denied()})
		f.wantBlocked(capiWorker(nil), cleanup.BlockedDenied, "")
		f.wantLeft(all...)
		repair()
		f.tearDown(capiWorker(nil))
	})
}

// The failed delete unbinds the port, which took no mark. The volume's mark is then the only proof, and only for its own owner.
func TestCAPOsServerIsKnownByItsVolumesMark(t *testing.T) {
	for _, bySweep := range []bool{false, true} {
		inFixture(t, sim.Config{}, func(f *fixture) {
			f.id(f.AddServer(capoServer("ours", "worker")))
			all := f.everything()
			repair := f.Inject(
				cloudsim.Fault{When: cloudsim.Writes(cloudsim.NIC), Refuse: cloudsim.Denied()},
				cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM), FailOperation: cloudsim.Internal()})
			f.run(capiWorker(nil), cleanup.WithStuckAfter(time.Minute))
			repair()
			time.Sleep(time.Minute)
			f.tearDown(openstack.CAPIMachine(openstack.CAPIOwner("theirs", "default"), "worker", nil), all...)
			if bySweep {
				f.sweep(capiWorker(nil).Owner)
				f.wantLeft()
			} else {
				f.tearDown(capiWorker(nil))
			}
		})
	}
}

func TestTheProviderIDOfAnotherCAPOClustersServerBlocks(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		m := capiWorker(nil)
		m.ProviderID = "openstack:///" + f.id(f.AddServer(capoServer("theirs", "worker")))
		all := f.everything()
		f.wantBlocked(m, cleanup.BlockedNotOwned, "theirs")
		f.wantLeft(all...)
	})
}

func TestAFailedSearchForFloatingIPsHoldsBackThePort(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		address := f.id(f.AddFloatingIP(sim.FloatingIP{Description: "worker", Tags: classPortTags(), Port: f.id(f.AddPort(sim.Port{Name: "worker", Tags: classPortTags()}))}))
		repair := f.Inject(cloudsim.Fault{When: cloudsim.Reads(cloudsim.IP), Refuse: cloudsim.Denied()})
		f.wantBlocked(mcmWorker(), cleanup.BlockedDenied, "")
		if r, _ := f.Snapshot().Find(cloudsim.IP, address); len(r.Holders) != 1 {
			t.Errorf("the address has lost its port: %+v", r)
		}
		repair()
		f.tearDown(mcmWorker())
	})
}

func TestASoftDeletedTwinIsNotPassedOver(t *testing.T) {
	inFixture(t, sim.Config{SoftDelete: 24 * time.Hour}, func(f *fixture) {
		f.id(f.AddServer(sim.Server{Name: "worker", Metadata: classTags(), Age: time.Hour, Status: "SOFT_DELETED"}))
		m := mcmWorker()
		m.ProviderID, m.AllInstances = "openstack:///"+sim.Image, true
		f.wantBlocked(m, cleanup.BlockedRefused, "soft-deleted")
		time.Sleep(25 * time.Hour)
		f.tearDown(m)
	})
}
