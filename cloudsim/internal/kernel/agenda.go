package kernel

import (
	"container/heap"
	"time"
)

// Now returns the time: that of the call being served, or inside a scheduled
// function the time at which it fell due.
func (k *Kernel) Now() time.Time { return k.now }

// Scale converts a duration of the cloud to one of the clock. [Kernel.After]
// and [Kernel.Take] apply it themselves.
func (k *Kernel) Scale(d time.Duration) time.Duration {
	return time.Duration(float64(max(d, 0)) / k.speed)
}

// After schedules f for when d of the cloud's time has passed.
func (k *Kernel) After(d time.Duration, f func()) {
	k.agenda.scheduled++
	heap.Push(&k.agenda, event{due: k.now.Add(k.Scale(d)), order: k.agenda.scheduled, run: f})
}

func (k *Kernel) advance() {
	target := k.clock.Now()
	for len(k.agenda.events) > 0 && !k.agenda.events[0].due.After(target) {
		next := k.agenda.events[0]
		heap.Pop(&k.agenda)
		k.now = next.due
		next.run()
	}
	if target.After(k.now) {
		k.now = target
	}
}

type event struct {
	due   time.Time
	order int
	run   func()
}

// agenda is a heap of events, the earliest first.
type agenda struct {
	events    []event
	scheduled int
}

func (a *agenda) Len() int      { return len(a.events) }
func (a *agenda) Swap(i, j int) { a.events[i], a.events[j] = a.events[j], a.events[i] }

func (a *agenda) Less(i, j int) bool {
	if c := a.events[i].due.Compare(a.events[j].due); c != 0 {
		return c < 0
	}
	return a.events[i].order < a.events[j].order
}

func (a *agenda) Push(x any) {
	if e, ok := x.(event); ok {
		a.events = append(a.events, e)
	}
}

// Pop returns nothing: advance has read the first event already.
func (a *agenda) Pop() any {
	last := len(a.events) - 1
	a.events[last] = event{}
	a.events = a.events[:last]
	return nil
}
