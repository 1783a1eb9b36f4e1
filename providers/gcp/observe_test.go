package gcp_test

import (
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/graph"
)

func TestGoneMachineCostsFiveFilteredReads(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		seen := f.observe()
		unfiltered := f.count(func(c cloudsim.Call) bool { return len(c.Targets) == 0 })
		if calls := len(f.sim.Calls()); calls != 5 || unfiltered > 0 || seen.Graph.Len() > 0 || len(seen.Gaps) > 0 {
			f.Errorf("%d calls, %d unfiltered, showed %+v", calls, unfiltered, seen)
		}
	})
}

func TestInstanceStates(t *testing.T) {
	for name, c := range map[string]struct {
		vm           gcpsim.Instance
		noOperations bool
		want         graph.State
	}{
		"provisioning":         {vm: gcpsim.Instance{State: gcpsim.Provisioning}, want: graph.Creating},
		"stopped":              {vm: gcpsim.Instance{State: gcpsim.Terminated}, want: graph.Present},
		"suspended":            {vm: gcpsim.Instance{State: gcpsim.Suspended}, want: graph.Present},
		"repairing":            {vm: gcpsim.Instance{State: gcpsim.Repairing}, want: graph.Present},
		"stopping":             {vm: gcpsim.Instance{State: gcpsim.Stopping}, want: graph.Present},
		"stopping gracefully":  {vm: gcpsim.Instance{State: gcpsim.PendingStop, GracefulShutdown: time.Hour}, want: graph.Present},
		"deleting":             {vm: gcpsim.Instance{Deleting: true}, want: graph.Deleting},
		"deleting, stopped":    {vm: gcpsim.Instance{Deleting: true, State: gcpsim.Terminated}, want: graph.Deleting},
		"deleting, unseen":     {vm: gcpsim.Instance{Deleting: true}, noOperations: true, want: graph.Present},
		"deleting, by details": {vm: gcpsim.Instance{Deleting: true, GracefulShutdown: time.Hour}, noOperations: true, want: graph.Deleting},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, gcpsim.Config{}, func(f *fixture) {
				f.addVM(c.vm)
				if c.noOperations {
					f.sim.Inject(cloudsim.Fault{When: cloudsim.Reads(cloudsim.Operation), Refuse: cloudsim.Denied()})
				}
				vm := f.see(graph.VM, "m1")
				if vm.State != c.want || vm.DeleteStarted.IsZero() == (c.want == graph.Deleting) || vm.GraceSeconds != int64(c.vm.GracefulShutdown.Seconds()) {
					f.Errorf("got %+v, want %s", vm, c.want)
				}
			})
		})
	}
}

func TestOperationsOfAnEarlierIncarnationDoNotCount(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		f.addVM(gcpsim.Instance{})
		f.sim.Inject(cloudsim.Fault{When: cloudsim.Writes(), FailOperation: cloudsim.Internal()})
		f.apply(cleanup.Action{Verb: cleanup.Delete, Resource: f.see(graph.VM, "m1")})
		time.Sleep(2 * time.Minute)
		if vm := f.see(graph.VM, "m1"); vm.DeleteFailure == "" || vm.State != graph.Present {
			f.Errorf("after a failed delete it is %+v", vm)
		}
		if err := f.sim.Evict("m1", cloudsim.EvictDelete); err != nil {
			f.Fatal(err)
		}
		f.addVM(gcpsim.Instance{})
		if vm := f.see(graph.VM, "m1"); vm.DeleteFailure != "" {
			f.Errorf("its successor is %+v", vm)
		}
	})
}

func TestInsertThatEndsBetweenTwoReads(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		f.addVM(gcpsim.Instance{State: gcpsim.Provisioning, HiddenFor: time.Second, Remaining: 2 * time.Second})
		f.sim.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.List, cloudsim.Operation), Before: func() { time.Sleep(time.Minute) }})
		if vm := f.see(graph.VM, "m1"); vm.State != graph.Present {
			f.Errorf("it is %s", vm.State)
		}
	})
}

func TestFindableOnlyWhatThisPassFound(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		f.addVM(gcpsim.Instance{Disks: []gcpsim.DiskAttachment{{}, {}}})
		f.made(f.sim.AddAddress(gcpsim.Address{Name: "public", Holder: "m1"}))
		check := func(when string, kind graph.Kind, name string, want bool) {
			f.Helper()
			if r := f.see(kind, name); r.Evidence.Findable != want || len(r.Holds) != 1 {
				f.Errorf("%s it is %+v", when, r)
			}
		}
		check("by name", graph.Disk, "m1", true)
		for kind, name := range map[graph.Kind]string{graph.Disk: "m1-1", graph.IP: "public"} {
			check("through the instance", kind, name, false)
			f.apply(cleanup.Action{Verb: cleanup.Mark, Resource: f.see(kind, name), Tags: map[string]string{cleanup.TagMachine: "m1"}})
			time.Sleep(time.Minute)
			check("once marked", kind, name, true)
		}
		f.sim.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.List, cloudsim.Disk), Refuse: cloudsim.Internal()})
		check("with no list", graph.Disk, "m1-1", false)
	})
}

func TestKnownResourcesAreReadUnlessSwitchedOff(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		f.made(f.sim.AddDisk(gcpsim.Disk{Name: "state", Regional: true}))
		f.made(f.sim.AddAddress(gcpsim.Address{Name: "public"}))
		f.query.Known = []graph.Ref{{Kind: graph.Disk, ID: regionPath + "/disks/state"}, {Kind: graph.IP, ID: regionPath + "/addresses/public"}, {Kind: "trunk", ID: "t"}}
		f.query.Skip = []graph.Kind{graph.IP}
		if disk := f.see(graph.Disk, "state"); disk.Evidence.Findable || f.count(cloudsim.Reads(cloudsim.IP)) > 0 {
			f.Errorf("got %+v by %+v", disk, f.sim.Calls())
		}
	})
}

func TestRegionalGroupIsRecognised(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(f *fixture) {
		f.addVM(gcpsim.Instance{Metadata: map[string]string{"created-by": "projects/123456789012/regions/europe-west1/instanceGroupManagers/pool"}})
		f.sim.Inject(cloudsim.Fault{When: func(c cloudsim.Call) bool { return c.Operation == "compute.instances.listReferrers" }, Refuse: cloudsim.Denied()})
		if vm := f.see(graph.VM, "m1"); vm.Evidence.ManagedBy == "" {
			f.Errorf("got %+v, want a member of a group", vm)
		}
	})
}
