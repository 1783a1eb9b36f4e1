package gcp_test

import (
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestWorlds(t *testing.T) {
	scenariotest.Worlds{Switches: scenarios.Switches(), New: terrain}.Soak(t)
}

func terrain(c scenariotest.Climate) (scenariotest.Terrain, error) {
	config := gcpsim.Config{Config: c.Config, PageSize: c.PageSize, Staleness: gcpsim.Staleness{
		ReadMissesNew: c.Lag(10 * time.Second), ListMissesNew: c.Lag(45 * time.Second), DiskHolder: c.Lag(100 * time.Second), IPHolder: c.Lag(time.Minute),
	}}
	err := scenario.SwitchOn(&config.Switches, c.Switches)
	sim := gcpsim.New(config)
	return scenariotest.Terrain{
		Harness: harnessOn(sim, c.Convention),
		SeedFailed: func(spec providertest.Spec) (cleanup.Machine, string, error) {
			return seedSpec(sim, c.Convention, spec, true)
		},
		Share:   func(shared scenariotest.SharedDisk) (cloudsim.Resource, error) { return share(sim, shared) },
		Evict:   func(id string) error { return sim.Evict(id, cloudsim.EvictDelete) },
		Unswept: cloudsim.IP,
	}, err
}

func share(sim *gcpsim.Sim, shared scenariotest.SharedDisk) (cloudsim.Resource, error) {
	spec := gcpsim.Disk{Name: "shared", MultiWriter: true, Age: time.Hour}
	if shared.Disguised {
		spec.Name, spec.Labels = shared.First.Name+"-2", shared.First.Tags
	}
	var errs scenario.Errors
	disk := errs.Made(sim.AddDisk(spec))
	errs.Made(sim.AttachDisk(shared.First.ID, gcpsim.DiskAttachment{ID: disk.ID, AutoDelete: shared.Cascade}))
	errs.Made(sim.AttachDisk(shared.Second.ID, gcpsim.DiskAttachment{ID: disk.ID}))
	return disk, errs.Err()
}
