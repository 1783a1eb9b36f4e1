package openstack_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// byNameAndBySweep seeds a cloud, ends CAPO's worker in either way, and wants what seed returns to be all that is left.
func byNameAndBySweep(t *testing.T, seed func(*fixture) (left []string)) {
	for how, end := range map[string]func(*fixture){
		"by name":  func(f *fixture) { f.run(capiWorker(nil)) },
		"by sweep": func(f *fixture) { f.sweep(capiWorker(nil).Owner) },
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

func TestAVolumeStaysThatAPersonSavedFromAServerWhichTheyDeleted(t *testing.T) {
	for name, unusedPorts := range map[string]int{"alone": 0, "beside a port that no server used": 1} {
		t.Run(name, func(t *testing.T) {
			byNameAndBySweep(t, func(f *fixture) []string {
				for range unusedPorts {
					f.id(f.AddPort(capoPort("ours", "worker-0")))
				}
				server, saved := capoServer("ours", "worker"), f.id(f.AddVolume(capoEtcd()))
				server.Volumes = append(server.Volumes, sim.VolumeAttachment{ID: saved})
				if err := f.Evict(f.id(f.AddServer(server)), cloudsim.EvictDelete); err != nil {
					f.t.Fatal(err)
				}
				time.Sleep(time.Hour)
				return []string{saved}
			})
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
			byNameAndBySweep(t, func(f *fixture) []string {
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
	byNameAndBySweep(t, func(f *fixture) []string {
		server := mcmServer("worker")
		_, _ = f.engine().Create(f.t.Context(), openstack.MCMMachine(openstack.MCMOwner("ours"), "worker"), func(_ context.Context, a cleanup.Attempt) (string, error) {
			maps.Copy(server.Metadata, a.Tags)
			return "", nil
		})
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
