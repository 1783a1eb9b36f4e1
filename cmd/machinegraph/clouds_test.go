package main

import (
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/livelist"
)

func TestEachCloudsRowIsWhole(t *testing.T) {
	for _, c := range clouds() {
		if mcm, capi := c.mcmOwner("c"), c.capiOwner("c", "n"); mcm.Convention != cleanup.MCM || capi.Convention != cleanup.CAPI {
			t.Errorf("%s: its owners have the conventions %q and %q", c.name, mcm.Convention, capi.Convention)
		}
		if _, ok := findScenario(c.name, c.simulator.usual); !ok {
			t.Errorf("%s: it has no scenario %q", c.name, c.simulator.usual)
		}
		for _, f := range c.flags {
			if len(f.variables) == 0 {
				t.Errorf("%s: --%s needs a variable", c.name, f.name)
			}
		}
		if _, err := livelist.Read(strings.NewReader(c.name+"machine/worker-1\n"), ""); err != nil {
			t.Errorf("%s: a live list cannot name its infrastructure machines: %v", c.name, err)
		}
	}
}
