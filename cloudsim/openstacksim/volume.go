package openstacksim

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// The statuses of a volume. An attachment has reserved and attached.
const (
	creating      = "creating"
	available     = "available"
	reserved      = "reserved"
	attached      = "attached"
	inUse         = "in-use"
	detaching     = "detaching"
	deleting      = "deleting"
	volumeError   = "error"
	errorDeleting = "error_deleting"
)

type volume struct {
	record
	size                  int
	bootable, multiattach bool
	// byNova is set if Nova made it, which gives an empty description in place of none.
	byNova bool
	// source is the snapshot that it was made from, and snapshots are its own.
	source      string
	snapshots   []string
	attachments []*attachment
}

func (v *volume) attributes() map[string]string { return nil }

func (v *volume) holders(c *cloud) (holders []cloudsim.Holder) {
	for _, a := range v.attachments {
		if m := c.mappingOf(a); m != nil {
			holders = append(holders, cloudsim.Holder{UID: a.serverID, Cascade: m.cascades()})
		}
	}
	return holders
}

// json leaves out, unless it is for a read, what Cinder's extensions add to reads alone.
func (v *volume) json(read bool) json.RawMessage {
	type attachmentJSON struct {
		ID           string `json:"id"` // The volume's.
		AttachmentID string `json:"attachment_id"`
		VolumeID     string `json:"volume_id"`
		ServerID     string `json:"server_id"`
		Device       string `json:"device"`
		AttachedAt   string `json:"attached_at"`
	}
	attachments := []attachmentJSON{}
	for _, a := range v.attachments {
		if a.status == attached { // A reservation does not show here.
			attachments = append(attachments, attachmentJSON{v.id, a.id, v.id, a.serverID, a.device, longStamp(a.since)})
		}
	}
	var (
		project string
		image   map[string]string
	)
	if read {
		project = v.project
	}
	if read && v.bootable {
		image = map[string]string{"image_id": Image}
	}
	description := orNull(v.description)
	if v.byNova {
		description = &v.description
	}
	return encode(struct {
		ID          string            `json:"id"`
		Project     string            `json:"os-vol-tenant-attr:tenant_id,omitempty"`
		Name        string            `json:"name"`
		Description *string           `json:"description"`
		Status      string            `json:"status"`
		Size        int               `json:"size"`
		Zone        string            `json:"availability_zone"`
		Created     string            `json:"created_at"`
		Updated     string            `json:"updated_at"`
		Metadata    map[string]string `json:"metadata"`
		Bootable    string            `json:"bootable"`
		Multiattach bool              `json:"multiattach"`
		Snapshot    *string           `json:"snapshot_id"`
		Source      *string           `json:"source_volid"`
		Attachments []attachmentJSON  `json:"attachments"`
		Image       map[string]string `json:"volume_image_metadata,omitempty"`
	}{
		v.id, project, v.name, description, v.status, v.size, "nova", longStamp(v.created), longStamp(v.updated),
		v.metadata, strconv.FormatBool(v.bootable), v.multiattach, orNull(v.source), nil, attachments, image,
	})
}

func (c *cloud) newVolume(spec Volume, madeFor string) *volume {
	v := &volume{size: cmp.Or(spec.SizeGB, 20), bootable: spec.Bootable, multiattach: spec.Multiattach, record: c.newRecord(record{
		kind: cloudsim.Disk, project: spec.Project, name: spec.Name, description: spec.Description, metadata: spec.Metadata, status: cmp.Or(spec.Status, available),
	}, madeFor, spec.Age)}
	if spec.FromSnapshot {
		v.source = c.kernel.FreshUUID("source", v.id)
	}
	for range spec.Snapshots {
		v.snapshots = append(v.snapshots, c.kernel.FreshUUID("snapshot", v.id))
	}
	c.volumes.put(v)
	return v
}

func (c *cloud) setVolume(v *volume, status string) {
	v.status = status
	c.touch(&v.record)
}

func (c *cloud) provision(v *volume, takes time.Duration, fails bool) {
	// Cinder's scheduler tries three times.
	delay, first := v.askedFault("create")
	_, second := v.askedFault("create")
	_, third := v.askedFault("create")
	c.then(&v.record, takes+delay, func() {
		if c.setVolume(v, available); fails || first && second && third {
			c.setVolume(v, volumeError)
		}
	})
}

// refuseDelete gives one answer for every reason, as Cinder does.
func (v *volume) refuseDelete(force bool) error {
	deletable := force || slices.Contains([]string{available, volumeError, "error_restoring", "error_extending", "error_managing"}, v.status)
	if deletable && len(v.snapshots) == 0 && !v.has(attached) {
		return nil
	}
	return badRequest("Invalid volume: Volume status must be available or error or error_restoring or error_extending or error_managing " +
		"and must not be migrating, attached, belong to a group, have snapshots, awaiting a transfer, or be disassociated from snapshots after volume transfer.")
}

func (v *volume) has(status string) bool {
	return slices.ContainsFunc(v.attachments, func(a *attachment) bool { return a.status == status })
}

func (c *cloud) startVolumeDelete(v *volume, takes time.Duration, fails bool, by cloudsim.Agent) {
	delay, asked := v.askedFault("delete")
	end := func() {
		if fails || asked {
			c.failVolumeDelete(v)
			return
		}
		for _, a := range v.attachments {
			delete(c.attachments, a.id)
		}
		c.volumes.remove(c, v, by, false)
	}
	if c.setVolume(v, deleting); takes+delay == 0 {
		end()
		return
	}
	c.then(&v.record, takes+delay, end)
}

func (c *cloud) failVolumeDelete(v *volume) {
	if c.setVolume(v, errorDeleting); c.OperatorResets > 0 {
		c.then(&v.record, c.OperatorResets, func() { c.setVolume(v, volumeError) })
	}
}
