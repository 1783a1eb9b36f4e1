package scenariotest

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/oracle"
)

// slowness is a world's one slow call, and the change that is made to a machine during it.
type slowness struct {
	meddler
	machine *machine
	change  change
	target  cloudsim.Resource
	begun   atomic.Bool
}

func (s *slowness) explains(m *machine, result cleanup.Result) bool {
	return m == s.machine && s.begun.Load() && s.change.mayBlock(s.target, result)
}

// spareUnvouched applies the stated limit on a port that somebody has changed. A disk may stay only if the result says so.
func (w *world) spareUnvouched(m *machine, result cleanup.Result) {
	if s := w.slow; !w.PortsVouch || !m.spec.NoVM || s.machine != m || s.change != keepMark || s.target.Kind != cloudsim.NIC || !s.begun.Load() {
		return
	}
	for _, item := range result.Kept {
		if item.Kind == graph.Disk && slices.Contains(m.Own, item.ID) {
			w.oracle.Spare(item.ID)
			w.saw(portChanged)
		}
	}
}

// addSlowCall holds the reply to one call, once the storm lets deletes through.
func (w *world) addSlowCall(m *machine) {
	s := &slowness{machine: m, meddler: meddler{Outsider: w.Outsider, cloud: w.Cloud, guard: oracle.NewGuard(w.Cloud), twins: w.Twins, lag: w.ChangeLag}}
	s.change, s.target = w.drawChange(m)
	// The ledger must know at once, as other engines go on meanwhile. From then on the guard is the judge.
	s.onRelease = func(uid string) {
		if slices.Contains(s.made, uid) {
			w.oracle.Made(m.maker, uid)
		}
		w.oracle.Spare(uid)
	}
	w.slow = s
	// A slow create would outlast the settle window, which is a stated limit.
	candidate := cloudsim.All(cloudsim.Chance(0.15), cloudsim.Not(cloudsim.On(cloudsim.Create)), cloudsim.Not(neighbours))
	w.Cloud.Inject(cloudsim.Fault{
		When: func(c cloudsim.Call) bool {
			return !s.begun.Load() && candidate(c) && !w.storm.short(time.Now()) && !s.begun.Swap(true)
		},
		After: func() {
			w.saw(slowCall)
			holdReply(func() {
				if s.change != noChange && w.oracle.Gone(m.maker) != nil && s.apply(w.t.Context(), s.change, s.target) == nil {
					w.saw(slowChange)
				}
			})
		},
	})
}

// drawChange leaves alone a machine that another actor changes, as neither could then be judged.
func (w *world) drawChange(m *machine) (change, cloudsim.Resource) {
	if m.contested {
		return noChange, cloudsim.Resource{}
	}
	var changes []change
	targets := map[change][]cloudsim.Resource{}
	for _, r := range w.Cloud.Snapshot().Resources {
		for _, c := range changesTo(r) {
			switch {
			case !slices.Contains(m.Own, r.UID):
			case c == rebirth: // Worlds make theirs through Create.
			case (c == evict || c == namesake) && !m.evictable(), c == setCascade && (m.spec.Cascade || m.spec.NoVM):
			default:
				if targets[c] = append(targets[c], r); len(targets[c]) == 1 {
					changes = append(changes, c)
				}
			}
		}
	}
	if len(changes) == 0 {
		return noChange, cloudsim.Resource{}
	}
	c := pick(w.dice, changes...)
	return c, targets[c][w.dice.IntN(len(targets[c]))]
}
