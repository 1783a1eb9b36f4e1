package azure

import (
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
)

// Whatever is accepted is safe in a URL and a filter, and survives a round trip.
func FuzzIDs(f *testing.F) {
	const vm = "/subscriptions/s/resourcegroups/G/providers/microsoft.compute/virtualMachines/m1"
	for _, seed := range []string{vm, "azure://" + vm, "azure:///West Europe/m1", vm + "/../x", "azure:///subscriptions/s"} {
		f.Add(seed)
	}
	p := &Provider{subscription: "s", group: "g"}
	f.Fuzz(func(t *testing.T, text string) {
		if id, ok := parseID(text); ok {
			if again, ok := parseID(id.String()); !ok || again.ref() != id.ref() {
				t.Errorf("%q gives %v, and that gives %v", text, id, again)
			}
		}
		if r := outside(text); text != "" && (r.Kind == "" || r.ID == "") {
			t.Errorf("the holder %q is %+v, which no graph takes", text, r.Ref)
		}
		named, err := p.parseProviderID(text)
		if err != nil {
			return
		}
		if named.name == "" || strings.ContainsAny(named.name, `/?#%'\ `) || !strings.HasSuffix(text, "/"+named.name) {
			t.Errorf("%q names %q", text, named.name)
		}
		for _, convention := range []cleanup.Convention{cleanup.MCM, cleanup.CAPI} {
			if again, err := p.parseProviderID(p.providerID(convention, named.name, "westeurope")); err != nil || again.name != named.name {
				t.Errorf("%q is written and read back as %q, %v", named.name, again.name, err)
			}
		}
	})
}
