package openstacksim

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// attachment is Cinder's record of a volume's use. Nova's is a mapping, and either can outlive the other.
type attachment struct {
	id, serverID, status, device string
	volume                       *volume
	since                        time.Time
}

type attachmentJSON struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Instance string `json:"instance"`
	VolumeID string `json:"volume_id"`
}

func (a *attachment) json() attachmentJSON {
	return attachmentJSON{a.id, a.status, a.serverID, a.volume.id}
}

func (v *volume) refuseReserve(serverID string) error {
	again := slices.ContainsFunc(v.attachments, func(a *attachment) bool { return a.serverID == serverID })
	if v.status == available || v.status == inUse && v.multiattach || again && (v.status == inUse || v.status == reserved) {
		return nil
	}
	return badRequest("Invalid volume: Volume %s status must be available or downloading to reserve, but the current status is %s.", v.id, v.status)
}

func (c *cloud) reserve(v *volume, serverID string) *attachment {
	a := &attachment{id: c.kernel.FreshUUID("attachment", v.id), serverID: serverID, status: reserved, volume: v}
	c.attachments[a.id], c.names[a.id], v.attachments = a, v.name, append(v.attachments, a)
	if v.status == available || v.multiattach {
		c.setVolume(v, reserved)
	}
	return a
}

func (c *cloud) connect(a *attachment, device string, since time.Time) {
	if c.attachments[a.id] != nil {
		a.status, a.device, a.since = attached, device, since
		c.setVolume(a.volume, inUse)
	}
}

func (c *cloud) release(a *attachment) {
	if c.attachments[a.id] == nil {
		return
	}
	v := a.volume
	delete(c.attachments, a.id)
	v.attachments = slices.DeleteFunc(v.attachments, func(other *attachment) bool { return other == a })
	switch {
	case v.has(attached):
		c.setVolume(v, inUse)
	case v.has(reserved):
		c.setVolume(v, reserved)
	default:
		c.setVolume(v, available)
	}
}

// mappingOf returns Nova's side of an attachment, if it has one.
func (c *cloud) mappingOf(a *attachment) *mapping {
	if s, exists := c.servers.Get(a.serverID); exists {
		if m := s.mapping(a.volume.id); m != nil && m.attachment == a {
			return m
		}
	}
	return nil
}

func (c *cloud) createAttachment(r *request) handler {
	spec := body[struct {
		Volume string `json:"volume_uuid"`
		Server string `json:"instance_uuid"`
	}](r, "attachment")
	r.call.Targets = c.targets(spec.Volume)
	return func(kernel.Exchange) (json.RawMessage, error) {
		v, err := c.volumes.find(c, spec.Volume)
		if err == nil {
			err = v.refuseReserve(spec.Server)
		}
		if err != nil {
			return nil, err
		}
		return wrap("attachment", c.reserve(v, spec.Server).json()), nil
	}
}

func (c *cloud) listAttachments(r *request) handler {
	volumeID, byVolume := r.value("volume_id")
	r.call.Targets = c.targets(volumeID)
	serverID, byServer := r.filter("instance_id")
	return func(kernel.Exchange) (json.RawMessage, error) {
		var candidates []*attachment
		if v, exists := c.volumes.Get(volumeID); exists {
			candidates = v.attachments
		} else if !byVolume {
			for _, id := range slices.Sorted(maps.Keys(c.attachments)) {
				candidates = append(candidates, c.attachments[id])
			}
		}
		shown := []attachmentJSON{}
		for _, a := range candidates {
			if a.volume.project == Project && (!byServer || a.serverID == serverID) {
				shown = append(shown, a.json())
			}
		}
		return wrap("attachments", shown), nil
	}
}

// deleteAttachment guards only one that is connected and that Nova knows. A live server's reservation goes.
func (c *cloud) deleteAttachment(r *request) handler {
	return func(x kernel.Exchange) (json.RawMessage, error) {
		a := c.attachments[r.id]
		switch {
		case a == nil || !c.sees(&a.volume.record):
			return nil, refuse(http.StatusNotFound, "", "Volume attachment could not be found with filter: attachment_id = %s.", r.id)
		case a.status == attached && c.mappingOf(a) != nil:
			return nil, conflict("", "ConflictNovaUsingAttachment: Detach volume from instance %s using the Compute API", a.serverID)
		case !x.NoEffect:
			c.release(a)
		}
		rest := []attachmentJSON{}
		for _, other := range a.volume.attachments {
			rest = append(rest, other.json())
		}
		return wrap("attachments", rest), nil
	}
}
