package capi

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
)

const (
	// forgetAfter is how long a machine that nobody asks about is remembered.
	forgetAfter = 2 * time.Hour

	// A machine that needs a person is looked at after half the time that it has, up to a limit.
	backoffShare = 2
	// usualBackoff is just under the limit of controller-runtime's own backoff.
	usualBackoff = 15 * time.Minute
	// backoffPerCall lifts the limit for a machine with many resources, to keep it near a thousand calls a day.
	backoffPerCall = 90 * time.Second
	// longestBackoff is within the hour for which the engine remembers a machine.
	longestBackoff = 45 * time.Minute
	// searchCalls is about how many calls of a pass are for no one resource.
	searchCalls = 5
)

// progress is what earlier passes over a machine have done. It saves calls and
// events, and to lose it loses nothing else.
type progress struct {
	began, touched time.Time
	// vmCreated is when the recorded VM was made, once a read has shown it.
	vmCreated time.Time
	// idCameLate is set if the first pass could not tell that the machine had a provider ID before its deletion.
	idCameLate bool
	// recovered is a provider ID that the caller has been given.
	recovered string
	// before and after count the steps that have finished, for the VM with the ID stepsFor.
	before, after int
	stepsFor      string
	// tornDown is the result of a teardown that is done, while a step goes on.
	tornDown cleanup.Result

	// last has been the outcome since since. No pass is due until next, unless the version changes.
	last        Outcome
	since, next time.Time
	version     string
}

// backingOff repeats the outcome of a machine that needs a person, and has not changed.
func (p *progress) backingOff(version string, now time.Time) (Outcome, bool) {
	outcome := p.last
	outcome.RetryAfter, outcome.Events = p.next.Sub(now), nil
	return outcome, version == p.version && outcome.RetryAfter > time.Second
}

// conclude gives an outcome its event if it is news, and its backoff if it is not.
func (p *progress) conclude(o Outcome, failed bool, version string, now time.Time) Outcome {
	changed := o.Reason != p.last.Reason || o.Message != p.last.Message
	if changed {
		p.since = now
	}
	if changed || failed {
		o.Events = slices.Concat(o.Events, o.news())
	}
	r := o.Result
	calls := searchCalls + len(r.Remaining) + len(r.Kept) + 2*len(r.Blocked)
	pause := min(now.Sub(p.since)/backoffShare, max(usualBackoff, backoffPerCall*time.Duration(calls)), longestBackoff)
	if o.oneCall {
		pause = min(pause, backoffPerCall)
	}
	if p.next = (time.Time{}); o.needsPerson && !failed && pause > o.RetryAfter {
		o.RetryAfter, p.next = pause, now.Add(pause)
	}
	p.last, p.version = o, version
	return o
}

type memory struct {
	mu       sync.Mutex
	machines map[string]progress
	tidied   time.Time
}

// load returns a copy.
func (m *memory) load(key string, now time.Time) *progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.machines[key]
	if now.Sub(p.touched) > forgetAfter {
		p = progress{}
	}
	p.began = cmp.Or(p.began, now)
	return &p
}

func (m *memory) store(key string, p *progress, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.machines == nil {
		m.machines = map[string]progress{}
	}
	if now.Sub(m.tidied) > forgetAfter {
		m.tidied = now
		maps.DeleteFunc(m.machines, func(_ string, p progress) bool { return now.Sub(p.touched) > forgetAfter })
	}
	p.touched = now
	m.machines[key] = *p
}

func (m *memory) forget(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.machines, key)
}
