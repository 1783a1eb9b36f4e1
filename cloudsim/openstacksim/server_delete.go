package openstacksim

import (
	"encoding/json"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// ending is one attempt to delete a server.
type ending struct {
	takes         time.Duration
	fails, forced bool
	by            cloudsim.Agent
}

// deleteServer serves forceDelete too, which differs only in skipping a soft delete.
func (c *cloud) deleteServer(r *request) handler {
	r.async = true
	return c.onServer(r, func(x kernel.Exchange, s *server) (json.RawMessage, error) {
		e := ending{takes: x.Takes(c.Latencies.DeleteVM), fails: x.FailOperation != nil, forced: x.Call.Forced, by: cloudsim.ByCall}
		switch err := c.refuseLocked(s); {
		case err != nil:
			return nil, err
		case x.NoEffect, s.task == taskDeleting, s.task == taskSoftDeleting, s.status == deleted:
		case c.SoftDelete > 0 && !e.forced && !s.launched.IsZero():
			c.startSoftDelete(s, e)
		default:
			c.startDelete(s, e)
		}
		return nil, nil
	})
}

// startSoftDelete begins the wait anew if the server is soft-deleted already.
func (c *cloud) startSoftDelete(s *server, e ending) {
	c.setServer(s, s.status, taskSoftDeleting)
	c.then(&s.record, e.takes, func() {
		if e.fails && s.status != softDeleted {
			c.setServer(s, s.status, "")
			return
		}
		c.awaitReclaim(s, c.SoftDelete, e.by)
	})
}

func (c *cloud) awaitReclaim(s *server, wait time.Duration, by cloudsim.Agent) {
	c.setServer(s, softDeleted, "")
	c.then(&s.record, wait, func() { c.startDelete(s, ending{takes: c.kernel.Draw(c.Latencies.DeleteVM, "reclaim", s.id), by: by}) })
}

// startDelete fixes which volumes cascade: Nova reads their flags as it accepts the delete.
func (c *cloud) startDelete(s *server, e ending) {
	for _, m := range s.mappings {
		m.latched, m.doomed = true, m.deleteOnTermination
	}
	if !s.launched.IsZero() { // No hypervisor has any other.
		delay, fails := s.askedFault("delete")
		e.takes, e.fails = e.takes+delay, e.fails || fails
	}
	s.posing = s.status == building && c.Switches.InterruptedBuildReadsActive
	c.setServer(s, s.status, taskDeleting)
	c.then(&s.record, e.takes/2, func() {
		s.posing = false
		c.then(&s.record, e.takes-e.takes/2, func() { c.finishDelete(s, e) })
	})
}

// finishDelete gives up the ports even if it fails.
func (c *cloud) finishDelete(s *server, e ending) {
	c.releasePorts(s)
	if e.fails {
		for _, m := range s.mappings {
			m.latched = false
		}
		s.fault = "The hypervisor failed to destroy the instance."
		c.setServer(s, serverError, "")
		return
	}
	for _, m := range s.mappings {
		c.release(m.attachment)
		// Nova only logs a refusal, and never looks at how the delete ends.
		if m.cascades() && !m.volume.gone && m.volume.refuseDelete(false) == nil {
			var takes time.Duration
			if !c.kernel.Staging() {
				takes = c.kernel.Draw(c.Latencies.DeleteDisk, "cascade", m.volume.id)
			}
			c.startVolumeDelete(m.volume, takes, false, cloudsim.ByCascade)
		}
	}
	if !c.Switches.DeletedLingers || c.kernel.Staging() {
		c.bury(s, e)
		return
	}
	c.setServer(s, deleted, "")
	c.then(&s.record, 2*time.Second, func() { c.bury(s, e) })
}

// releasePorts unbinds the ports that Nova was given, and deletes every other that has the server's ID.
func (c *cloud) releasePorts(s *server) {
	for _, p := range c.ports.with("device_id", s.id) {
		switch {
		case p.preserved:
			c.unbind(p)
		case p.refuseDelete(c) == nil:
			p.end(c, cloudsim.ByCascade)
		}
	}
}

// bury keeps the row that a list with changes-since shows, which has no metadata.
func (c *cloud) bury(s *server, e ending) {
	c.servers.remove(c, s, e.by, e.forced)
	s.metadata, s.tags, s.mappings, s.posing = map[string]string{}, []string{}, nil, false
	c.setServer(s, deleted, "")
	c.deleted.Put(s.id, s)
}
