package realopenstack

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/trunks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/openstack"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// patience bounds each wait. It is long, for a machine that is busy with other work.
const patience = 10 * time.Minute

// truth lists the project with the admin's token, and shares no code with the provider.
func (p *project) truth(ctx context.Context) (found []providertest.Resource, _ error) {
	m := &maker{ctx: ctx}
	add := func(kind graph.Kind, id, name string, with tags) {
		found = append(found, providertest.Resource{Kind: kind, UID: id, Name: name, Tags: with})
	}
	split := func(spelled []string) tags {
		with := tags{}
		for _, tag := range spelled {
			key, value, _ := strings.Cut(tag, "=")
			with[key] = value
		}
		return with
	}
	listed := all(m, servers.List(p.admin.nova, servers.ListOpts{AllTenants: true, TenantID: p.id}), servers.ExtractServers)
	if softDelete() {
		// Even an admin's usual list hides those.
		changed := all(m, servers.List(p.admin.nova, servers.ListOpts{AllTenants: true, TenantID: p.id, ChangesSince: "2000-01-01T00:00:00Z"}), servers.ExtractServers)
		listed = append(listed, slices.DeleteFunc(changed, func(s servers.Server) bool { return s.Status != "SOFT_DELETED" })...)
	}
	for _, s := range listed {
		add(graph.VM, s.ID, s.Name, s.Metadata)
	}
	for _, v := range all(m, volumes.List(p.admin.cinder, volumes.ListOpts{AllTenants: true, TenantID: p.id}), volumes.ExtractVolumes) {
		// Cinder shows these for as long as a volume is attached.
		delete(v.Metadata, "attached_mode")
		delete(v.Metadata, "readonly")
		add(graph.Disk, v.ID, v.Name, v.Metadata)
	}
	for _, n := range all(m, ports.List(p.admin.neutron, ports.ListOpts{ProjectID: p.id}), ports.ExtractPorts) {
		add(graph.NIC, n.ID, n.Name, split(n.Tags))
	}
	for _, n := range all(m, trunks.List(p.admin.neutron, trunks.ListOpts{ProjectID: p.id}), trunks.ExtractTrunks) {
		add(openstack.Trunk, n.ID, n.Name, split(n.Tags))
	}
	for _, n := range all(m, floatingips.List(p.admin.neutron, floatingips.ListOpts{ProjectID: p.id}), floatingips.ExtractFloatingIPs) {
		add(graph.IP, n.ID, n.FloatingIP, split(n.Tags))
	}
	return found, m.err
}

// wantLeft checks that the project holds these resources, and no other.
func (p *project) wantLeft(ids ...string) {
	p.t.Helper()
	found, err := p.truth(p.ctx)
	p.check(err)
	for _, r := range found {
		if !slices.Contains(ids, r.UID) {
			p.t.Errorf("leaked: %s %q (%s)", r.Kind, r.Name, r.UID)
		}
	}
	for _, id := range ids {
		if !slices.ContainsFunc(found, func(r providertest.Resource) bool { return r.UID == id }) {
			p.t.Errorf("wrongly deleted: %s", id)
		}
	}
}

func (p *project) engine(options ...cleanup.Option) *cleanup.Engine {
	return p.engineOn(p.proxy.config(p.clients), options...)
}

func (p *project) engineOn(config openstack.Config, options ...cleanup.Option) *cleanup.Engine {
	provider, err := openstack.New(config)
	p.check(err)
	engine, err := cleanup.New(provider, options...)
	p.check(err)
	return engine
}

func (p *project) run(engine *cleanup.Engine, m cleanup.Machine) cleanup.Result {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := engine.Run(ctx, m)
	if err != nil {
		p.t.Fatalf("the teardown ends %v, with the error %v", result, err)
	}
	return result
}

// tearDown runs a teardown that must be done, and must leave just these resources.
func (p *project) tearDown(engine *cleanup.Engine, m cleanup.Machine, left ...string) cleanup.Result {
	p.t.Helper()
	result := p.run(engine, m)
	if !result.Done {
		p.t.Errorf("the teardown ends %v", result)
	}
	p.wantLeft(left...)
	return result
}

// wantBlocked runs a teardown that must stall for a reason, with these words, and leave just these resources.
func (p *project) wantBlocked(engine *cleanup.Engine, m cleanup.Machine, reason cleanup.Reason, words string, left ...string) {
	p.t.Helper()
	result := p.run(engine, m)
	if !result.Stalled || !slices.ContainsFunc(result.Blocked, func(item cleanup.Item) bool { return item.Reason == reason && strings.Contains(item.Detail, words) }) {
		p.t.Errorf("the teardown ends %v, want it blocked as %s with %q", result, reason, words)
	}
	p.wantLeft(left...)
}

func (p *project) wantKept(result cleanup.Result, id string, reason cleanup.Reason) {
	p.t.Helper()
	if !slices.ContainsFunc(result.Kept, func(item cleanup.Item) bool { return item.ID == id && item.Reason == reason }) {
		p.t.Errorf("kept are %v, want %s as %s", result.Kept, id, reason)
	}
}
