package aws_test

import (
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestWorlds(t *testing.T) {
	scenariotest.Worlds{Switches: scenarios.Switches(), New: terrain}.Soak(t)
}

func terrain(c scenariotest.Climate) (scenariotest.Terrain, error) {
	config := awssim.Config{Config: c.Config, PageSize: c.PageSize, Staleness: awssim.Staleness{
		ReadMissesNew: c.Lag(time.Minute), ListMissesNew: c.Lag(90 * time.Second), Change: c.Lag(30 * time.Second), IPHolder: c.Lag(time.Minute),
	}}
	err := scenario.SwitchOn(&config.Switches, c.Switches)
	sim := awssim.New(config)
	return scenariotest.Terrain{
		Harness: harnessOn(sim, c.Convention),
		SeedFailed: func(spec providertest.Spec) (cleanup.Machine, string, error) {
			return seedSpec(sim, c.Convention, spec, true)
		},
		Share:   func(shared scenariotest.SharedDisk) (cloudsim.Resource, error) { return share(sim, shared) },
		Evict:   func(id string) error { return sim.Evict(id, cloudsim.EvictDelete) },
		Twins:   true,
		Unswept: map[cleanup.Convention]cloudsim.Kind{cleanup.CAPI: cloudsim.NIC}[c.Convention],
	}, err
}

func share(sim *awssim.Sim, shared scenariotest.SharedDisk) (cloudsim.Resource, error) {
	spec := awssim.Volume{Name: "shared", MultiAttach: true, Age: time.Hour}
	if shared.Disguised {
		spec.Name, spec.Tags = shared.First.Name, shared.First.Tags
	}
	var errs scenario.Errors
	volume := errs.Made(sim.AddVolume(spec))
	errs.Made(sim.AttachVolume(shared.First.ID, awssim.VolumeAttachment{ID: volume.ID, DeleteOnTermination: shared.Cascade}))
	errs.Made(sim.AttachVolume(shared.Second.ID, awssim.VolumeAttachment{ID: volume.ID}))
	return volume, errs.Err()
}
