package openstack_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/graph"
)

func TestAnOlderNovaWorksWithANote(t *testing.T) {
	for version, note := range map[int]string{25: "2.26", 8: "shows no locks", 1: "shows no locks"} {
		t.Run(fmt.Sprint("2.", version), func(t *testing.T) {
			inFixture(t, sim.Config{ComputeMicroversion: version}, func(f *fixture) {
				server := mcmServer("worker")
				server.Volumes = append(server.Volumes, sim.VolumeAttachment{ByNova: true, DeleteOnTermination: true})
				f.id(f.AddServer(server))
				f.wantNote(mcmWorker(), note)
				before := len(f.Calls())
				f.tearDown(mcmWorker())
				if refused := slices.DeleteFunc(f.Calls()[before:], func(c cloudsim.Call) bool { return c.Status != 406 }); len(refused) > 3 {
					t.Errorf("one engine met %d refusals of a microversion", len(refused))
				}
			})
		})
	}
}

// Before 2.85 the flag cannot be changed, and before 2.3 it cannot even be read.
func TestAnOlderNovaTakesNoPersistentVolumeAlong(t *testing.T) {
	for _, version := range []int{84, 1} {
		inFixture(t, sim.Config{ComputeMicroversion: version}, func(f *fixture) {
			f.addClaim(f.id(f.AddServer(mcmServer("worker"))))
			all := f.everything()
			f.wantBlocked(mcmWorker(), cleanup.BlockedWouldCascade, "2.85")
			f.wantLeft(all...)
		})
	}
}

func TestAnOlderCinderLeavesAStaleAttachmentToAnOperator(t *testing.T) {
	const vanished = "0f0f0f0f-0000-4000-8000-000000000000"
	inFixture(t, sim.Config{VolumeMicroversion: 26}, func(f *fixture) {
		attached := f.id(f.AddVolume(sim.Volume{Name: "worker", Metadata: classTags(), AttachedTo: vanished}))
		f.wantBlocked(mcmWorker(), cleanup.BlockedRefused, "3.27")
		reserved := f.id(f.AddVolume(sim.Volume{Name: "worker", Metadata: classTags(), ReservedFor: vanished}))
		f.wantNote(mcmWorker(), "3.27")
		f.run(mcmWorker())
		f.wantLeft(attached, reserved)
	})
}

func TestACloudWithoutTrunksOrCinderWorksWithNotes(t *testing.T) {
	inFixture(t, sim.Config{NoTrunks: true, NoCinder: true}, func(f *fixture) {
		f.config.Volume = nil
		for _, name := range []string{"worker", "orphan"} {
			server := mcmServer(name)
			server.Volumes = nil
			f.id(f.AddServer(server))
		}
		f.wantNote(mcmWorker(), "no trunk extension")
		f.wantNote(mcmWorker(), "no Volume client")
		if result := f.run(mcmWorker()); !result.Done {
			t.Errorf("the teardown ends %v", result)
		}
		f.sweep(mcmWorker().Owner)
		f.wantLeft()

		m := mcmWorker()
		m.Expect = []cleanup.Expected{{Kind: graph.Disk, Name: "data"}}
		if _, err := f.engine().Step(f.t.Context(), m); !errors.Is(err, cleanup.ErrBadInput) {
			t.Errorf("with a disk that cannot be looked for, Step gives %v", err)
		}
	})
}

func TestWithNoVolumeClientNoVolumeIsTakenAlong(t *testing.T) {
	inFixture(t, sim.Config{}, func(f *fixture) {
		f.config.Volume = nil
		claim := f.addClaim(f.id(f.AddServer(sim.Server{Name: "worker", Metadata: classTags(), Age: time.Hour})))
		f.tearDown(mcmWorker(), claim)
	})
}
