package metrics

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/machinegraph/machinegraph/cleanup"
)

// abandonedAfter is how late a pass may be before its machine no longer counts,
// as when a person has removed the finalizer. MCM's longest pause is 10 minutes.
const abandonedAfter = 15 * time.Minute

// stalledAbandonedAfter outlasts the pauses to which a controller backs off from a machine that needs a person.
const stalledAbandonedAfter = time.Hour

// unfinished counts each unfinished machine once, under its main cause.
type unfinished struct {
	waiting, blocked *prometheus.Desc

	mu       sync.Mutex
	machines map[string]entry
}

type entry struct {
	series
	expires time.Time
}

type series struct {
	desc   *prometheus.Desc
	reason cleanup.Reason
}

func newUnfinished() *unfinished {
	return &unfinished{
		waiting:  prometheus.NewDesc("machinegraph_machines_waiting", "Machines whose teardown waits for the cloud.", []string{"reason"}, nil),
		blocked:  prometheus.NewDesc("machinegraph_machines_blocked", "Machines whose teardown needs a person.", []string{"reason"}, nil),
		machines: map[string]entry{},
	}
}

func (u *unfinished) record(event cleanup.Event) {
	key := fmt.Sprint(event.Machine.Owner, event.Machine.Name, event.Machine.UID)
	u.mu.Lock()
	defer u.mu.Unlock()
	cause, held := event.Result.Cause()
	if !held {
		delete(u.machines, key)
		return
	}
	desc := u.waiting
	if len(event.Result.Blocked) > 0 {
		desc = u.blocked
	}
	grace := abandonedAfter
	if event.Result.Stalled {
		grace = stalledAbandonedAfter
	}
	u.machines[key] = entry{series{desc, cause.Reason}, time.Now().Add(event.Result.RetryAfter + grace)}
}

func (u *unfinished) Describe(descs chan<- *prometheus.Desc) {
	descs <- u.waiting
	descs <- u.blocked
}

func (u *unfinished) Collect(metrics chan<- prometheus.Metric) {
	for s, count := range u.counts() {
		metrics <- prometheus.MustNewConstMetric(s.desc, prometheus.GaugeValue, count, string(s.reason))
	}
}

func (u *unfinished) counts() map[series]float64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.machines, func(_ string, m entry) bool { return time.Now().After(m.expires) })
	counts := map[series]float64{}
	for _, m := range u.machines {
		counts[m.series]++
	}
	return counts
}
