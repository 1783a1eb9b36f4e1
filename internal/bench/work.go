package bench

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
)

// Work is what is to be torn down, and under which conditions.
type Work struct {
	Cloud Cloud
	Seed  uint64
	// Shapes are given to the machines in turn.
	Shapes   []Shape
	Machines int
	// Twins gives all machines the name of one more, which is live. It is only for a sweep on AWS.
	Twins bool

	// RoundTrip and VMDelete replace the simulator's draws, unless they are zero.
	RoundTrip, VMDelete time.Duration
	Trouble             Trouble
}

// Run stages the work, and measures one way to tear it down amid its trouble.
func (w Work) Run(ctx context.Context, deadline time.Duration, way Way) (Usage, error) {
	f, err := w.Stage(Setup{Config: cloudsim.Config{RoundTrip: cloudsim.Span{Min: w.RoundTrip, Max: w.RoundTrip}}})
	if err != nil {
		return Usage{}, err
	}
	defer w.Trouble.begin(ctx, &f)()
	return f.Measure(ctx, deadline, way)
}

// Stage seeds the work into a new simulator, with no trouble and the round trip of setup.
func (w Work) Stage(setup Setup) (Fleet, error) {
	setup.Seed = w.Seed
	site, err := w.Cloud.New(setup)
	if err != nil {
		return Fleet{}, err
	}
	if w.VMDelete > 0 {
		site.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM), Takes: w.VMDelete})
	}
	f := Fleet{Site: site, Via: site}
	if w.Twins {
		m, err := site.Add(nameOf(0), w.Shapes[0])
		if err != nil {
			return Fleet{}, err
		}
		f.live, f.spared = []cleanup.Live{{Name: m.Name, ProviderID: m.ProviderID}}, site.Snapshot().Resources
	}
	for i := range w.Machines {
		name := nameOf(i)
		if w.Twins {
			name = nameOf(0)
		}
		m, err := site.Add(name, w.Shapes[i%len(w.Shapes)])
		if err != nil {
			return Fleet{}, err
		}
		f.Machines = append(f.Machines, m)
	}
	f.Parts = make([][]cloudsim.Resource, w.Machines)
	names := map[string]string{}
	for _, r := range inOrder(site.Snapshot().Resources) {
		name := r.Name
		if name == "" && len(r.Holders) > 0 { // Nova names nothing that it makes.
			name = names[r.Holders[0].UID]
		}
		names[r.UID] = name
		number, _, _ := strings.Cut(name[strings.Index(name, "m")+1:], "x")
		i, err := strconv.Atoi(number)
		if err != nil {
			return Fleet{}, fmt.Errorf("%s %s is no machine's: %w", r.Kind, r.Name, err)
		}
		f.Parts[i] = append(f.Parts[i], r)
	}
	return f, nil
}

func nameOf(machine int) string { return fmt.Sprintf("m%05dx", machine) }

// inOrder sorts holders before what they hold.
func inOrder(resources []cloudsim.Resource) []cloudsim.Resource {
	order := []cloudsim.Kind{cloudsim.VM, cloudsim.NIC, cloudsim.IP, cloudsim.Disk}
	slices.SortStableFunc(resources, func(a, b cloudsim.Resource) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	return resources
}
