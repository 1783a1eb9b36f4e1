package azure_test

import (
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestWorlds(t *testing.T) {
	scenariotest.Worlds{Switches: scenarios.Switches(), New: terrain}.Soak(t)
}

func terrain(c scenariotest.Climate) (scenariotest.Terrain, error) {
	config := azuresim.Config{Config: c.Config, PageSize: c.PageSize, Staleness: azuresim.Staleness{
		ListMissesNew: c.Lag(55 * time.Second), ListShowsDeleted: c.Lag(100 * time.Second),
		ReadMissesNew: c.Lag(20 * time.Second), ReadShowsDeleted: c.Lag(30 * time.Second),
	}}
	err := scenario.SwitchOn(&config.Switches, c.Switches)
	sim := azuresim.New(config)
	return scenariotest.Terrain{
		Harness: harnessOn(sim, c.Convention),
		SeedFailed: func(spec providertest.Spec) (cleanup.Machine, string, error) {
			return seedSpec(sim, c.Convention, spec, true)
		},
		Share: func(shared scenariotest.SharedDisk) (cloudsim.Resource, error) {
			return share(sim, c.Convention, shared)
		},
		Evict: func(id string) error { return sim.Evict(id, cloudsim.EvictDelete) },
	}, err
}

// share ignores Cascade, which Azure refuses for a shared disk.
func share(sim *azuresim.Sim, convention cleanup.Convention, shared scenariotest.SharedDisk) (cloudsim.Resource, error) {
	const lun = 5
	spec := azuresim.Disk{Name: "shared", MaxShares: 2, Age: time.Hour}
	if shared.Disguised {
		spec.Name, spec.Tags = shared.First.Name+"-5-data-disk", shared.First.Tags
		if convention == cleanup.CAPI {
			spec.Name = shared.First.Name + "_shared"
		}
	}
	var errs scenario.Errors
	disk := errs.Made(sim.AddDisk(spec))
	errs.Made(sim.AttachDisk(shared.First.ID, azuresim.DiskAttachment{ID: disk.ID, LUN: lun}))
	errs.Made(sim.AttachDisk(shared.Second.ID, azuresim.DiskAttachment{ID: disk.ID, LUN: lun}))
	return disk, errs.Err()
}
