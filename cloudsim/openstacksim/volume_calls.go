package openstacksim

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

func (c *cloud) createVolume(r *request) handler {
	spec := body[struct {
		Name        string            `json:"name"`
		Description string            `json:"description"`
		Size        int               `json:"size"`
		Metadata    map[string]string `json:"metadata"`
		Image       string            `json:"imageRef"`
		Type        dropped           `json:"volume_type"`
		Zone        dropped           `json:"availability_zone"`
	}](r, "volume")
	r.call.Targets, r.async = []string{spec.Name}, true
	return func(x kernel.Exchange) (json.RawMessage, error) {
		if err := checkVolumeMetadata(spec.Metadata); err != nil {
			return nil, err
		}
		if spec.Size < 1 || spec.Image != "" && spec.Image != Image {
			return nil, badRequest("Invalid input: the size or the image.")
		}
		v := c.newVolume(Volume{
			Name: spec.Name, Description: spec.Description, SizeGB: spec.Size, Metadata: spec.Metadata, Bootable: spec.Image != "", Status: creating,
		}, "")
		c.provision(v, x.Takes(c.Latencies.CreateDisk), x.FailOperation != nil)
		return wrap("volume", v.json(false)), nil
	}
}

// onVolume runs a handler on the volume that the path names.
func (c *cloud) onVolume(r *request, handle func(kernel.Exchange, *volume) (json.RawMessage, error)) handler {
	return func(x kernel.Exchange) (json.RawMessage, error) {
		v, err := c.volumes.find(c, r.id)
		if err != nil {
			return nil, err
		}
		return handle(x, v)
	}
}

func (c *cloud) getVolume(r *request) handler {
	return c.onVolume(r, func(_ kernel.Exchange, v *volume) (json.RawMessage, error) { return wrap("volume", v.json(true)), nil })
}

func (c *cloud) listVolumes(r *request) handler {
	paging := c.paging(r, maxPage)
	name, byName := r.filter("name")
	status, byStatus := r.filter("status")
	var metadata map[string]string
	// Cinder reads a Python literal, which may have either kind of quote.
	if text, given := r.filter("metadata"); given && json.Unmarshal([]byte(strings.ReplaceAll(text, "'", `"`)), &metadata) != nil {
		r.unmodelled("the metadata filter %s", text)
	}
	return func(kernel.Exchange) (json.RawMessage, error) {
		var marker *record
		if paging.marker != "" {
			v, err := c.volumes.find(c, paging.marker)
			if err != nil {
				return nil, err
			}
			marker = &v.record
		}
		var rows []*volume
		if byName {
			rows = c.volumes.with("name", name)
		} else {
			rows = c.volumes.all()
		}
		rows = slices.DeleteFunc(rows, func(v *volume) bool {
			return v.project != Project || byName && !c.same(v.name, name) || byStatus && !c.same(v.status, status) || !c.hasMetadata(v, metadata)
		})
		return page(paging, "volumes", rows, newestFirst, marker, func(v *volume) json.RawMessage {
			if detailed(r) {
				return v.json(true)
			}
			return brief(&v.record)
		}), nil
	}
}

func (c *cloud) hasMetadata(v *volume, wanted map[string]string) bool {
	for key, value := range wanted {
		found := false
		for k, has := range v.metadata {
			found = found || c.same(k, key) && c.same(has, value)
		}
		if !found {
			return false
		}
	}
	return true
}

func (c *cloud) deleteVolume(r *request) handler {
	text, _ := r.value("force")
	force := strings.EqualFold(text, "true") && r.version >= 23
	r.call.Forced, r.async = force, true
	return c.onVolume(r, func(x kernel.Exchange, v *volume) (json.RawMessage, error) {
		if force && !c.Admin {
			return nil, forbidden("volume:force_delete")
		}
		if err := v.refuseDelete(force); err != nil || x.NoEffect {
			return nil, err
		}
		c.startVolumeDelete(v, x.Takes(c.Latencies.DeleteDisk), x.FailOperation != nil, cloudsim.ByCall)
		return nil, nil
	})
}

func checkVolumeMetadata(metadata map[string]string) error {
	for key, value := range metadata {
		if key == "" || len(key) > 255 || len(value) > 255 {
			return badRequest("Invalid input for field/attribute metadata: %q.", key)
		}
	}
	return nil
}

func (c *cloud) addVolumeMetadata(r *request) handler {
	metadata := body[map[string]string](r, "metadata")
	return func(x kernel.Exchange) (json.RawMessage, error) {
		if err := checkVolumeMetadata(metadata); err != nil {
			return nil, err
		}
		v, err := c.volumes.find(c, r.id)
		if err != nil {
			return nil, err
		}
		if !x.NoEffect {
			maps.Copy(v.metadata, metadata)
		}
		return wrap("metadata", v.metadata), nil
	}
}

type snapshotJSON struct {
	ID       string `json:"id"`
	VolumeID string `json:"volume_id"`
	Status   string `json:"status"`
}

func (c *cloud) createSnapshot(r *request) handler {
	spec := body[struct {
		VolumeID string  `json:"volume_id"`
		Force    bool    `json:"force"`
		Name     dropped `json:"name"`
	}](r, "snapshot")
	r.call.Targets = c.targets(spec.VolumeID)
	return func(kernel.Exchange) (json.RawMessage, error) {
		v, err := c.volumes.find(c, spec.VolumeID)
		if err != nil {
			return nil, err
		}
		if v.status != available && (v.status != inUse || !spec.Force && r.version < 66) {
			return nil, refuse(http.StatusBadRequest, "", "Invalid volume: Volume %s status must be available, but current status is: %s.", v.id, v.status)
		}
		id := c.kernel.FreshUUID("snapshot", v.id)
		v.snapshots = append(v.snapshots, id)
		return wrap("snapshot", snapshotJSON{id, v.id, creating}), nil
	}
}

func (c *cloud) listSnapshots(r *request) handler {
	id, given := r.value("volume_id")
	r.call.Targets = c.targets(id)
	return func(kernel.Exchange) (json.RawMessage, error) {
		if !given {
			return nil, errors.New("a list of all snapshots")
		}
		snapshots := []snapshotJSON{}
		if v, err := c.volumes.find(c, id); err == nil {
			for _, snapshot := range v.snapshots {
				snapshots = append(snapshots, snapshotJSON{snapshot, v.id, available})
			}
		}
		return wrap("snapshots", snapshots), nil
	}
}
