package openstack_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/graph"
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

// recorded is what CAPISpec.PortIDs does.
func (f *fixture) recorded(m cleanup.Machine) cleanup.Machine {
	port, _ := f.Snapshot().Find(cloudsim.NIC, "worker-0")
	m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.NIC, Name: port.ID})
	return m
}

func TestAVolumeStaysAcrossRestartsWhateverThePortsSuffix(t *testing.T) {
	for _, suffix := range []string{"mgmt", "net-0"} {
		for _, how := range []string{"detached", "preserved"} {
			t.Run(suffix+"/"+how, func(t *testing.T) {
				inFixture(t, sim.Config{}, func(f *fixture) {
					s := capoServer("ours", "worker")
					s.Ports[0].New.Name = "worker-" + suffix
					v := f.id(f.AddVolume(capoEtcd()))
					if how == "preserved" {
						s.Volumes = append(s.Volumes, sim.VolumeAttachment{ID: v})
					}
					f.id(f.AddServer(s))
					f.restarts(capiWorker(&openstack.CAPISpec{PortSuffixes: []string{suffix}, BlockDevices: []string{"etcd"}}))
					f.wantLeft(v)
				})
			})
		}
	}
}

func TestANamesakesVolumeStaysWhateverThePortsSuffix(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddPort(capoPort("ours", "worker-net-0")))
		f.tearDown(capiWorker(&openstack.CAPISpec{PortSuffixes: []string{"net-0"}}), f.id(f.AddPort(capoPort("theirs", "worker-net-0"))), f.id(f.AddVolume(capoRoot("worker"))))
	})
}

func TestAPreservedVolumeStaysThoughThePortsMarkIsRefused(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s := capoServer("ours", "worker")
		v := f.id(f.AddVolume(capoEtcd()))
		s.Volumes = append(s.Volumes, sim.VolumeAttachment{ID: v})
		f.id(f.AddServer(s))
		f.Inject(cloudsim.Fault{When: func(c cloudsim.Call) bool {
			return cloudsim.Writes(cloudsim.NIC)(c) && !cloudsim.On(cloudsim.Delete)(c)
		}, Refuse: cloudsim.Denied()})
		m := capiWorker(&openstack.CAPISpec{BlockDevices: []string{"etcd"}})
		e := f.engine() // One restart, once the server has gone.
		for range 60 {
			if _, ok := f.Snapshot().Find(cloudsim.VM, "worker"); !ok {
				break
			}
			r, _ := e.Step(f.t.Context(), m)
			time.Sleep(r.RetryAfter)
		}
		f.tearDown(m, v)
	})
}

func TestASweepTakesItsOrphanBesideOneInTheNamespacedForm(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddServer(capoServer("prod-eu", "worker")))
		live := cleanup.Live{Name: "a", ProviderID: "openstack:///" + f.id(f.AddServer(capoServer("eu", "a")))}
		all := f.everything()
		f.id(f.AddServer(capoServer("eu", "worker")))
		f.sweep(openstack.CAPIOwner("eu", "prod"), live)
		f.wantLeft(all...)
	})
}

func TestASweepSparesLeftoversInTheNamespacedForm(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddPort(capoPort("prod-eu", "worker-0")))
		f.id(f.AddVolume(capoRoot("worker")))
		all := f.everything()
		f.id(f.AddPort(capoPort("eu", "worker-0")))
		f.sweep(openstack.CAPIOwner("eu", "prod"))
		f.wantLeft(all...)
	})
}

func TestAUsersVolumeThatWasMadeDuringTheBuildStays(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		server := f.id(f.AddServer(mcmServer("worker")))
		v := f.id(f.AddVolume(sim.Volume{Name: "db-data", Description: "the team's data", Age: time.Hour - 10*time.Second}))
		f.id(f.AttachVolume(server, sim.VolumeAttachment{ID: v, DeleteOnTermination: true}))
		f.tearDown(mcmWorker(), v)
	})
}

func TestAStrangerBlocksNoMachineWithAProviderID(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s := capoServer("x", "worker")
		s.Ports[0].New.Description, s.Volumes = "", nil
		f.id(f.AddServer(s))
		all := f.everything()
		m := capiWorker(nil)
		m.ProviderID, m.AllInstances = "openstack:///"+f.id(f.AddServer(capoServer("ours", "worker"))), true
		f.tearDown(m, all...)
	})
}

func TestAServerWithNoHostIsNotPassedOverBesideARecordedPort(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s := capoServer("ours", "worker")
		s.Ports[0].New.Description, s.Unscheduled = "primary", true
		f.id(f.AddServer(s))
		f.wantBlocked(f.recorded(capiWorker(nil)), cleanup.BlockedNotOwned, "never took")
	})
}

func TestAServerIsNotLostWithItsRecordedPort(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s := capoServer("ours", "worker")
		s.Ports[0].New.Description, s.Volumes = "primary", nil
		f.id(f.AddServer(s))
		f.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM), FailOperation: cloudsim.Internal()})
		result := f.restarts(f.recorded(capiWorker(nil)))
		if _, stands := f.Snapshot().Find(cloudsim.VM, "worker"); result.Done == stands {
			t.Errorf("it ends %v, and the cloud has %q", result, f.Snapshot().Names())
		}
	})
}

func TestARecordedPortShowsWhoseAVolumeIs(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.id(f.AddPort(sim.Port{Name: "worker-0", Description: "primary", Age: 2 * time.Hour}))
		f.id(f.AddVolume(capoRoot("worker")))
		f.tearDown(f.recorded(capiWorker(nil)))
	})
}

func TestNoVolumeGoesWhileANamesakeCannotBeSearchedFor(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		ours := f.id(f.AddPort(capoPort("ours", "worker-0")))
		theirs, v := f.id(f.AddPort(capoPort("theirs", "worker-mgmt"))), f.id(f.AddVolume(capoRoot("worker")))
		f.intercept(func(r *http.Request) *http.Response {
			q := r.URL.Query()
			if strings.HasSuffix(r.URL.Path, "/ports") && !q.Has("name") && !q.Has("tags") && !q.Has("device_id") {
				return wireReply(503, "")
			}
			return nil
		})
		_, _ = f.engine().Step(f.t.Context(), capiWorker(nil))
		f.wantLeft(ours, theirs, v)
	})
}

func TestAnEarlierReleasesMachineGoesByItsProviderID(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		m := capiWorker(nil)
		m.ProviderID, m.AllInstances = "openstack:///"+f.id(f.AddServer(capoServer("default-ours", "worker"))), true
		f.tearDown(m)
	})
}

func TestAPreservedVolumeStaysWhateverItsDescription(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		s, etcd := capoServer("ours", "worker"), capoEtcd()
		etcd.Description = "KEEP: needed for the restore"
		v := f.id(f.AddVolume(etcd))
		s.Volumes = append(s.Volumes, sim.VolumeAttachment{ID: v})
		m := capiWorker(specWithEtcd())
		m.ProviderID, m.AllInstances = "openstack:///"+f.id(f.AddServer(s)), true
		f.restarts(m)
		f.wantLeft(v)
	})
}

func TestARecordedPortCondemnsNoNamesakesVolume(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		ours := f.id(f.AddPort(sim.Port{Name: "worker-mgmt", Description: "primary", Age: 2 * time.Hour}))
		theirs, v := f.id(f.AddPort(capoPort("theirs", "worker-mgmt"))), f.id(f.AddVolume(capoRoot("worker")))
		f.tearDown(capiWorker(&openstack.CAPISpec{PortIDs: []string{ours}}), theirs, v)
	})
}

func TestARecordedPortLeadsToFurtherVolumes(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		ours := f.id(f.AddPort(sim.Port{Name: "worker-mgmt", Description: "primary", Age: 2 * time.Hour}))
		f.id(f.AddVolume(capoEtcd()))
		f.tearDown(capiWorker(&openstack.CAPISpec{PortIDs: []string{ours}}))
	})
}

func TestARecordedPortCondemnsNothingBesideAPortOfItsName(t *testing.T) {
	for _, suffix := range []string{"0", "mgmt"} {
		t.Run(suffix, func(t *testing.T) {
			inFixture(t, sim.Config{}, func(f *fixture) {
				ours := f.id(f.AddPort(sim.Port{Name: "worker-" + suffix, Description: "primary", Age: 3 * time.Hour}))
				theirs := f.id(f.AddPort(sim.Port{Name: "worker-" + suffix, Description: "primary", Age: 2 * time.Hour}))
				v := f.id(f.AddVolume(capoRoot("worker")))
				f.tearDown(capiWorker(&openstack.CAPISpec{PortSuffixes: []string{suffix}, PortIDs: []string{ours}}), theirs, v)
			})
		})
	}
}

func TestAPortWithANamesakeGoesLast(t *testing.T) {
	for _, mode := range []string{"run", "restarts"} {
		t.Run(mode, func(t *testing.T) {
			inFixture(t, sim.Config{}, func(f *fixture) {
				a := f.id(f.AddPort(sim.Port{Name: "worker-0", Description: "primary", Age: 3 * time.Hour}))
				b := f.id(f.AddPort(sim.Port{Name: "worker-1", Description: "second", Age: 3 * time.Hour}))
				theirs := f.id(f.AddPort(sim.Port{Name: "worker-0", Description: "primary", Age: 2 * time.Hour}))
				v := f.id(f.AddVolume(capoRoot("worker")))
				n := 0
				f.intercept(func(r *http.Request) *http.Response {
					if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, b) {
						if n++; n == 1 {
							return wireReply(503, "{}")
						}
					}
					return nil
				})
				m := capiWorker(&openstack.CAPISpec{PortSuffixes: []string{"", ""}, PortIDs: []string{a, b}})
				if mode == "run" {
					f.run(m)
				} else {
					f.restarts(m)
				}
				f.wantLeft(theirs, v)
			})
		})
	}
}
