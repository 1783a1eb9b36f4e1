package realopenstack

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/trunks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func TestACAPOMachineGoesWithItsTrunkAndSparesTheClustersAddress(t *testing.T) {
	p := begin(t)
	made, theirs := p.capoParts(ours, worker), p.capoParts("theirs", worker)
	p.trunk(worker+"-0", made.port, p.port("", "", nil), p.port("pod", "", nil))
	endpoint := p.floatingIP(capoDescription(ours), made.port, nil)
	made.spec.disks = append(made.spec.disks, disk{p.volume(worker+"-etcd", "Additional block device for "+worker, nil), true})
	neighbour := p.launch(theirs.spec)
	p.server(made.spec)
	p.awaitServer(neighbour, "ACTIVE")
	if listed, err := p.engine().List(p.ctx, capiMachine(worker).Owner); err != nil || len(listed) != 1 || len(listed[0].VMs) != 1 {
		t.Errorf("List gives %v, %v", listed, err)
	}
	result := p.tearDown(p.engine(), capiMachine(worker), endpoint, neighbour, theirs.port, theirs.root)
	p.wantKept(result, endpoint, cleanup.KeptUnproven)
}

// Neutron would delete both, although they are in use.
func TestWhatIsTakenAfterItWasReadStays(t *testing.T) {
	p := begin(t)
	strangers := p.port("stranger", "", nil)
	stranger := p.server(serverSpec{name: "stranger"})
	port, ip := p.port(worker, "", mcmPortTags(ours)), p.floatingIP(worker, "", mcmPortTags(ours))
	// Each is taken at the last moment: when its delete is already on its way.
	p.proxy.before("DELETE /v2.0/ports", func() {
		p.check(ports.Update(p.ctx, p.neutron, port, ports.UpdateOpts{DeviceID: &stranger, DeviceOwner: ptr("compute:nova")}).Err)
	})
	p.proxy.before("DELETE /v2.0/floatingips", func() {
		p.check(floatingips.Update(p.ctx, p.neutron, ip, floatingips.UpdateOpts{PortID: &strangers}).Err)
	})
	result := p.tearDown(p.engine(), mcmMachine(worker), stranger, strangers, port, ip)
	p.wantKept(result, port, cleanup.KeptHeldByOther)
	p.wantKept(result, ip, cleanup.KeptHeldByOther)
}

// Only its association shows it to be the machine's, and that goes with the port. No engine makes a second pass.
func TestAFloatingIPIsNotLostWithItsPort(t *testing.T) {
	p := begin(t)
	ip, err := floatingips.Get(p.ctx, p.neutron, p.floatingIP("", p.port(worker, "", mcmPortTags(ours)), nil)).Extract()
	p.check(err)
	m := mcmMachine(worker)
	m.Expect = []cleanup.Expected{{Kind: graph.IP, Name: ip.FloatingIP}}
	for pass := 0; ; pass++ {
		result, err := p.engine().Step(p.ctx, m)
		if p.check(err); result.Done || pass == 10 {
			break
		}
	}
	p.wantLeft()
}

func TestADisabledTrunkIsEnabledOnlyOnRequest(t *testing.T) {
	p := begin(t)
	parent, users := p.port(worker, "", mcmPortTags(ours)), p.port("users", "", nil)
	trunk := p.trunk("any", parent, users)
	p.check(trunks.Update(p.ctx, p.neutron, trunk, trunks.UpdateOpts{AdminStateUp: ptr(false)}).Err)
	p.wantBlocked(p.engine(), mcmMachine(worker), cleanup.BlockedProtected, "", parent, users, trunk)
	p.tearDown(p.engine(cleanup.WithLiftProtection()), mcmMachine(worker), users)
}

// A path that Neutron does not have gets the answer that a cloud without the extension gives.
func TestACloudWithoutTrunksWorksWithANote(t *testing.T) {
	p := begin(t)
	p.port(worker, "", mcmPortTags(ours))
	config := p.proxy.config(p.clients)
	config.Network.ProviderClient = &gophercloud.ProviderClient{TokenID: p.neutron.Token(), HTTPClient: http.Client{Transport: renaming{"/trunks", "/no-trunks"}}}
	if found, err := p.engineOn(config).Inspect(p.ctx, mcmMachine(worker)); err != nil || !strings.Contains(strings.Join(found.Notes, ""), "no trunk extension") {
		t.Errorf("Inspect gives the notes %q, %v", found.Notes, err)
	}
	p.tearDown(p.engineOn(config), mcmMachine(worker))
}

type renaming struct{ from, to string }

func (n renaming) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Path = strings.Replace(r.URL.Path, n.from, n.to, 1)
	return http.DefaultTransport.RoundTrip(r)
}
