package awssim_test

import (
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
)

func TestSeededStatesMoveOn(t *testing.T) {
	for from, to := range map[awssim.State]awssim.State{
		awssim.Pending: awssim.Running, awssim.Stopping: awssim.Stopped, awssim.ShuttingDown: awssim.Terminated,
		awssim.Running: awssim.Running, awssim.Stopped: awssim.Stopped, awssim.Terminated: awssim.Terminated,
	} {
		long := cloudsim.Exactly(time.Minute)
		simulate(t, awssim.Config{Staleness: awssim.Staleness{ReadMissesNew: long, ListMissesNew: long, Change: long}}, func(w world) {
			id := w.add(awssim.Instance{Name: "m", State: from, Remaining: 10 * time.Minute})
			w.equal("found at once", w.search(where("tag:Name", "m")), []string{id})
			time.Sleep(9 * time.Minute)
			w.equal("seeded state", w.state(id), from)
			time.Sleep(3 * time.Minute)
			w.equal("next state", w.state(id), to)
		})
	}
}

func TestSeededHistory(t *testing.T) {
	simulate(t, awssim.Config{}, func(w world) {
		now := time.Now()
		ago := func(t *time.Time) time.Duration { return now.Sub(*t).Round(time.Minute) }
		old := must(w.sim.AddVolume(awssim.Volume{Age: 9 * time.Hour})).ID
		i := w.instance(w.add(awssim.Instance{
			Age: 5 * time.Hour, RestartedAfter: 4 * time.Hour, Volumes: []awssim.VolumeAttachment{{}, {ID: old, After: 2 * time.Hour}},
		}))
		w.equal("launch", ago(i.LaunchTime), time.Hour)
		w.equal("primary", ago(i.NetworkInterfaces[0].Attachment.AttachTime), 5*time.Hour)
		w.equal("old volume made", ago(w.volume(old).CreateTime), 9*time.Hour)
		w.equal("old volume attached", ago(w.volume(old).Attachments[0].AttachTime), 3*time.Hour)

		hidden := w.add(awssim.Instance{HiddenFor: time.Minute})
		w.equal("hidden", w.terminate(hidden), notFound)
		nic := must(w.sim.AttachNetworkInterface(hidden, awssim.InterfaceAttachment{})).ID
		w.equal("device index", *w.nic(nic).Attachment.DeviceIndex, 1)
	})
}

func TestImpossibleSeedsLeaveNothing(t *testing.T) {
	simulate(t, awssim.Config{}, func(w world) {
		far := must(w.sim.AddVolume(awssim.Volume{Name: "far", Zone: zoneB})).ID
		for name, spec := range map[string]awssim.Instance{
			"unknown state":            {State: "asleep"},
			"zone of another region":   {Zone: "us-east-1a"},
			"negative age":             {Age: -1},
			"protected spot":           {Spot: awssim.OneTime, TerminationProtection: true},
			"stopped one-time spot":    {Spot: awssim.OneTime, State: awssim.Stopped},
			"volume in another zone":   {Volumes: []awssim.VolumeAttachment{{}, {ID: far}}},
			"volume twice":             {Zone: zoneB, Volumes: []awssim.VolumeAttachment{{ID: far}, {ID: far}}},
			"attachment in the future": {Volumes: []awssim.VolumeAttachment{{After: time.Hour}}},
			"missing interface":        {NetworkInterfaces: []awssim.InterfaceAttachment{{ID: "eni-01234567"}}},
		} {
			if _, err := w.sim.AddInstance(spec); err == nil {
				w.Errorf("%s: no error", name)
			}
		}
		w.equal("address of no holder", code(w.sim.AddAddress(awssim.Address{Holder: noInstance})) != "", true)
		w.left("disk/far")
	})
}
