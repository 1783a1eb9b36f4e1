package openstack

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// record is what the cloud says of one resource, whichever machine is meant.
// Its Holds are those that its own side of an attachment shows.
type record struct {
	graph.Resource
	project, description string

	// Of a server.
	launched time.Time
	volumes  []attachedVolume
	notes    []string

	// Of Neutron's resources.
	revision *int
	updated  time.Time
	// Of a port: the trunk whose parent it is.
	trunk string
	// Of a trunk.
	parent   graph.Ref
	subports []graph.Ref

	// Of a volume.
	attachments []attachment
}

var errAnother = errors.New("it is about another resource")

func newRecord(kind graph.Kind, id, name string, created timestamp) record {
	return record{Resource: graph.Resource{Ref: graph.Ref{Kind: kind, ID: id}, UID: id, Name: name, State: graph.Present, Created: time.Time(created)}}
}

func placeholder(ref graph.Ref, state graph.State) record {
	return record{Resource: graph.Resource{Ref: ref, UID: ref.ID, State: state}}
}

func (r *record) attachTo(kind graph.Kind, id, slot string) {
	facts.Hold(&r.Resource, graph.Hold{Holder: graph.Ref{Kind: kind, ID: id}, Slot: slot})
}

// isHeld reports whether r is attached to holder.
func isHeld(r graph.Resource, holder graph.Ref) bool {
	return slices.ContainsFunc(r.Holds, func(h graph.Hold) bool { return h.Holder == holder })
}

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// timestamp is a time as any of the services writes it. Some leave out the zone, which is UTC.
type timestamp time.Time

func (t *timestamp) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil || text == "" {
		return err
	}
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		parsed, err = time.Parse("2006-01-02T15:04:05", text)
	}
	*t = timestamp(parsed)
	return err
}

// reaches reports whether a resource can be read. Anybody can write a port's device_id, so an ID may be any text.
func (p *Provider) reaches(ref graph.Ref) bool {
	return uuid.MatchString(ref.ID) && (ref.Kind != graph.Disk || p.cinder.exists())
}

// read gets one resource by its ID.
func (p *Provider) read(ctx context.Context, ref graph.Ref) (r record, err error) {
	switch ref.Kind {
	case graph.VM:
		r, err = p.readServer(ctx, ref.ID)
	case graph.Disk:
		r, err = p.readVolume(ctx, ref.ID)
	default:
		r, err = p.readInNeutron(ctx, ref)
	}
	if err == nil && r.Ref != ref {
		return r, malformed(errAnother)
	}
	return r, err
}

// list gets the project's resources of one kind that pass a filter. No filter
// is exact: they ignore letter case, and a service drops one that it does not know.
func (p *Provider) list(ctx context.Context, kind graph.Kind, filter url.Values) ([]record, error) {
	switch kind {
	case graph.VM:
		return p.listServers(ctx, filter)
	case graph.Disk:
		return p.listVolumes(ctx, filter)
	}
	return p.listInNeutron(ctx, kind, filter)
}

// elsewhere reports whether r is another project's. An admin's token reads those too.
func (p *Provider) elsewhere(r record) bool { return r.project != "" && r.project != p.project }
