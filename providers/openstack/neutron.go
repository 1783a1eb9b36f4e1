package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// networking is a port, a trunk or a floating IP. The fields are those of https://docs.openstack.org/api-ref/network/v2/.
type networking struct {
	ID, Name, Description, Status string
	Project                       string    `json:"project_id"`
	Created                       timestamp `json:"created_at"`
	Updated                       timestamp `json:"updated_at"`
	Revision                      *int      `json:"revision_number"`
	Tags                          []string
	Enabled                       *bool `json:"admin_state_up"`

	Device      string `json:"device_id"`
	DeviceOwner string `json:"device_owner"`
	Trunk       struct {
		ID string `json:"trunk_id"`
	} `json:"trunk_details"`
	// Port is a trunk's parent, or the one that a floating IP is associated with.
	Port     string `json:"port_id"`
	Subports []struct {
		Port string `json:"port_id"`
	} `json:"sub_ports"`
	Address     string            `json:"floating_ip_address"`
	Forwardings []json.RawMessage `json:"port_forwardings"`
}

// neutronName is a kind's name in replies. With an s it is its collection's.
func neutronName(kind graph.Kind) string {
	return map[graph.Kind]string{graph.NIC: "port", Trunk: "trunk", graph.IP: "floatingip"}[kind]
}

func neutronPath(ref graph.Ref) string { return neutronName(ref.Kind) + "s/" + ref.ID }

func (n networking) record(kind graph.Kind) record {
	r := newRecord(kind, n.ID, n.Name, n.Created)
	r.project, r.description, r.revision, r.CloudState = n.Project, n.Description, n.Revision, n.Status
	r.Tags, r.updated = tagMap(n.Tags), time.Time(n.Updated)
	switch kind {
	case graph.NIC:
		n.describePort(&r)
	case Trunk:
		// To disable a trunk is Neutron's way of locking it.
		r.parent, r.Protected = graph.Ref{Kind: graph.NIC, ID: n.Port}, n.Enabled != nil && !*n.Enabled
		for _, subport := range n.Subports {
			r.subports = append(r.subports, graph.Ref{Kind: graph.NIC, ID: subport.Port})
		}
	case graph.IP:
		n.describeFloatingIP(&r)
	}
	return r
}

func (n networking) describePort(r *record) {
	r.trunk = n.Trunk.ID
	holder := graph.VM
	switch service, _, _ := strings.Cut(n.DeviceOwner, ":"); service {
	case "", "compute", "baremetal":
	case "trunk":
		holder = Trunk
	default:
		r.Evidence.ManagedBy = n.DeviceOwner
		return
	}
	if n.Device != "" {
		r.attachTo(holder, n.Device, "")
	}
}

func (n networking) describeFloatingIP(r *record) {
	if r.Name = n.Address; n.Port != "" {
		r.attachTo(graph.NIC, n.Port, "")
	}
	switch {
	case len(n.Forwardings) > 0:
		r.Evidence.ManagedBy = "its port forwardings"
	case strings.HasPrefix(n.Description, capiPoolDescription):
		r.Evidence.ManagedBy = "an OpenStackFloatingIPPool"
	case strings.HasPrefix(n.Description, "Floating IP for Kubernetes external service"):
		r.Evidence.ManagedBy = "a Kubernetes service's load balancer"
	}
}

func (p *Provider) readInNeutron(ctx context.Context, ref graph.Ref) (record, error) {
	n, err := getOne[networking](ctx, p.neutron, neutronPath(ref), neutronName(ref.Kind))
	if ref.Kind != graph.NIC && lacksExtension(err) {
		err = &cleanup.Error{Class: cleanup.NotFound, Err: err}
	}
	return n.record(ref.Kind), err
}

// listInNeutron gives an error for which lacksExtension holds on a cloud without trunks or routers.
func (p *Provider) listInNeutron(ctx context.Context, kind graph.Kind, filter url.Values) ([]record, error) {
	collection, query := neutronName(kind)+"s", url.Values{}
	// What hangs on the machine's server or port matters, whoever made it.
	if maps.Copy(query, filter); !query.Has("device_id") && !query.Has("port_id") {
		query.Set("project_id", p.project)
	}
	absent := func(err error) bool { return kind != graph.NIC && lacksExtension(err) }
	found, err := facts.Optional(ctx, "network "+collection, absent, func() ([]networking, error) {
		return getAll[networking](ctx, p.neutron, collection, collection, query)
	})
	return facts.Map(found, func(n networking) record { return n.record(kind) }), err
}

// deleteInNeutron looks again first, since Neutron deletes a port or a floating IP that is in use.
func (p *Provider) deleteInNeutron(ctx context.Context, action cleanup.Action) error {
	ref := action.Resource.Ref
	seen, recorded := facts.Recorded[graph.Ref, record](action.Memo, ref)
	now := seen
	if !recorded || !action.JustRead {
		var err error
		if now, err = p.read(ctx, ref); err != nil {
			return err
		}
	}
	if err := stillFree(action, now); err != nil {
		return err
	}
	if ref.Kind == Trunk {
		if recorded && slices.ContainsFunc(now.subports, func(port graph.Ref) bool { return !slices.Contains(seen.subports, port) }) {
			return facts.Changed("it has a new subport")
		}
		if err := p.checkParent(ctx, action, now.parent); err != nil {
			return err
		}
	}
	return p.unlessChanged(now).write(ctx, http.MethodDelete, neutronPath(ref), nil)
}

// unlessChanged has Neutron refuse a write if r has changed since it was read.
func (p *Provider) unlessChanged(r record) service {
	neutron := p.neutron
	if r.revision != nil {
		neutron.headers = map[string]string{"If-Match": fmt.Sprintf("revision_number=%d", *r.revision)}
	}
	return neutron
}

// checkParent refuses the delete of a trunk whose parent a new server has taken. Some drivers would allow it.
func (p *Provider) checkParent(ctx context.Context, action cleanup.Action, parent graph.Ref) error {
	port, err := p.read(ctx, parent)
	for _, hold := range port.Holds {
		if !isHeld(action.Resource, hold.Holder) {
			return facts.Changed(hold.Holder.String() + " has its parent port")
		}
	}
	return err
}

// markInNeutron adds the tags one by one. The call that takes several replaces
// all, has no condition, and so could erase a tag that somebody has just set.
func (p *Provider) markInNeutron(ctx context.Context, action cleanup.Action) error {
	write := func(method, key, value string) error {
		return p.neutron.write(ctx, method, neutronPath(action.Resource.Ref)+"/tags/"+url.PathEscape(spell(key, value)), nil)
	}
	for _, key := range inMarkingOrder(action.Tags) {
		present := false
		if old, ok := action.Resource.Tags[key]; ok {
			for value := range strings.SplitSeq(old, ",") {
				if value == action.Tags[key] {
					present = true
				} else if err := write(http.MethodDelete, key, value); err != nil && statusOf(err) != http.StatusNotFound {
					return err
				}
			}
		}
		if present {
			continue
		}
		if err := write(http.MethodPut, key, action.Tags[key]); err != nil {
			return err
		}
	}
	return nil
}

// inMarkingOrder puts last the tags that make a mark count, so that half of one does not pass for the whole.
func inMarkingOrder(tags map[string]string) []string {
	last := []string{cleanup.TagInstance, cleanup.TagOwner, cleanup.TagMachine}
	return slices.SortedFunc(maps.Keys(tags), func(a, b string) int {
		return cmp.Or(cmp.Compare(slices.Index(last, a), slices.Index(last, b)), cmp.Compare(a, b))
	})
}

func (p *Provider) enableTrunk(ctx context.Context, trunk graph.Ref) error {
	return p.neutron.write(ctx, http.MethodPut, neutronPath(trunk), json.RawMessage(`{"trunk": {"admin_state_up": true}}`))
}
