package kernel_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

func TestEventsRunInOrderAtTheirOwnTime(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fake) {
		start := time.Now()
		var ran []string
		note := func(name string) func() {
			return func() { ran = append(ran, fmt.Sprint(name, "@", f.k.Now().Sub(start))) }
		}
		f.k.Do(func() {
			f.k.After(3*time.Second, note("c"))
			f.k.After(3*time.Second, note("d"))
			f.k.After(time.Second, func() { f.k.After(time.Second, note("b")) })
			f.k.After(-time.Second, note("a"))
			f.k.After(time.Hour, note("never"))
		})
		time.Sleep(time.Minute)
		f.k.Do(note("now"))
		equal(t, "events", fmt.Sprint(ran), "[a@0s b@2s c@3s d@3s now@1m0s]")
	})
}

func TestSpeedAndClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		sped := newFake(cloudsim.Config{Speed: 60, RoundTrip: cloudsim.Instant()})
		fast := newFake(cloudsim.Config{Clock: cloudsim.NewFastClock(60), RoundTrip: cloudsim.Instant()})
		_, _ = sped.put("a")
		_, _ = fast.put("a")
		time.Sleep(time.Second)
		equal(t, "timestamp under Speed", sped.Snapshot().Resources[0].Created.Sub(start), time.Second)
		equal(t, "timestamp under a fast clock", fast.Snapshot().Resources[0].Created.Sub(start), time.Minute)
	})
}

func TestSnapshotIsSortedAndRecordsRemovals(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fake) {
		_, _ = f.put("b")
		_, _ = f.put("a")
		time.Sleep(time.Minute)
		equal(t, "names", f.names(), "vm/a vm/b")
		f.k.Do(func() { f.k.Removed(f.vms[0], cloudsim.ByCall, true) })
		removal := f.Snapshot().Removed[0]
		equal(t, "removal", removal.Name == "b" && removal.Forced && removal.By == cloudsim.ByCall && removal.Time.Equal(time.Now()), true)
	})
}
