package openstack_test

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// inEachWay seeds a cloud, ends CAPO's worker, and wants what seed returns to be all that is left.
func inEachWay(t *testing.T, seed func(*fixture) (left []string)) {
	for how, end := range map[string]func(*fixture){
		"by name":       func(f *fixture) { f.run(capiWorker(nil)) },
		"with restarts": func(f *fixture) { f.restarts(capiWorker(nil)) },
		"by sweep":      func(f *fixture) { f.sweep(capiWorker(nil).Owner) },
	} {
		t.Run(how, func(t *testing.T) {
			inFixture(t, sim.Config{}, func(f *fixture) {
				left := seed(f)
				end(f)
				f.wantLeft(left...)
			})
		})
	}
}

// savedVolume makes a server with a port and a volume, of which a person then deletes only the server.
func savedVolume(f *fixture, portAge time.Duration) string {
	server, saved := capoServer("ours", "worker"), f.id(f.AddVolume(capoEtcd()))
	server.Ports[0].New.Age, server.Volumes = portAge, append(server.Volumes, sim.VolumeAttachment{ID: saved})
	if err := f.Evict(f.id(f.AddServer(server)), cloudsim.EvictDelete); err != nil {
		f.t.Fatal(err)
	}
	time.Sleep(time.Hour)
	return saved
}

func TestAVolumeStaysThatAPersonSavedFromAServerWhichTheyDeleted(t *testing.T) {
	unusedPort := func(f *fixture) string { return f.id(f.AddPort(capoPort("ours", "worker-0"))) }
	for name, c := range map[string]struct {
		before  func(*fixture)
		portAge time.Duration
	}{
		"alone":                           {func(*fixture) {}, 2 * time.Hour},
		"beside an unused port":           {func(f *fixture) { unusedPort(f) }, 2 * time.Hour},
		"beside one that is slower to go": {func(f *fixture) { f.id(f.AddTrunk(sim.Trunk{Name: "worker-0", Port: unusedPort(f)})) }, 2 * time.Hour},
		"whose port a retry made":         {func(f *fixture) { unusedPort(f) }, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			inEachWay(t, func(f *fixture) []string {
				c.before(f)
				return []string{savedVolume(f, c.portAge)}
			})
		})
	}
}

func TestThePortThatKeepsAVolumeOutlastsAnUnusedOne(t *testing.T) {
	for name, seed := range map[string]func(*fixture) (left []string){
		"beside a volume that is older than both": func(f *fixture) []string {
			old := sim.Volume{Name: "worker-data", Description: "Additional block device for worker", Age: 100 * time.Hour}
			return []string{f.id(f.AddVolume(old)), savedVolume(f, 2*time.Hour)}
		},
		"when only its mark shows the server": func(f *fixture) []string {
			f.id(f.AddServer(capoServer("ours", "worker")))
			return []string{f.id(f.AddVolume(capoEtcd()))}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEachWay(t, func(f *fixture) []string {
				f.id(f.AddTrunk(sim.Trunk{Name: "worker-0", Age: 2 * time.Hour, Port: f.id(f.AddPort(capoPort("ours", "worker-0")))}))
				return seed(f)
			})
		})
	}
}

func TestAnUnusedPortThatBlocksCondemnsNoVolumeInALaterRun(t *testing.T) {
	for _, how := range []string{"the server is marked", "by provider ID"} {
		t.Run(how, func(t *testing.T) {
			inFixture(t, sim.Config{}, func(f *fixture) {
				server, m := capoServer("ours", "worker"), capiWorker(nil)
				if how == "the server is marked" {
					server.Metadata = markedBy(f, m.Owner)
				}
				f.id(f.AddTrunk(sim.Trunk{Name: "worker-1", Age: 2 * time.Hour, Port: f.id(f.AddPort(capoPort("ours", "worker-1"))), Disabled: true}))
				if id := f.id(f.AddServer(server)); how == "by provider ID" {
					m.ProviderID, m.AllInstances = "openstack:///"+id, true
				}
				detached := f.id(f.AddVolume(capoEtcd()))
				f.run(m)
				f.run(capiWorker(nil), cleanup.WithLiftProtection())
				f.wantLeft(detached)
			})
		})
	}
}

func TestNoPortWaitsForOneThatStays(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		shared := capoPort("ours", "worker-1")
		shared.Tags = []string{"kubernetes.io-cluster-other"}
		f.id(f.AddServer(capoServer("ours", "worker")))
		f.tearDown(capiWorker(nil), f.id(f.AddPort(shared)))
	})
	inFixture(t, sim.Config{}, func(f *fixture) {
		theirs := capoPort("ours", "worker-1")
		theirs.Tags = openstack.Tags(markedBy(f, openstack.CAPIOwner("ours", "another-namespace")))
		f.id(f.AddServer(capoServer("ours", "worker")))
		f.tearDown(capiWorker(nil), f.id(f.AddPort(theirs)))
	})
	inFixture(t, sim.Config{}, func(f *fixture) {
		duplicate, volume := f.id(f.AddPort(capoPort("ours", "worker-mgmt"))), f.id(f.AddVolume(capoEtcd()))
		recorded := capoPort("ours", "worker-mgmt")
		recorded.Age = time.Hour
		f.tearDown(capiWorker(&openstack.CAPISpec{PortIDs: []string{f.id(f.AddPort(recorded))}}), duplicate, volume)
	})
	inFixture(t, sim.Config{}, func(f *fixture) {
		managed := capoPort("ours", "worker-1")
		managed.DeviceOwner, managed.DeviceID = "Octavia", "lb-1"
		f.tearDown(capiWorker(nil), f.id(f.AddPort(managed)), savedVolume(f, 2*time.Hour))
	})
}

func TestTheLastResultNamesAVolumeThatNoPortVouchedFor(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		saved := savedVolume(f, 2*time.Hour)
		if result := f.tearDown(capiWorker(nil), saved); len(result.Kept) != 1 || result.Kept[0].ID != saved {
			f.t.Errorf("it reports %v as kept", result.Kept)
		}
	})
}

func TestAMarkedSubportKeepsNoVolumeFromGoing(t *testing.T) {
	inEachWay(t, func(f *fixture) []string {
		parent, subport := f.id(f.AddPort(capoPort("ours", "worker-0"))), f.id(f.AddPort(capoPort("ours", "worker-0-sub")))
		f.id(f.AddTrunk(sim.Trunk{Name: "worker-0", Age: 2 * time.Hour, Port: parent, Subports: []string{subport}}))
		volume, until := f.id(f.AddVolume(capoEtcd())), time.Now().Add(time.Minute)
		f.intercept(func(r *http.Request) *http.Response {
			if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, volume) && time.Now().Before(until) {
				return wireReply(http.StatusServiceUnavailable, "{}")
			}
			return nil
		})
		return nil
	})
}

// markedBy returns the tags that another owner's create gives its worker.
func markedBy(f *fixture, owner cleanup.Owner) (tags map[string]string) {
	_, _ = f.engine().Create(f.t.Context(), cleanup.Machine{Name: "worker", Owner: owner}, func(_ context.Context, a cleanup.Attempt) (string, error) {
		tags = a.Tags
		return "", nil
	})
	return tags
}

func TestTheVolumeOfAnotherOwnersServerWithNoHostStays(t *testing.T) {
	for _, port := range []string{"worker-0", "worker-2-0"} {
		inFixture(t, sim.Config{}, func(f *fixture) {
			f.id(f.AddServer(sim.Server{Name: "worker", Age: time.Hour, Unscheduled: true, Metadata: markedBy(f, openstack.CAPIOwner("theirs", "default"))}))
			f.id(f.AddVolume(capoEtcd()))
			theirs := f.everything()
			f.id(f.AddPort(capoPort("ours", port)))
			f.sweep(capiWorker(nil).Owner)
			f.wantLeft(theirs...)
		})
	}
}

func TestAPortThatIsToBeKeptVouchesForNoVolume(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		port, root := f.id(f.AddPort(capoPort("ours", "worker-0"))), f.id(f.AddVolume(capoRoot("worker")))
		m := capiWorker(nil)
		m.Keep = []string{port}
		if result := f.tearDown(m, port, root); len(result.Kept) != 2 {
			f.t.Errorf("it reports %v as kept", result.Kept)
		}
	})
}

func TestARunningNamesakesDetachedVolumeStays(t *testing.T) {
	for name, port := range map[string]sim.Port{
		"a plain suffix":       capoPort("theirs", "worker-mgmt"),
		"a numbered suffix":    capoPort("theirs", "worker-net-0"),
		"a user's description": {Name: "worker-mgmt", Description: "primary", Age: 2 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			inEachWay(t, func(f *fixture) []string {
				server := capoServer("theirs", "worker")
				server.Ports[0].New = port
				f.id(f.AddServer(server))
				f.id(f.AddVolume(capoEtcd()))
				theirs := f.everything()
				f.id(f.AddPort(capoPort("ours", "worker-0")))
				return theirs
			})
		})
	}
}

func TestAnotherOwnersMarkedServerKeepsNoVolumeFromGoing(t *testing.T) {
	inEachWay(t, func(f *fixture) []string {
		server := mcmServer("worker")
		maps.Copy(server.Metadata, markedBy(f, openstack.MCMOwner("ours")))
		f.id(f.AddServer(server))
		theirs := f.everything()
		f.id(f.AddPort(capoPort("ours", "worker-0")))
		f.id(f.AddVolume(capoRoot("worker")))
		f.id(f.AddVolume(capoEtcd()))
		return theirs
	})
}

func TestASweepPassesOverNoServerWithNoHostWhateverItsPortsSuffix(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		server := capoServer("ours", "worker")
		server.Unscheduled, server.Ports[0].New.Name = true, "worker-net-0"
		f.id(f.AddServer(server))
		all := f.everything()
		result, err := f.engine().Sweep(f.t.Context(), capiWorker(nil).Owner, func(context.Context) ([]cleanup.Live, error) { return nil, nil }, cleanup.SweepAllowNoneLive())
		if result.Done && len(result.Spared) == 0 {
			f.t.Errorf("the sweep says nothing of the server: %+v, %v", result, err)
		}
		f.wantLeft(all...)
	})
}

func TestAServerWithAShorterNameDrawsNoOtherMachinesPort(t *testing.T) {
	for name, c := range map[string]struct {
		server sim.Server
		volume bool
	}{
		"it has a port":                    {capoServer("theirs", "worker"), false},
		"it is older than the port":        {sim.Server{Name: "worker", Age: 48 * time.Hour}, false},
		"a volume names the other machine": {sim.Server{Name: "worker"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			inFixture(t, sim.Config{}, func(f *fixture) {
				f.id(f.AddServer(c.server))
				if c.volume {
					f.id(f.AddVolume(capoRoot("worker-2")))
				}
				f.id(f.AddPort(capoPort("ours", "worker-2-0")))
				listed, err := f.engine().List(f.t.Context(), capiWorker(nil).Owner)
				if !slices.ContainsFunc(listed, func(l cleanup.Listing) bool { return l.Machine.Name == "worker-2" }) {
					f.t.Errorf("it lists %v, %v", listed, err)
				}
			})
		})
	}
}
