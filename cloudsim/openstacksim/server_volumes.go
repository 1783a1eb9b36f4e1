package openstacksim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// mapping is Nova's record of a volume on a server: a block device mapping.
type mapping struct {
	volume              *volume
	attachment          *attachment
	device              string
	deleteOnTermination bool
	// doomed is the flag as a delete that is under way has latched it.
	latched, doomed bool
}

func (m *mapping) cascades() bool {
	return m.latched && m.doomed || !m.latched && m.deleteOnTermination
}

type mappingJSON struct {
	ID           string `json:"id,omitempty"`
	VolumeID     string `json:"volumeId"`
	ServerID     string `json:"serverId,omitempty"`
	Device       string `json:"device,omitempty"`
	Cascade      *bool  `json:"delete_on_termination,omitempty"`
	AttachmentID string `json:"attachment_id,omitempty"`
}

func (m *mapping) json(s *server, version int) mappingJSON {
	shown := mappingJSON{ID: m.volume.id, VolumeID: m.volume.id, ServerID: s.id}
	if s.placed {
		shown.Device = m.device
	}
	if version >= 79 {
		shown.Cascade = &m.deleteOnTermination
	}
	return shown
}

func (s *server) mapping(volumeID string) *mapping {
	if at := slices.IndexFunc(s.mappings, func(m *mapping) bool { return m.volume.id == volumeID }); at >= 0 {
		return s.mappings[at]
	}
	return nil
}

// deviceAt names the device of the nth volume, from 0.
func (s *server) deviceAt(n int) string {
	if s.fromImage {
		n++
	}
	return "/dev/sd" + string(rune('a'+n))
}

// addMapping reserves a volume for a server.
func (c *cloud) addMapping(s *server, v *volume, cascade bool) *mapping {
	n := 0
	for slices.ContainsFunc(s.mappings, func(m *mapping) bool { return m.device == s.deviceAt(n) }) {
		n++
	}
	m := &mapping{volume: v, attachment: c.reserve(v, s.id), device: s.deviceAt(n), deleteOnTermination: cascade}
	s.mappings = append(s.mappings, m)
	return m
}

func (c *cloud) dropMapping(s *server, m *mapping) {
	c.release(m.attachment)
	s.mappings = slices.DeleteFunc(s.mappings, func(other *mapping) bool { return other == m })
}

func (c *cloud) refuseVolumeChange(s *server, action string) error {
	return cmp.Or(c.refuseLocked(s), s.refuseUnless(action, active, shutoff, softDeleted), s.refuseBusy(action))
}

func (c *cloud) refuseAttach(s *server, v *volume) error {
	if err := c.refuseVolumeChange(s, "attach_volume"); err != nil {
		return err
	}
	if s.mapping(v.id) != nil {
		return badRequest("Invalid volume: volume %s already attached", v.id)
	}
	return v.refuseReserve(s.id)
}

func (c *cloud) listMappings(r *request) handler {
	return c.onServer(r, func(_ kernel.Exchange, s *server) (json.RawMessage, error) {
		all := []mappingJSON{}
		for _, m := range s.mappings {
			shown := m.json(s, r.version)
			if r.version >= 89 {
				shown.ID, shown.AttachmentID = "", m.attachment.id
			}
			all = append(all, shown)
		}
		return wrap("volumeAttachments", all), nil
	})
}

// mappingBody reads a body, and refuses its cascade flag below a microversion.
func mappingBody(r *request, flagSince int) (mappingJSON, error) {
	spec := body[mappingJSON](r, "volumeAttachment")
	if spec.Cascade != nil && r.version < flagSince {
		return spec, badRequest("Invalid input for field/attribute volumeAttachment. Additional properties are not allowed ('delete_on_termination' was unexpected)")
	}
	return spec, nil
}

func failing(err error) handler {
	return func(kernel.Exchange) (json.RawMessage, error) { return nil, err }
}

func (c *cloud) attachVolume(r *request) handler {
	spec, err := mappingBody(r, 79)
	if r.async = true; err != nil {
		return failing(err)
	}
	return c.onServer(r, func(x kernel.Exchange, s *server) (json.RawMessage, error) {
		if err := c.refuseVolumeChange(s, "attach_volume"); err != nil {
			return nil, err
		}
		v, err := c.volumes.find(c, spec.VolumeID)
		if err == nil {
			err = c.refuseAttach(s, v)
		}
		if err != nil || x.NoEffect {
			return wrap("volumeAttachment", spec), err
		}
		m := c.addMapping(s, v, spec.Cascade != nil && *spec.Cascade)
		c.kernel.After(x.Takes(c.Latencies.Attach), func() {
			if x.FailOperation != nil {
				c.dropMapping(s, m)
			}
			c.connect(m.attachment, m.device, c.kernel.Now())
		})
		return wrap("volumeAttachment", m.json(s, r.version)), nil
	})
}

// updateMapping minds neither a lock nor the server's state.
func (c *cloud) updateMapping(r *request) handler {
	spec, err := mappingBody(r, 85)
	if r.call.Targets = append(r.call.Targets, c.targets(r.item)...); err != nil {
		return failing(err)
	}
	if spec.VolumeID != r.item || r.version < 85 {
		r.unmodelled("the swap of a volume")
	}
	return c.onServer(r, func(x kernel.Exchange, s *server) (json.RawMessage, error) {
		m := s.mapping(r.item)
		if m == nil {
			return nil, refuse(http.StatusNotFound, "", "No volume Block Device Mapping with id %s.", r.item)
		}
		if spec.Cascade != nil && !x.NoEffect {
			m.deleteOnTermination = *spec.Cascade
		}
		return nil, nil
	})
}

func (m *mapping) refuseDetach() error {
	if m.device == "/dev/sda" {
		return badRequest("Cannot detach a root device volume")
	}
	return nil
}

func (c *cloud) detachVolume(r *request) handler {
	r.call.Targets, r.async = append(r.call.Targets, c.targets(r.item)...), true
	return c.onServer(r, func(x kernel.Exchange, s *server) (json.RawMessage, error) {
		v, err := c.volumes.find(c, r.item)
		if err != nil {
			return nil, err
		}
		m := s.mapping(v.id)
		if m == nil {
			return nil, refuse(http.StatusNotFound, "", "Instance %s is not attached with volume %s", s.id, v.id)
		}
		if err := cmp.Or(m.refuseDetach(), c.refuseVolumeChange(s, "detach_volume")); err != nil || x.NoEffect {
			return nil, err
		}
		if v.status != inUse {
			return nil, badRequest("Invalid volume: Unable to detach volume. Volume status must be 'in-use' and attach_status must be 'attached' to detach.")
		}
		c.setVolume(v, detaching)
		delay, fails := s.askedFault("detach")
		c.kernel.After(x.Takes(c.Latencies.Detach)+delay, func() {
			if fails || x.FailOperation != nil {
				c.connect(m.attachment, m.device, m.attachment.since)
			} else if !m.latched {
				c.dropMapping(s, m)
			}
		})
		return nil, nil
	})
}
