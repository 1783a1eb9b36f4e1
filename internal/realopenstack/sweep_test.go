package realopenstack

import (
	"context"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// Of the 50, some have all parts, some only leftovers, and the rest are bare servers. With FULL=1 none is bare.
func TestASweepTakesFiftyMachinesAndNoBystander(t *testing.T) {
	const orphans = 50
	p := begin(t)
	var making errgroup.Group
	making.SetLimit(4)
	for i := range orphans {
		making.Go(func() error {
			m, name := &maker{cloud: p.cloud, clients: p.clients, ctx: p.ctx}, fmt.Sprint("worker-", i+2)
			switch {
			case i%5 == 0:
				m.mcmParts(ours, name)
			case i%10 == 1, full():
				m.server(m.mcmParts(ours, name).spec)
			default:
				m.server(serverSpec{name: name, metadata: mcmTags(ours)})
			}
			return m.err
		})
	}
	live, theirs := p.mcmParts(ours, "worker-1"), p.mcmParts("theirs", "worker-2")
	liveServer := p.server(live.spec)
	bystanders := []string{
		liveServer, live.port, live.root, p.server(theirs.spec), theirs.port, theirs.root, p.server(serverSpec{name: "worker-3"}),
		p.volume("worker-4", "", merged(mcmTags(ours), csiTags())), p.port("worker-5", "", nil),
		p.port("balancer", "", tags{"kubernetes.io-cluster-" + ours: ""}), p.floatingIP("ingress", "", mcmPortTags(ours)),
	}
	p.check(making.Wait())

	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	start := time.Now()
	result, err := p.engine().Sweep(ctx, openstack.MCMOwner(ours), func(context.Context) ([]cleanup.Live, error) {
		return []cleanup.Live{{Name: "worker-1", ProviderID: withID(cleanup.Machine{}, liveServer).ProviderID}}, nil
	}, cleanup.SweepMinAge(0), cleanup.SweepMaxOrphans(orphans))
	if err != nil || !result.Done || len(result.Orphans) != orphans || result.Live != 1 {
		t.Errorf("the sweep gives %d orphans and %d live, done %v, spared %v, %v", len(result.Orphans), result.Live, result.Done, result.Spared, err)
	}
	t.Logf("the sweep took %v and %d calls", time.Since(start).Round(time.Second), len(p.proxy.Calls()))
	p.wantLeft(bystanders...)
}
