package gcpsim_test

import (
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
)

func TestSeededStatesMoveOn(t *testing.T) {
	for _, test := range []struct {
		spec                gcpsim.Instance
		operation, from, to string
	}{
		{gcpsim.Instance{State: gcpsim.Provisioning}, "insert", "PROVISIONING", "RUNNING"},
		{gcpsim.Instance{State: gcpsim.Stopping}, "stop", "STOPPING", "TERMINATED"},
		{gcpsim.Instance{State: gcpsim.PendingStop, GracefulShutdown: time.Minute}, "stop", "PENDING_STOP", "TERMINATED"},
		{gcpsim.Instance{Deleting: true}, "delete", "STOPPING", ""},
		{gcpsim.Instance{Deleting: true, State: gcpsim.Terminated}, "delete", "TERMINATED", ""},
	} {
		simulate(t, gcpsim.Config{Switches: gcpsim.Switches{ListsLag: true}}, func(w world) {
			test.spec.Name, test.spec.Remaining = "m", 10*time.Minute
			w.add(test.spec)
			w.equal("seeded status", w.status("m"), test.from)
			time.Sleep(9 * time.Minute)
			w.equal("operation", w.listOperations("status != DONE")[0].GetOperationType(), test.operation)
			time.Sleep(3 * time.Minute)
			i, _ := w.get("m")
			w.equal("next status", i.GetStatus(), test.to)
		})
	}
}

func TestSeededHistory(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(w world) {
		ago := func(stamp string) time.Duration {
			return time.Since(must(time.Parse(time.RFC3339, stamp))).Round(time.Minute)
		}
		must(w.sim.AddDisk(gcpsim.Disk{Name: "old", Age: 9 * time.Hour}))
		w.add(gcpsim.Instance{Name: "m", Age: 5 * time.Hour, Spot: true, LocalSSDs: 2, Disks: []gcpsim.DiskAttachment{
			{AutoDelete: true}, {ID: "old", After: 2 * time.Hour},
		}})
		w.equal("boot disk made", ago(w.disk("m").GetCreationTimestamp()), 5*time.Hour)
		w.equal("old disk made", ago(w.disk("old").GetCreationTimestamp()), 9*time.Hour)
		w.equal("old disk attached", ago(w.disk("old").GetLastAttachTimestamp()), 3*time.Hour)

		w.equal("preempt", w.sim.Evict("m", cloudsim.EvictStop), nil)
		w.equal("status", w.status("m"), "TERMINATED")
		w.equal("evict", w.sim.Evict(zonePath+"/instances/m", cloudsim.EvictDelete), nil)
		w.equal("agent", w.sim.Snapshot().Removed[0].By, cloudsim.ByCloud)
		w.left("disk/old")

		w.add(gcpsim.Instance{Name: "n", State: gcpsim.Provisioning, HiddenFor: time.Minute})
		time.Sleep(59 * time.Second)
		w.equal("hidden", reason(w.get("n")), notFound)
	})
}

func TestImpossibleSeedsLeaveNothing(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(w world) {
		must(w.sim.AddDisk(gcpsim.Disk{Name: "far", Zone: region + "-d"}))
		w.add(gcpsim.Instance{Name: "taken"})
		for name, spec := range map[string]gcpsim.Instance{
			"no name":                {},
			"taken name":             {Name: "taken"},
			"unknown state":          {Name: "m", State: "DELETED"},
			"protected member":       {Name: "m", ManagedGroup: "g", DeletionProtection: true},
			"protected and deleting": {Name: "m", Deleting: true, DeletionProtection: true},
			"disk in another zone":   {Name: "m", Disks: []gcpsim.DiskAttachment{{}, {ID: "far"}}},
			"disk in use":            {Name: "m", Disks: []gcpsim.DiskAttachment{{}, {ID: "taken"}}},
			"disk name twice":        {Name: "m", Disks: []gcpsim.DiskAttachment{{}, {New: gcpsim.Disk{Name: "m"}}}},
		} {
			if _, err := w.sim.AddInstance(spec); err == nil {
				w.Errorf("%s: no error", name)
			}
		}
		w.equal("address in another region", reason(w.sim.AddAddress(gcpsim.Address{Name: "a", Holder: "taken", Region: "us-east1"})) != "", true)
		w.left("disk/far", "disk/taken", "vm/taken")
	})
}
