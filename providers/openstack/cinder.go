package openstack

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// The fields are those of https://docs.openstack.org/api-ref/block-storage/v3/.
type volume struct {
	ID, Name, Description, Status string
	Project                       string    `json:"os-vol-tenant-attr:tenant_id"`
	Created                       timestamp `json:"created_at"`
	Metadata                      map[string]string
	Size                          int64
	Snapshot                      string `json:"snapshot_id"`
	Source                        string `json:"source_volid"`
	Attachments                   []struct {
		// The field "id" is the volume's.
		ID     string `json:"attachment_id"`
		Server string `json:"server_id"`
		Device string
	}
}

// attachment is an entry of Cinder's list of attachments.
type attachment struct {
	ID     string
	Volume string `json:"volume_id"`
	Server string `json:"instance"`
}

// attachmentsVersion is the first microversion with calls about attachments.
const attachmentsVersion = "3.27"

func (v volume) record() record {
	r := newRecord(graph.Disk, v.ID, v.Name, v.Created)
	r.project, r.description, r.CloudState, r.Tags = v.Project, v.Description, v.Status, v.Metadata
	r.SizeGiB = v.Size
	// A restore copies a backup's name and metadata, and adds this key.
	r.Evidence.CopyOf = cmp.Or(v.Snapshot, v.Source, v.Metadata["src_backup_id"])
	r.Evidence.PersistentVolume = facts.NamedAsVolume(v.Name)
	for _, a := range v.Attachments {
		r.addAttachment(attachment{ID: a.ID, Server: a.Server}, a.Device)
	}
	switch {
	case v.Status == "creating", v.Status == "downloading":
		r.State = graph.Creating
	case v.Status == "deleting":
		r.State = graph.Deleting
	case v.Status == "error_deleting":
		r.State, r.Obstacle = graph.Failed, "its delete failed in the storage backend (error_deleting), and Cinder takes no other; ask the cloud's operator to reset or force-delete it"
	case strings.HasPrefix(v.Status, "error"):
		r.State = graph.Failed
	}
	return r
}

func (r *record) addAttachment(a attachment, device string) {
	if !slices.ContainsFunc(r.attachments, func(known attachment) bool { return known.ID == a.ID }) {
		r.attachments = append(r.attachments, a)
		r.attachTo(graph.VM, cmp.Or(a.Server, "of attachment "+a.ID), device)
	}
}

func (p *Provider) readVolume(ctx context.Context, id string) (record, error) {
	v, err := getOne[volume](ctx, p.cinder, "volumes/"+id, "volume")
	if err != nil {
		return record{}, err
	}
	return p.withHiddenAttachments(ctx, v.record())
}

func (p *Provider) listVolumes(ctx context.Context, filter url.Values) ([]record, error) {
	volumes, err := getAll[volume](ctx, p.cinder, "volumes/detail", "volumes", filter)
	return facts.Map(volumes, volume.record), err
}

// hidesAttachments reports whether a volume may have attachments that are not complete, which its own record leaves out.
func (r record) hidesAttachments() bool {
	return r.Kind == graph.Disk && slices.Contains([]string{"reserved", "attaching", "detaching"}, r.CloudState)
}

func (p *Provider) withHiddenAttachments(ctx context.Context, r record) (record, error) {
	if !r.hidesAttachments() {
		return r, nil
	}
	all, err := facts.Optional(ctx, "volume "+attachmentsVersion, lacksVersion, func() ([]attachment, error) {
		return getAll[attachment](ctx, p.cinder.at(attachmentsVersion), "attachments", "attachments", url.Values{"volume_id": {r.ID}})
	})
	if lacksVersion(err) {
		r.notes = append(r.notes, "this Cinder is older than microversion 3.27, so what has reserved "+r.Label()+" cannot be read")
		return r, nil
	}
	for _, a := range all {
		if a.Volume == r.ID {
			r.addAttachment(a, "")
		}
	}
	return r, err
}

// deleteVolume leaves it to Cinder to refuse a volume that is in use.
func (p *Provider) deleteVolume(ctx context.Context, action cleanup.Action) error {
	if action.Recheck || len(action.Resource.Holds) > 0 {
		now, err := p.read(ctx, action.Resource.Ref)
		if err != nil {
			return err
		}
		if err := stillFree(action, now); err != nil {
			return err
		}
		if err := p.clearStaleAttachments(ctx, now); err != nil {
			return err
		}
	}
	err := p.cinder.write(ctx, http.MethodDelete, "volumes/"+action.Resource.ID, nil)
	if statusOf(err) == http.StatusBadRequest {
		return p.explainRefusal(ctx, action.Resource.Ref, err)
	}
	return err
}

// clearStaleAttachments deletes attachments whose servers are read to be gone. Cinder
// would also delete a live server's, if that is shelved or is still taking the volume.
func (p *Provider) clearStaleAttachments(ctx context.Context, r record) error {
	for _, a := range r.attachments {
		server := graph.Ref{Kind: graph.VM, ID: a.Server}
		if !p.reaches(server) || !uuid.MatchString(a.ID) {
			return facts.Changed("it is attached to something that is no server")
		}
		if _, err := p.read(ctx, server); cleanup.ClassOf(err) != cleanup.NotFound {
			return cmp.Or(err, facts.Changed(server.String()+" has it"))
		}
	}
	for _, a := range r.attachments {
		err := p.cinder.at(attachmentsVersion).write(ctx, http.MethodDelete, "attachments/"+a.ID, nil)
		if lacksVersion(err) {
			return &cleanup.Error{Class: cleanup.Invalid, Err: err, Message: "it is attached to a server that is gone, and before microversion 3.27 only an operator can detach it"}
		}
		if err != nil && cleanup.ClassOf(err) != cleanup.NotFound {
			return err
		}
	}
	return nil
}

// explainRefusal finds out why a delete was refused: Cinder gives one answer for every cause.
func (p *Provider) explainRefusal(ctx context.Context, ref graph.Ref, refusal error) error {
	now, err := p.read(ctx, ref)
	if err != nil {
		return err
	}
	if now.CloudState != "available" && now.State != graph.Failed || len(now.Holds) > 0 {
		return &cleanup.Error{Class: cleanup.Busy, Message: "its status is " + now.CloudState, Err: refusal}
	}
	type snapshot struct{ ID, Status string }
	snapshots, err := getAll[snapshot](ctx, p.cinder, "snapshots", "snapshots", url.Values{"volume_id": {ref.ID}})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(snapshots, func(s snapshot) bool { return s.Status != "deleting" }); i >= 0 {
		return &cleanup.Error{Class: cleanup.Invalid, Message: "it has the snapshot " + snapshots[i].ID + ", which is never deleted with it", Err: refusal}
	}
	return &cleanup.Error{Class: cleanup.Busy, Message: "it was in use a moment ago, or it is in a group or is being migrated", Err: refusal}
}
