package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// The fields are those of https://docs.openstack.org/api-ref/compute/.
type server struct {
	ID, Name, Status string
	Project          string `json:"tenant_id"`
	Created          timestamp
	Launched         timestamp `json:"OS-SRV-USG:launched_at"`
	Task             string    `json:"OS-EXT-STS:task_state"`
	Metadata         map[string]string
	Tags             *[]string
	Locked           *bool
	Volumes          []attachedVolume `json:"os-extended-volumes:volumes_attached"`
}

type attachedVolume struct {
	ID string
	// Cascade is nil before microversion 2.3.
	Cascade *bool `json:"delete_on_termination"`
}

func (v attachedVolume) ref() graph.Ref { return graph.Ref{Kind: graph.Disk, ID: v.ID} }

const (
	softDeleted = "SOFT_DELETED"
	deleted     = "DELETED"
)

func (p *Provider) serverRecord(s server) record {
	r := newRecord(graph.VM, s.ID, s.Name, s.Created)
	r.project, r.launched, r.volumes, r.CloudState = s.Project, time.Time(s.Launched), s.Volumes, s.Status
	r.Tags = tagMap(facts.Value(s.Tags))
	maps.Copy(r.Tags, s.Metadata)
	switch {
	// The status keeps its old value during a delete, and can read DELETED just before the 404.
	case s.Task == "deleting", s.Task == "soft-deleting", s.Status == deleted:
		r.State = graph.Deleting
	case s.Status == softDeleted:
		// It holds its ports and volumes, and no create may take it for the machine.
		r.State, r.CreateFailed = graph.Failed, true
		if !p.skipSoftDelete {
			r.Obstacle = "it is soft-deleted, and keeps its ports and volumes until the cloud reclaims it; wait for that, or opt in to skipping soft delete"
		}
	case s.Status == "ERROR":
		r.State, r.CreateFailed = graph.Failed, r.launched.IsZero()
	case s.Status == "BUILD":
		r.State = graph.Creating
	}
	// Nova lets an admin's token through a lock, so its refusal cannot be relied on.
	if facts.Value(s.Locked) {
		r.Locked, r.Obstacle = true, "it is locked; have the lock's owner unlock it"
	}
	if s.Locked == nil {
		r.notes = append(r.notes, "this Nova is older than microversion 2.9 and shows no locks, so an admin's token would go through one")
	}
	if s.Tags == nil {
		r.notes = append(r.notes, "this Nova is older than microversion 2.26, so only a server's metadata was read for tags")
	}
	return r
}

// atNewest reads at the newest microversion that matters and that Nova has: 2.26
// shows tags, 2.9 locks and 2.3 cascade flags.
func atNewest[Answer any](ctx context.Context, nova service, read func(service) (Answer, error)) (Answer, error) {
	for _, version := range []string{"2.26", "2.9", "2.3"} {
		answer, err := facts.Optional(ctx, "compute "+version, lacksVersion, func() (Answer, error) { return read(nova.at(version)) })
		if !lacksVersion(err) {
			return answer, err
		}
	}
	return read(nova)
}

func (p *Provider) readServer(ctx context.Context, id string) (record, error) {
	s, err := atNewest(ctx, p.nova, func(nova service) (server, error) { return getOne[server](ctx, nova, "servers/"+id, "server") })
	return p.serverRecord(s), err
}

func (p *Provider) listServers(ctx context.Context, filter url.Values) (records []record, _ error) {
	servers, err := atNewest(ctx, p.nova, func(nova service) ([]server, error) {
		return getAll[server](ctx, nova, "servers/detail", "servers", filter)
	})
	for _, s := range servers {
		// With changes-since, a list has the servers of long ago too.
		if s.Status != deleted {
			records = append(records, p.serverRecord(s))
		}
	}
	return records, err
}

func (p *Provider) deleteServer(ctx context.Context, action cleanup.Action) error {
	if action.Recheck {
		if err := p.recheckServer(ctx, action); err != nil {
			return err
		}
	}
	path := "servers/" + action.Resource.ID
	if p.skipSoftDelete {
		return p.nova.write(ctx, http.MethodPost, path+"/action", json.RawMessage(`{"forceDelete": null}`))
	}
	return p.nova.write(ctx, http.MethodDelete, path, nil)
}

func (p *Provider) recheckServer(ctx context.Context, action cleanup.Action) error {
	now, err := p.read(ctx, action.Resource.Ref)
	if err != nil {
		return err
	}
	if now.Locked {
		return &cleanup.Error{Class: cleanup.Locked, Message: "it has been locked"}
	}
	var cascading []string
	for _, volume := range now.volumes {
		if facts.Value(volume.Cascade) {
			cascading = append(cascading, volume.ID)
		}
	}
	return facts.Recheck(action, now.Resource, cascading)
}

// clearCascade switches delete_on_termination off. No flag saves a port that Nova made.
func (p *Provider) clearCascade(ctx context.Context, action cleanup.Action) error {
	type update struct {
		VolumeID string `json:"volumeId"`
		Cascade  bool   `json:"delete_on_termination"`
	}
	for _, held := range action.Held {
		if held.Kind != graph.Disk || !uuid.MatchString(held.ID) {
			return &cleanup.Error{Class: cleanup.Invalid, Message: "Nova deletes the ports that it made for a server, and has no flag to stop that"}
		}
	}
	for _, held := range action.Held {
		path := "servers/" + action.Resource.ID + "/os-volume_attachments/" + held.ID
		err := p.nova.at("2.85").write(ctx, http.MethodPut, path, map[string]update{"volumeAttachment": {VolumeID: held.ID}})
		if lacksVersion(err) {
			return &cleanup.Error{Class: cleanup.Invalid, Message: "this Nova is older than microversion 2.85, and cannot change the flag of volume " + cmp.Or(held.Name, held.ID), Err: err}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Nova makes a server's ports as the build begins, and its volumes, one by one, before the launch.
const (
	portsMadeWithin   = 5 * time.Minute
	volumesMadeWithin = 2 * time.Hour
)

// madeDuringBuild reports whether r dates from the time in which Nova makes a server's parts.
func (r record) madeDuringBuild(server record) bool {
	within := portsMadeWithin
	if r.Kind == graph.Disk {
		within = volumesMadeWithin
	}
	age := r.Created.Sub(server.Created)
	return !server.Created.IsZero() && age >= 0 && age <= within && (server.launched.IsZero() || !r.Created.Truncate(time.Second).After(server.launched))
}

// mayBeNovas reports whether Nova may have made r for a server, then or later. No
// field says so, but Nova gives it no name of a person's and no description.
func (r record) mayBeNovas(server record) bool {
	unnamed := r.Name == "" || r.Name == server.ID+"-blank-vol"
	return unnamed && r.description == "" && r.State.Exists() && !server.Created.IsZero() && !r.Created.Before(server.Created)
}
