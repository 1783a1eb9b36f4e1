package realopenstack

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/services"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// begin starts a test that runs beside the others.
func begin(t *testing.T) *project {
	t.Helper()
	t.Parallel()
	return newProject(t)
}

func (p *project) wantStatus(m cleanup.Machine, want cleanup.Status) {
	p.t.Helper()
	if found, err := p.engine().Inspect(p.ctx, m); err != nil || found.Status != want {
		p.t.Errorf("Inspect gives %q, %v; want %q", found.Status, err, want)
	}
}

func TestNovasOwnPartsGoAndAUsersStay(t *testing.T) {
	p := begin(t)
	users := p.port("", "", nil)
	time.Sleep(time.Second) // Only its age tells it from one of Nova's.
	p.server(serverSpec{name: worker, metadata: mcmTags(ours), ports: []string{"", users}, disks: []disk{{cascade: true}}})
	result := p.tearDown(p.engine(), mcmMachine(worker), users)
	if len(result.Kept) != 1 {
		t.Errorf("kept are %v, want only the user's port", result.Kept)
	}
}

// Nova's name filter is a regular expression, and the filters of all three services ignore letter case.
func TestOnlyTheExactNameCountsAndEveryTwinGoes(t *testing.T) {
	p := begin(t)
	var neighbours []string
	for _, name := range []string{"m.10", "mx1", "M.1"} {
		neighbours = append(neighbours, p.launch(serverSpec{name: name, metadata: mcmTags(ours)}))
	}
	upper, theirs := p.mcmParts(ours, "M.1"), p.mcmParts("theirs", "m.1")
	neighbours = append(neighbours, upper.port, upper.root, theirs.port, theirs.root)
	first := p.server(serverSpec{name: "m.1", metadata: mcmTags(ours)})
	twins := []string{p.server(serverSpec{name: "m.1", metadata: mcmTags(ours)}), p.server(serverSpec{name: "m.1", metadata: mcmTags(ours)})}
	p.wantStatus(mcmMachine("m.1"), cleanup.Duplicate)
	p.tearDown(p.engine(), withID(mcmMachine("m.1"), first), slices.Concat(neighbours, twins)...)
	p.tearDown(p.engine(), mcmMachine("m.1"), neighbours...)
}

// The failed delete has unbound the port, which under CAPO is all that shows whose the server is.
func TestADeleteThatFailsAfterItsAnswerIsSentAgain(t *testing.T) {
	p := begin(t)
	made := p.capoParts(ours, worker)
	made.spec.metadata["fault-delete-failures"] = "1"
	server := p.server(made.spec)
	for sent := false; !sent; {
		result, err := p.engine().Step(p.ctx, capiMachine(worker))
		p.check(err)
		sent = slices.ContainsFunc(result.Remaining, func(item cleanup.Item) bool { return item.ID == server && item.Reason == cleanup.WaitDeleting })
		if result.Done || result.Stalled {
			t.Fatalf("the teardown ends %v", result)
		}
	}
	p.awaitServer(server, "ERROR")
	p.tearDown(p.engine(), capiMachine(worker))
}

func TestAServerThatWasNeverScheduledGoesWithTheUnboundParts(t *testing.T) {
	p := begin(t)
	made := p.mcmParts(ours, worker)
	made.spec.flavor = "unschedulable"
	p.awaitServer(p.launch(made.spec), "ERROR")
	p.wantStatus(mcmMachine(worker), cleanup.Failed)
	p.tearDown(p.engine(), mcmMachine(worker))
}

// Nova still lists its volume, and Cinder has that as free.
func TestAServerThatFailedOnItsHostGoes(t *testing.T) {
	p := begin(t)
	made := p.mcmParts(ours, worker)
	persistent := p.volume("claim", "", csiTags())
	made.spec.metadata["fault-create-failures"], made.spec.disks = "1", append(made.spec.disks, disk{persistent, true})
	p.awaitServer(p.launch(made.spec), "ERROR")
	p.tearDown(p.engine(), mcmMachine(worker), persistent)
}

func TestUnderCAPOSuchAServerNeedsItsProviderID(t *testing.T) {
	p := begin(t)
	made := p.capoParts(ours, worker)
	made.spec.flavor = "unschedulable"
	server := p.launch(made.spec)
	p.awaitServer(server, "ERROR")
	p.wantBlocked(p.engine(), capiMachine(worker), cleanup.BlockedNotOwned, "give its provider ID", server, made.port, made.root)
	m := withID(capiMachine(worker), server)
	m.AllInstances = true
	p.tearDown(p.engine(), m)
}

func TestAServerGoesInMidBuild(t *testing.T) {
	p := begin(t)
	made := p.mcmParts(ours, worker)
	made.spec.metadata["fault-create-seconds"] = "15"
	p.launch(made.spec)
	p.wantStatus(mcmMachine(worker), cleanup.Creating)
	p.tearDown(p.engine(), mcmMachine(worker))
}

func TestARefusedCreateLeavesNothingAndCostsNoWait(t *testing.T) {
	p := begin(t)
	engine, m := p.engine(), capiMachine(worker)
	_, err := engine.Create(p.ctx, m, func(ctx context.Context, _ cleanup.Attempt) (string, error) {
		driver := &maker{cloud: p.cloud, clients: p.clients, ctx: ctx}
		made := driver.capoParts(ours, worker)
		made.spec.key = "no-such-key"
		return driver.launch(made.spec), driver.err
	})
	if err == nil {
		t.Fatal("the create was not refused")
	}
	p.wantStatus(m, cleanup.Leftovers)
	for result := (cleanup.Result{}); !result.Done; time.Sleep(result.RetryAfter) {
		result, err = engine.Step(p.ctx, m)
		if cause, _ := result.Cause(); err != nil || result.Stalled || cause.Reason == cleanup.WaitSettling {
			t.Fatalf("the teardown gives %v, %v", result, err)
		}
	}
	p.wantLeft()
}

func TestALockStopsAnAdminsTokenToo(t *testing.T) {
	p := begin(t)
	server := p.server(serverSpec{name: worker, metadata: mcmTags(ours)})
	admin := p.proxy.config(p.join("admin"))
	skipping := admin
	skipping.SkipSoftDelete = true

	// The lock comes between the last read and the delete, so Nova refuses.
	p.proxy.before("DELETE", func() { p.act(p.nova, "servers/"+server, `{"lock": null}`) })
	for _, config := range []openstack.Config{p.proxy.config(p.clients), admin, skipping} {
		engine := p.engineOn(config, cleanup.WithLiftProtection(), cleanup.WithForce(cleanup.ForceAlways))
		p.wantBlocked(engine, mcmMachine(worker), cleanup.BlockedLocked, "lock's owner", server)
	}
	p.check(servers.Unlock(p.ctx, p.nova, server).Err)
	p.tearDown(p.engineOn(admin), mcmMachine(worker))
}

func TestAnAdminsTokenLeavesAnotherProjectAlone(t *testing.T) {
	p, other := begin(t), newProject(t)
	theirs := other.mcmParts(ours, worker)
	server, ip := other.server(theirs.spec), other.floatingIP(worker, "", mcmPortTags(ours))
	p.port(worker, "", mcmPortTags(ours))
	admin := p.proxy.config(p.join("admin"))
	p.tearDown(p.engineOn(admin), mcmMachine(worker))
	p.wantBlocked(p.engineOn(admin), withID(mcmMachine(worker), server), cleanup.BlockedNotOwned, other.id)
	if listed, err := p.engineOn(admin).List(p.ctx, openstack.MCMOwner(ours)); err != nil || len(listed) > 0 {
		t.Errorf("List gives %v, %v", listed, err)
	}
	other.wantLeft(server, theirs.port, theirs.root, ip)
}

// It does not run beside the others, as the cloud has one host.
func TestAServerOnAHostThatIsDownGoes(t *testing.T) {
	p := newProject(t)
	made := p.mcmParts(ours, worker)
	p.server(made.spec)
	hosts := all(p.maker, services.List(p.admin.nova, services.ListOpts{Binary: "nova-compute"}), services.ExtractServices)
	forceDown := func(down bool) {
		url := p.admin.nova.ServiceURL("os-services", hosts[0].ID)
		_, err := p.admin.nova.Put(p.ctx, url, map[string]bool{"forced_down": down}, nil, &gophercloud.RequestOpts{OkCodes: []int{http.StatusOK}}) //nolint:bodyclose // gophercloud closes it.
		p.check(err)
	}
	forceDown(true)
	defer forceDown(false)
	p.tearDown(p.engine(), mcmMachine(worker))
}

func beginSoftDelete(t *testing.T) *project {
	t.Helper()
	if !softDelete() {
		t.Skip("OPENSTACK_SOFT_DELETE is not 1")
	}
	return begin(t)
}

func (p *project) skippingSoftDelete() *cleanup.Engine {
	config := p.proxy.config(p.clients)
	config.SkipSoftDelete = true
	return p.engineOn(config)
}

func TestSoftDeleteIsNeverDoneAndIsSkippedOnlyOnRequest(t *testing.T) {
	p := beginSoftDelete(t)
	made := p.mcmParts(ours, worker)
	trunk := p.trunk(worker, made.port)
	left := []string{p.server(made.spec), made.port, made.root, trunk}
	p.wantBlocked(p.engine(cleanup.WithForce(cleanup.ForceAlways)), mcmMachine(worker), cleanup.BlockedRefused, "soft-deleted", left...)
	if listed, err := p.engine().List(p.ctx, openstack.MCMOwner(ours)); err != nil || len(listed) != 1 || len(listed[0].VMs) != 1 {
		t.Errorf("List gives %v, %v", listed, err)
	}
	p.tearDown(p.skippingSoftDelete(), mcmMachine(worker))
}

// No part leads to it, and the usual list hides it.
func TestSoftDeletedServerIsFoundByItsNameAlone(t *testing.T) {
	p := beginSoftDelete(t)
	server := p.server(serverSpec{name: worker, metadata: mcmTags(ours)})
	p.check(servers.Delete(p.ctx, p.nova, server).Err)
	p.awaitServer(server, "SOFT_DELETED")
	p.wantBlocked(p.engine(), mcmMachine(worker), cleanup.BlockedRefused, "soft-deleted", server)
	creation, err := p.engine().Create(p.ctx, mcmMachine(worker), func(context.Context, cleanup.Attempt) (string, error) { return "", nil })
	if err != nil || creation.Called || !creation.Clearing.Stalled {
		t.Errorf("Create gives %+v, %v", creation, err)
	}
	p.tearDown(p.skippingSoftDelete(), mcmMachine(worker))
}

func TestSoftDeleteSkippedFromTheStart(t *testing.T) {
	p := beginSoftDelete(t)
	_, persistent := p.whole(worker)
	p.tearDown(p.skippingSoftDelete(), mcmMachine(worker), persistent)
}
