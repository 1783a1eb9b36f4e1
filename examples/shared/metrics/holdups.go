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

// holdups counts each unfinished machine once, under its main cause.
type holdups struct {
	waiting, blocked *prometheus.Desc

	mu       sync.Mutex
	machines map[string]holdup
}

type holdup struct {
	series
	expires time.Time
}

type series struct {
	desc   *prometheus.Desc
	reason cleanup.Reason
}

func newHoldups() *holdups {
	return &holdups{
		waiting:  prometheus.NewDesc("machinegraph_machines_waiting", "Machines whose teardown waits for the cloud.", []string{"reason"}, nil),
		blocked:  prometheus.NewDesc("machinegraph_machines_blocked", "Machines whose teardown needs a person.", []string{"reason"}, nil),
		machines: map[string]holdup{},
	}
}

func (h *holdups) record(event cleanup.Event) {
	key := fmt.Sprint(event.Machine.Owner, event.Machine.Name, event.Machine.UID)
	h.mu.Lock()
	defer h.mu.Unlock()
	cause, held := event.Result.Cause()
	if !held {
		delete(h.machines, key)
		return
	}
	desc := h.waiting
	if len(event.Result.Blocked) > 0 {
		desc = h.blocked
	}
	h.machines[key] = holdup{series{desc, cause.Reason}, time.Now().Add(event.Result.RetryAfter + abandonedAfter)}
}

func (h *holdups) Describe(descs chan<- *prometheus.Desc) {
	descs <- h.waiting
	descs <- h.blocked
}

func (h *holdups) Collect(metrics chan<- prometheus.Metric) {
	for s, count := range h.counts() {
		metrics <- prometheus.MustNewConstMetric(s.desc, prometheus.GaugeValue, count, string(s.reason))
	}
}

func (h *holdups) counts() map[series]float64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.machines, func(_ string, m holdup) bool { return time.Now().After(m.expires) })
	counts := map[series]float64{}
	for _, m := range h.machines {
		counts[m.series]++
	}
	return counts
}
