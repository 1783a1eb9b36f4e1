package gcp_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/graph"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
	"github.com/machinegraph/machinegraph/providers/gcp"
)

func TestBadConfig(t *testing.T) {
	for name, edit := range map[string]func(*gcp.Config){
		"no options":      func(c *gcp.Config) { c.Options = nil },
		"nil option":      func(c *gcp.Config) { c.Options = append(c.Options, nil) },
		"bare endpoint":   func(c *gcp.Config) { c.Options = append(c.Options, option.WithEndpoint("ftp://gcpsim.invalid")) },
		"no project":      func(c *gcp.Config) { c.Project = "" },
		"project number":  func(c *gcp.Config) { c.Project = "123456789012" },
		"project as path": func(c *gcp.Config) { c.Project = "projects/p" },
		"no zone":         func(c *gcp.Config) { c.Zone = "" },
		"region as zone":  func(c *gcp.Config) { c.Zone = "europe-west1" },
	} {
		config := scenarios.Config(gcpsim.New(gcpsim.Config{}))
		edit(&config)
		if _, err := gcp.New(t.Context(), config); !errors.Is(err, cleanup.ErrBadInput) {
			t.Errorf("%s: got %v, want bad input", name, err)
		}
	}
}

func TestScopeTellsPlacesApart(t *testing.T) {
	keys := map[string]bool{}
	for _, place := range [][2]string{{"p", "us-central1-a"}, {"p", "us-central1-ai1a"}, {"example.com:p", "us-central1-a"}} {
		config := scenarios.Config(gcpsim.New(gcpsim.Config{}))
		config.Project, config.Zone = place[0], place[1]
		p, err := gcp.New(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		keys[p.Scope().Key] = true
	}
	if len(keys) != 3 {
		t.Errorf("the keys are %v", keys)
	}
}

func TestBadMachineMakesNoCall(t *testing.T) {
	sim := gcpsim.New(gcpsim.Config{})
	engine, err := cleanup.New(newProvider(t, sim))
	if err != nil {
		t.Fatal(err)
	}
	expect := func(kind graph.Kind, name string) func(*cleanup.Machine) {
		return func(m *cleanup.Machine) { m.Expect = []cleanup.Expected{{Kind: kind, Name: name}} }
	}
	for name, edit := range map[string]func(*cleanup.Machine){
		"no name":            func(m *cleanup.Machine) { m.Name = "" },
		"capitals":           func(m *cleanup.Machine) { m.Name = "M1" },
		"a numeric id":       func(m *cleanup.Machine) { m.Name = "1234" },
		"a pattern":          func(m *cleanup.Machine) { m.Name = "m.*" },
		"a quote":            func(m *cleanup.Machine) { m.Name = `m"1` },
		"a path":             func(m *cleanup.Machine) { m.Name = "m/1" },
		"too long":           func(m *cleanup.Machine) { m.Name = strings.Repeat("m", 64) },
		"no MCM cluster":     func(m *cleanup.Machine) { m.Owner = gcp.MCMOwner("") },
		"no CAPI cluster":    func(m *cleanup.Machine) { m.Owner = gcp.CAPIOwner("") },
		"no cluster tag":     func(m *cleanup.Machine) { m.Owner = gcp.MCMOwnerFromTags([]string{"kubernetes-io-role-node"}) },
		"impossible label":   func(m *cleanup.Machine) { m.Owner = gcp.CAPIOwner("Prod.1") },
		"unknown convention": func(m *cleanup.Machine) { m.Owner.Convention = "other" },
		"two instances":      func(m *cleanup.Machine) { m.ProviderID, m.AllInstances = "gce://sim-project/europe-west1-b/m2", true },
		"a NIC":              expect(graph.NIC, "nic0"),
		"a disk's pattern":   expect(graph.Disk, "m1-*"),
		"path of other kind": expect(graph.IP, zonePath+"/disks/d"),
		"other zone's disk":  expect(graph.Disk, "projects/sim-project/zones/europe-west1-c/disks/d"),
		"other project's":    expect(graph.IP, "projects/other/regions/europe-west1/addresses/a"),
		"global address":     expect(graph.IP, "projects/sim-project/global/addresses/a"),
	} {
		m := gcp.MCMMachine(gcp.MCMOwner("c"), "m1", nil)
		edit(&m)
		if _, err := engine.Step(t.Context(), m); !errors.Is(err, cleanup.ErrBadInput) {
			t.Errorf("%s: got %v, want bad input", name, err)
		}
	}
	if calls := sim.Calls(); len(calls) > 0 {
		t.Errorf("it made the calls %+v", calls)
	}
}

func TestProviderIDs(t *testing.T) {
	p := newProvider(t, gcpsim.New(gcpsim.Config{}))
	for id, want := range map[string]string{
		"gce://sim-project/europe-west1-b/vm":   "vm",
		"gce:///sim-project/europe-west1-b/vm":  "vm",
		"gce:////sim-project/europe-west1-b/vm": "",
		"gce://other/europe-west1-b/vm":         "",
		"gce://sim-project/europe-west1-c/vm":   "",
		"gce://sim-project/europe-west1-b/":     "",
		"gce://sim-project/europe-west1-b/vm/x": "",
		"gce://sim-project/europe-west1-b/123":  "",
		"aws:///sim-project/europe-west1-b/vm":  "",
		"vm":                                    "",
	} {
		m, err := p.Resolve(cleanup.Machine{Name: "Not.A.Name", ProviderID: id, Owner: gcp.MCMOwner("c")})
		if (err != nil) != (want == "") || err == nil && m.Name != want {
			t.Errorf("%s gives %q, %v; want %q", id, m.Name, err, want)
		}
	}
}

func FuzzProviderID(f *testing.F) {
	for _, seed := range []string{"gce://sim-project/europe-west1-b/m1", "gce:///sim-project/europe-west1-b/m1", "gce://", "gce:////", "gce://a/b/.."} {
		f.Add(seed)
	}
	p := newProvider(f, gcpsim.New(gcpsim.Config{}))
	f.Fuzz(func(t *testing.T, id string) {
		m, err := p.Resolve(cleanup.Machine{ProviderID: id, Owner: gcp.MCMOwner("c")})
		if err != nil {
			return
		}
		if path := "sim-project/europe-west1-b/" + m.Name; id != "gce://"+path && id != "gce:///"+path {
			t.Errorf("%q was taken for %q", id, m.Name)
		}
		if again, err := p.Resolve(m); err != nil || !reflect.DeepEqual(again, m) {
			t.Errorf("%+v resolves again to %+v, %v", m, again, err)
		}
	})
}
