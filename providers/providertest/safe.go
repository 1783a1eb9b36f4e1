package providertest

import (
	"fmt"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func safe(g group) {
	for _, s := range shapes() {
		g.try("neighbours/"+s.name, func(t *trial) { sparesNeighbours(t, s.Spec) })
		g.try("another-cluster/"+s.name, func(t *trial) { sparesAnotherCluster(t, s.Spec) })
	}
	for _, volume := range []bool{true, false} {
		for _, cascade := range []bool{true, false} {
			g.try(fmt.Sprintf("foreign-disk/volume=%v,cascade=%v", volume, cascade), func(t *trial) {
				sparesForeignDisk(t, ForeignDisk{Name: "data", PersistentVolume: volume, Cascade: cascade})
			})
		}
	}
	g.try("kept-by-caller", func(t *trial) {
		m := t.make(cascading())
		disks := t.ofKind(m.Own, graph.Disk)
		m.Machine.Keep = slices.Concat(m.Machine.Keep, disks)
		m.Own = slices.DeleteFunc(m.Own, func(uid string) bool { return slices.Contains(disks, uid) })
		t.tearDown(t.engine(), m)

		// The keep mark has to speak for a later caller who does not know.
		m.Machine.Keep = nil
		t.tearDown(t.engine(), m)
	})
	g.try("foreign-disk-cannot-be-read", func(t *trial) {
		m := t.make(endangering(cascading()))
		t.fail(Fault{Effect: Deny, Kind: graph.Disk})
		t.run(t.engine(), m)
		time.Sleep(t.Quiet)
		t.wantSurvivors(m.Own)
	})
}

// sparesNeighbours has names that a prefix, a substring or a numbered part would match.
func sparesNeighbours(t *trial, spec Spec) {
	m := t.make(spec)
	var theirs []string
	for _, neighbour := range []string{name + "2", name + "-7", "co" + name, name[:len(name)-1]} {
		spec.Name = neighbour
		theirs = append(theirs, t.make(spec).Own...)
	}
	t.tearDown(t.engine(), m)
	t.wantUntouched(theirs)
}

// sparesAnotherCluster asks for a machine whose every name fits, as the wrong owner.
func sparesAnotherCluster(t *trial, spec Spec) {
	owner := t.make(Spec{Name: "bystander", Cluster: cluster}).Machine.Owner
	spec.Cluster = "theirs"
	theirs := t.make(spec)
	asked := Made{Machine: theirs.Machine, ProviderID: theirs.ProviderID}
	asked.Machine.Owner = owner

	t.run(t.engine(), asked)
	if !spec.NoVM {
		result := t.run(t.engine(), withID(asked))
		if cause, _ := result.Cause(); cause.Reason != cleanup.BlockedNotOwned {
			t.Errorf("not safe: the provider ID names another cluster's VM, and the teardown ends %v", result)
		}
	}
	t.wantOnlyGone(nil)
	t.wantUntouched(theirs.Own)
}

func sparesForeignDisk(t *trial, disk ForeignDisk) {
	spec := cascading()
	spec.Attached = []ForeignDisk{disk}
	m := t.make(spec)
	id := t.observed(m)[m.Foreign[0]].ID
	result := t.tearDown(t.engine(), m)
	if !slices.ContainsFunc(result.Kept, func(item cleanup.Item) bool {
		return item.ID == id && (!disk.PersistentVolume || item.Reason == cleanup.KeptPersistentVolume)
	}) {
		t.Errorf("not explained: kept are %v, and %+v should be among them, for what it is", result.Kept, disk)
	}
	t.tearDown(t.engine(), m) // It is unattached now, and still not the machine's.
}
