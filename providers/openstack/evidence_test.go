package openstack_test

import (
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

func capoEtcd() sim.Volume {
	return sim.Volume{Name: "worker-etcd", Description: "Additional block device for worker", Age: 90 * time.Minute}
}

func specWithEtcd() *openstack.CAPISpec { return &openstack.CAPISpec{BlockDevices: []string{"etcd"}} }

// restarts gives each pass a new engine.
func (f *fixture) restarts(m cleanup.Machine) (result cleanup.Result) {
	for range 60 {
		result, _ = f.engine().Step(f.t.Context(), m)
		if result.Done {
			break
		}
		time.Sleep(result.RetryAfter)
	}
	return result
}

func TestAVolumeThatAPersonPreservedStays(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s := capoServer("ours", "worker")
		v := f.id(f.AddVolume(capoEtcd()))
		s.Volumes = append(s.Volumes, sim.VolumeAttachment{ID: v, DeleteOnTermination: false})
		f.id(f.AddServer(s))
		f.tearDown(capiWorker(specWithEtcd()), v)
	})
}

func TestAUsersFloatingIPStaysWhateverItsDescription(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(mcmServer("worker")))
		f.tearDown(mcmWorker(), f.id(f.AddFloatingIP(sim.FloatingIP{Description: "worker", Port: "worker", Age: 1000 * time.Hour})))
	})
}

func TestASweepSparesAClusterNamedLikeTheNamespacedForm(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		live := cleanup.Live{Name: "eu-a", ProviderID: "openstack:///" + f.id(f.AddServer(capoServer("eu", "eu-a")))}
		f.id(f.AddServer(capoServer("prod-eu", "prod-eu-a")))
		all := f.everything()
		f.sweep(openstack.CAPIOwner("eu", "prod"), live)
		f.wantLeft(all...)
	})
}

func TestASweepSparesALiveMachinesPortWithASuffix(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		other := cleanup.Live{Name: "other", ProviderID: "openstack:///" + f.id(f.AddServer(capoServer("ours", "other")))}
		f.id(f.AddPort(capoPort("ours", "worker-0")))
		f.id(f.AddPort(capoPort("ours", "worker-sriov-1")))
		all := f.everything()
		f.sweep(capiWorker(nil).Owner, other, cleanup.Live{Name: "worker"})
		f.wantLeft(all...)
	})
}

func TestADetachedVolumeStaysThoughThePortsMarkIsRefused(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(capoServer("ours", "worker")))
		v := f.id(f.AddVolume(capoEtcd()))
		f.Inject(cloudsim.Fault{When: func(c cloudsim.Call) bool {
			return cloudsim.Writes(cloudsim.NIC)(c) && !cloudsim.On(cloudsim.Delete)(c)
		}, Refuse: cloudsim.Denied()})
		f.tearDown(capiWorker(specWithEtcd()), v)
	})
}

func TestADetachedVolumeStaysBesideADetachedPort(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(capoServer("ours", "worker")))
		f.id(f.AddPort(capoPort("ours", "worker-1")))
		f.tearDown(capiWorker(specWithEtcd()), f.id(f.AddVolume(capoEtcd())))
	})
}

func TestANamesakesVolumeStays(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddPort(capoPort("ours", "worker-0")))
		f.tearDown(capiWorker(nil), f.id(f.AddPort(capoPort("theirs", "worker-mgmt"))), f.id(f.AddVolume(capoRoot("worker"))))
	})
}

func TestARestoredRootVolumeGoes(t *testing.T) {
	for _, restart := range []bool{false, true} {
		t.Run(map[bool]string{false: "one-engine", true: "restarts"}[restart], func(t *testing.T) {
			inFixture(t, sim.Config{}, func(f *fixture) {
				s := mcmServer("worker")
				s.Volumes[0].New.Metadata["src_backup_id"] = sim.Image
				m := mcmWorker()
				m.ProviderID, m.AllInstances = "openstack:///"+f.id(f.AddServer(s)), true
				if restart {
					f.restarts(m)
				} else {
					f.run(m)
				}
				f.wantLeft()
			})
		})
	}
}

func TestNovasRootVolumeGoesThoughItWasNamed(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s := mcmServer("worker")
		s.Volumes = []sim.VolumeAttachment{{New: sim.Volume{Name: "worker-boot", Bootable: true}, ByNova: true, DeleteOnTermination: true}}
		f.id(f.AddServer(s))
		f.tearDown(mcmWorker())
	})
}

func TestAServerWithNoHostIsNotPassedOverBesideANamesake(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(capoServer("theirs", "worker")))
		s := capoServer("ours", "worker")
		s.Unscheduled = true
		f.id(f.AddServer(s))
		f.wantBlocked(capiWorker(nil), cleanup.BlockedNotOwned, "never took")
	})
}

func TestAServerWhosePortNamesNoClusterIsNotPassedOver(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s := capoServer("ours", "worker")
		s.Ports[0].New.Description = "primary"
		f.id(f.AddServer(s))
		f.wantBlocked(capiWorker(nil), cleanup.BlockedNotOwned, "names no cluster")
	})
}

func TestARecordedPortGoesWhateverItsDescription(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s := capoServer("ours", "worker")
		s.Ports[0].New.Description, s.Unscheduled = "primary", true
		server := f.id(f.AddServer(s))
		port, _ := f.Snapshot().Find(cloudsim.NIC, "worker-0")
		m := capiWorker(&openstack.CAPISpec{PortIDs: []string{port.ID}})
		m.ProviderID, m.AllInstances = "openstack:///"+server, true
		f.tearDown(m)
	})
}

func TestAnUnfinishedCreatesVolumesGoWithNoSpec(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddPort(capoPort("ours", "worker-0")))
		f.id(f.AddVolume(capoRoot("worker")))
		f.id(f.AddVolume(capoEtcd()))
		f.tearDown(capiWorker(nil))
	})
}

func TestARenamedServerGoesByItsProviderID(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s := capoServer("ours", "worker")
		s.Name = "worker-broken"
		m := capiWorker(nil)
		m.ProviderID, m.AllInstances = "openstack:///"+f.id(f.AddServer(s)), true
		f.tearDown(m)
	})
}

func TestASweepSparesTheBastionsPortWithASuffix(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddPort(capoPort("ours", "ours-bastion-net-1")))
		all := f.everything()
		f.sweep(capiWorker(nil).Owner)
		f.wantLeft(all...)
	})
}
