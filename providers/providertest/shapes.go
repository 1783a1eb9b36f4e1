package providertest

import (
	"slices"

	"github.com/machinegraph/machinegraph/graph"
)

const (
	name    = "worker"
	cluster = "ours"
)

// shape is a machine that many checks try.
type shape struct {
	name string
	Spec
}

// bare has nothing that cascades, so each part needs a call.
func bare() Spec { return Spec{Name: name, Cluster: cluster, Address: true} }

func cascading() Spec { return Spec{Name: name, Cluster: cluster, Address: true, Cascade: true} }

func leftovers() Spec { return Spec{Name: name, Cluster: cluster, Address: true, NoVM: true} }

// endangering adds two disks that would go with the VM, and must not.
func endangering(spec Spec) Spec {
	spec.Attached = []ForeignDisk{{Name: "pvc-1", PersistentVolume: true, Cascade: true}, {Name: "data", Cascade: true}}
	return spec
}

func shapes() []shape {
	return []shape{{"bare", bare()}, {"cascading", cascading()}, {"leftovers", leftovers()}}
}

// withID returns the machine as a driver that has recorded its provider ID gives it.
func withID(m Made) Made {
	m.Machine.ProviderID = m.ProviderID
	return m
}

// kinds asks a harness for the kinds in a machine, so that a provider's own are tried too.
func (g group) kinds() (kinds []graph.Kind) {
	// It is no subtest, so that -run can select one that is named after a kind.
	g.within(g.t, func(t *trial) {
		for _, uid := range t.make(bare()).Own {
			kinds = append(kinds, t.made[uid].Kind)
		}
	})
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
