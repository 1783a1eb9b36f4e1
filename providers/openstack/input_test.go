package openstack_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/cleanup"
	sim "github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

func TestABadConfigIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*openstack.Config){
		"no Nova":     func(c *openstack.Config) { c.Compute = nil },
		"no Neutron":  func(c *openstack.Config) { c.Network = &gophercloud.ServiceClient{} },
		"no slash":    func(c *openstack.Config) { c.Volume.Endpoint = sim.Endpoint },
		"no project":  func(c *openstack.Config) { c.ProjectID = "" },
		"a bad place": func(c *openstack.Config) { c.Region = "a/b" },
	} {
		config := newFixture(t, sim.Config{}).config
		spoil(&config)
		provider, err := openstack.New(config)
		// A failed New returns a nil provider, which a caller may pass on.
		if _, engineErr := cleanup.New(provider); !errors.Is(err, cleanup.ErrBadInput) || !errors.Is(engineErr, cleanup.ErrBadInput) {
			t.Errorf("%s: got %v and %v", name, err, engineErr)
		}
	}
}

func TestProviderIDsAndNames(t *testing.T) {
	const id = "0f0f0f0f-0000-4000-8000-00000000000a"
	provider := newFixture(t, sim.Config{}).provider()
	for text, want := range map[string]string{
		"openstack:///RegionOne/" + id: id, "openstack://RegionOne/" + id: id, "openstack:///" + id: id,
		"openstack:///regionone/0F0F0F0F-0000-4000-8000-00000000000A": id,
		"openstack:///RegionTwo/" + id:                                "elsewhere", "openstack://RegionTwo/" + id: "elsewhere",
		"openstack://" + id: "", "openstack:///RegionOne/worker": "", "openstack:///a/b/" + id: "", "aws:///" + id: "", id: "",
	} {
		m := mcmWorker()
		m.ProviderID = text
		_, resolveErr := provider.Resolve(m)
		identity, err := provider.Identify(m.Owner, cleanup.Live{ProviderID: text})
		if (resolveErr == nil) != (want == id) || (err == nil) != (want != "") || (identity.VM.ID == id) != (want == id) {
			t.Errorf("%s: Resolve gives %v, and Identify %v, %v", text, resolveErr, identity, err)
		}
	}
	for _, name := range []string{id, "a,b"} {
		if _, err := provider.Resolve(openstack.MCMMachine(mcmWorker().Owner, name)); err == nil {
			t.Errorf("the name %q is taken", name)
		}
	}
}

func TestParseMCMClass(t *testing.T) {
	class, err := openstack.ParseMCMClass([]byte(`{"kind": "MachineProviderConfig", "spec": {"region": "eu-1", "rootDiskType": "fast",
		"tags": {"kubernetes.io-cluster-ours": "1", "kubernetes.io-role-node": "1", "team": "a"}}}`))
	if err != nil || class.Region != "eu-1" || !reflect.DeepEqual(class.Machine("worker"), mcmWorker()) {
		t.Errorf("got %+v, %v", class, err)
	}
	for _, bad := range []string{``, `[]`, `{"spec": {"tags": {"kubernetes.io-cluster-": "1"}}}`} {
		if _, err := openstack.ParseMCMClass([]byte(bad)); !errors.Is(err, cleanup.ErrBadInput) {
			t.Errorf("%q gives %v", bad, err)
		}
	}
}
