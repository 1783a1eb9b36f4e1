package gcp_test

import (
	"maps"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/graph"
)

const requestID = "5d2c7a1e-3b4f-4c6d-8e9f-0a1b2c3d4e5f"

func TestRequestIDMakesOneOperation(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		f.addVM(gcpsim.Instance{})
		action := cleanup.Action{Verb: cleanup.Delete, Resource: f.see(graph.VM, "m1"), RequestID: requestID}
		if first, second := f.apply(action), f.apply(action); first.Operation == "" || first != second {
			f.Errorf("got %+v, then %+v", first, second)
		}
	})
}

func TestClearingTakesACallForEachDisk(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		f.addVM(gcpsim.Instance{Disks: []gcpsim.DiskAttachment{{AutoDelete: true}, {AutoDelete: true}}})
		f.sim.Inject(cloudsim.Fault{When: cloudsim.Writes(), Takes: time.Minute})
		f.apply(cleanup.Action{
			Verb: cleanup.ClearCascade, Resource: f.see(graph.VM, "m1"), RequestID: requestID,
			Held: []graph.Resource{f.see(graph.Disk, "m1"), f.see(graph.Disk, "m1-1")},
		})
		if !f.see(graph.VM, "m1").ClearingCascade {
			f.Error("the unfinished update does not show")
		}
		time.Sleep(time.Minute)
		if f.see(graph.VM, "m1").ClearingCascade || f.see(graph.Disk, "m1").Holds[0].Cascade || f.see(graph.Disk, "m1-1").Holds[0].Cascade {
			f.Errorf("it ends as %+v", f.observe())
		}
	})
}

func TestMarkKeepsLabelsAddedSinceTheRead(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		f.made(f.sim.AddDisk(gcpsim.Disk{Name: "m1", Labels: map[string]string{"a": "1"}}))
		stale := f.see(graph.Disk, "m1")
		for _, key := range []string{"b", "c"} {
			f.apply(cleanup.Action{Verb: cleanup.Mark, Resource: stale, Tags: map[string]string{key: "1"}})
			time.Sleep(time.Minute)
		}
		if got := f.see(graph.Disk, "m1").Tags; !maps.Equal(got, map[string]string{"a": "1", "b": "1", "c": "1"}) {
			f.Errorf("the labels are %v", got)
		}
	})
}

func TestSuccessorsAreSpared(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		seed := func() {
			f.made(f.sim.AddDisk(gcpsim.Disk{Name: "m1"}))
			f.made(f.sim.AddAddress(gcpsim.Address{Name: "m1"}))
		}
		seed()
		old := map[cleanup.Class]graph.Resource{cleanup.NotFound: f.see(graph.Disk, "m1"), cleanup.Busy: f.see(graph.IP, "m1")}
		for _, r := range old {
			f.apply(cleanup.Action{Verb: cleanup.Delete, Resource: r})
		}
		time.Sleep(time.Minute)
		seed()
		for want, r := range old {
			if err := f.apply(cleanup.Action{Verb: cleanup.Delete, Resource: r}).Err; cleanup.ClassOf(err) != want {
				f.Errorf("the delete of the old %s gives %v, want class %s", r.Kind, err, want)
			}
		}
	})
}

func TestUnsoundActionsMakeNoCall(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		resource := func(kind graph.Kind, id, uid string) graph.Resource {
			return graph.Resource{Ref: graph.Ref{Kind: kind, ID: id}, UID: uid}
		}
		vm, disk := resource(graph.VM, zonePath+"/instances/m1", "1"), resource(graph.Disk, zonePath+"/disks/m1", "2")
		for name, action := range map[string]cleanup.Action{
			"unknown verb":  {Verb: "paint", Resource: vm},
			"verb of a VM":  {Verb: cleanup.Unprotect, Resource: disk},
			"no numeric id": {Verb: cleanup.Delete, Resource: resource(graph.VM, vm.ID, "")},
			"wrong kind":    {Verb: cleanup.Delete, Resource: resource(graph.Disk, vm.ID, "1")},
			"other project": {Verb: cleanup.Delete, Resource: resource(graph.Disk, "projects/other/zones/europe-west1-b/disks/m1", "2")},
			"not attached":  {Verb: cleanup.ClearCascade, Resource: vm, Held: []graph.Resource{disk}},
		} {
			if err := f.apply(action).Err; cleanup.ClassOf(err) != cleanup.Invalid || len(f.sim.Calls()) > 0 {
				f.Errorf("%s: got %v after %d calls", name, err, len(f.sim.Calls()))
			}
		}
	})
}
