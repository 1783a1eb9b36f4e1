package main

import (
	"context"
	"errors"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
	awsscenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	gcpscenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/providers/aws"
	"github.com/machinegraph/machinegraph/providers/azure"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

const demoCluster, demoMachine = "demo", "m1"

func playRetry(ctx context.Context, st stage) error {
	sim := gcpsim.New(gcpsim.Config{Config: cloudsim.Config{Clock: st.clock}})
	provider, err := gcp.New(ctx, gcpscenarios.Config(sim))
	if err != nil {
		return err
	}
	engine, err := st.engine(provider)
	if err != nil {
		return err
	}
	driver := gcpscenarios.Driver{Sim: sim, Clock: st.clock, Convention: cleanup.MCM}
	sim.Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Create, cloudsim.VM), cloudsim.Attempt(1)), Refuse: cloudsim.NoCapacity()})
	_, err = st.create(ctx, engine, driver)
	st.Line(show.Plain, "The first create: %.110v", err)
	st.showCloud(sim)
	st.Line(show.Plain, "The retry clears that first:")
	creation, err := st.create(ctx, engine, driver)
	if err == nil {
		st.Line(show.Green, "Created %s", creation.ProviderID)
		st.showCloud(sim)
	}
	return err
}

func playCrash(ctx context.Context, st stage) error {
	sim := awssim.New(awssim.Config{Config: cloudsim.Config{Clock: st.clock}})
	provider, err := aws.New(awsscenarios.Config(sim))
	if err != nil {
		return err
	}
	doomed, err := st.engine(provider)
	if err != nil {
		return err
	}
	driver := awsscenarios.Driver{Sim: sim, Clock: st.clock, Convention: cleanup.MCM}
	sim.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Create, cloudsim.VM), LandAfter: 40 * time.Second})
	if _, err := st.create(ctx, doomed, driver); !errors.Is(err, cloudsim.ErrConnectionBroken) {
		return errors.Join(errors.New("the create was not cut off"), err)
	}
	st.showCloud(sim)
	st.Line(show.Plain, "A new process knows only when the machine was deleted:")
	m := driver.Machine(demoCluster, demoMachine)
	m.LastCreate = st.clock.Now()
	return st.tearDown(ctx, sim, provider, m)
}

func playProviderID(ctx context.Context, st stage) error {
	sim := azuresim.New(azuresim.Config{Config: cloudsim.Config{Clock: st.clock}})
	provider, err := azure.New(azurescenarios.Config(sim))
	if err != nil {
		return err
	}
	engine, err := st.engine(provider)
	if err != nil {
		return err
	}
	driver := azurescenarios.Driver{Sim: sim, Clock: st.clock, Convention: cleanup.CAPI}
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	sim.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Create, cloudsim.VM), Takes: time.Hour, After: giveUp})
	_, _ = st.create(waiting, engine, driver) // The driver stops waiting, and never learns the ID.
	if err := st.clock.Sleep(ctx, 10*time.Second); err != nil {
		return err
	}
	m := driver.Machine(demoCluster, demoMachine)
	inspection, err := engine.Inspect(ctx, m)
	if err != nil {
		return err
	}
	st.Line(show.Green, "It is %s, and the cloud gives its ID: %s", inspection.Status, inspection.ProviderID)
	m.ProviderID = inspection.ProviderID
	return st.tearDown(ctx, sim, provider, m)
}
