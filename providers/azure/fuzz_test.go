package azure

import (
	"strings"
	"testing"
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
		if named, err := p.parseProviderID(text); err == nil && (named.name == "" || strings.ContainsAny(named.name, `/?#%'\ `)) {
			t.Errorf("%q names %q", text, named.name)
		}
	})
}
