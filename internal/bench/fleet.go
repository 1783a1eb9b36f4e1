package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
)

// Workers is how many machines MCM works on at once.
const Workers = 50

// Stage seeds the work into a new simulator.
func (w Work) Stage(setup Setup) (Fleet, error) {
	setup.Seed = w.Seed
	site, err := w.Cloud.New(setup)
	if err != nil {
		return Fleet{}, err
	}
	f := Fleet{Site: site, Parts: make([][]cloudsim.Resource, w.Machines)}
	for i := range w.Machines {
		m, err := site.Add(fmt.Sprintf("m%05dx", i), w.Shapes[i%len(w.Shapes)])
		if err != nil {
			return Fleet{}, err
		}
		f.Machines = append(f.Machines, m)
	}
	order := []cloudsim.Kind{cloudsim.VM, cloudsim.NIC, cloudsim.IP, cloudsim.Disk}
	resources := site.Snapshot().Resources
	slices.SortStableFunc(resources, func(a, b cloudsim.Resource) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	for _, r := range resources {
		number, _, _ := strings.Cut(r.Name[strings.Index(r.Name, "m")+1:], "x")
		i, err := strconv.Atoi(number)
		if err != nil {
			return Fleet{}, fmt.Errorf("%s %s is no machine's: %w", r.Kind, r.Name, err)
		}
		f.Parts[i] = append(f.Parts[i], r)
	}
	return f, nil
}

// Engine returns an engine for the fleet.
func (f Fleet) Engine(options ...cleanup.Option) (*cleanup.Engine, error) {
	provider, err := f.Provider(f.Site)
	if err != nil {
		return nil, err
	}
	return cleanup.New(provider, options...)
}

// queue works on every machine as a controller does: a worker is taken for each
// turn, and is free again while the machine waits. turn returns 0 when it is done.
func (f Fleet) queue(turn func(i int) (time.Duration, error)) error {
	workers, errs := make(chan struct{}, Workers), make([]error, len(f.Machines))
	var running sync.WaitGroup
	for i := range f.Machines {
		running.Go(func() {
			for wait := time.Duration(1); wait > 0 && errs[i] == nil; time.Sleep(wait) {
				workers <- struct{}{}
				wait, errs[i] = turn(i)
				<-workers
			}
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

// Step tears the fleet down by [Workers] that call Step.
func (f Fleet) Step(ctx context.Context, engine *cleanup.Engine) error {
	return f.queue(func(i int) (time.Duration, error) {
		result, err := engine.Step(ctx, f.Machines[i])
		if result.Stalled {
			return 0, errors.New(result.String())
		}
		return result.RetryAfter, err
	})
}

// Sweep tears the fleet down in one call. listed runs once the listing is made.
func (f Fleet) Sweep(ctx context.Context, engine *cleanup.Engine, listed func()) error {
	noneLive := func(context.Context) ([]cleanup.Live, error) { listed(); return nil, nil }
	result, err := engine.Sweep(ctx, f.Owner(), noneLive, cleanup.SweepAllowNoneLive(), cleanup.SweepMaxOrphans(len(f.Machines)))
	if err == nil && !result.Done {
		return errors.New("the sweep is not done")
	}
	return err
}
