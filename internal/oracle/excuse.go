package oracle

import (
	"net/http"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// ExcuseUnmarkable applies the stated limit on marks, after a restart. A maker's part may
// be left behind if it lacks the tag, and a fault denied an update of it or failed so many.
// A throttled update is no failure. What such a part holds is in use, and so stays with it.
func (o *Oracle) ExcuseUnmarkable(maker, tag string, failures int) (excused bool) {
	snapshot, calls := o.cloud.Snapshot(), o.cloud.Calls()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range snapshot.Resources {
		if o.makerOf(r) != maker || r.Kind == cloudsim.VM || r.Tags[tag] != "" {
			continue
		}
		about := cloudsim.All(cloudsim.On(cloudsim.Update, r.Kind), cloudsim.Any(cloudsim.Target(r.ID), cloudsim.Target(r.Name)))
		failed, denied, faulted := 0, false, false
		for _, call := range calls {
			if !about(call) || call.Throttled {
				continue
			}
			// An update that repeats a request ID replays the failure, with no fault of its own.
			if faulted = faulted || call.Faulted; faulted {
				failed, denied = failed+1, denied || call.Status == http.StatusForbidden
			}
		}
		if denied || failed >= failures {
			o.excused[r.UID], excused = true, true
			o.excuseHeld(snapshot, r.UID)
		}
	}
	return excused
}

func (o *Oracle) excuseHeld(snapshot cloudsim.Snapshot, holder string) {
	for _, r := range snapshot.Resources {
		if !o.excused[r.UID] && slices.ContainsFunc(r.Holders, func(h cloudsim.Holder) bool { return h.UID == holder }) {
			o.excused[r.UID] = true
			o.excuseHeld(snapshot, r.UID)
		}
	}
}
