package aws

import (
	"regexp"
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func FuzzProviderID(f *testing.F) {
	for _, seed := range []string{"aws:///eu-west-1/i-0123456789abcdef0", "aws:///eu-west-1a/i-01234567", "aws:///eu-west-10/i-01234567", "aws:////i-*"} {
		f.Add(seed)
	}
	p, instance := &Provider{region: "eu-west-1"}, regexp.MustCompile(`^i-[0-9a-f]+$`)
	place := regexp.MustCompile(`^aws:///(/|eu-west-1([^0-9/][^/]*)?/)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		id, err := p.parseProviderID(text)
		if err != nil {
			return
		}
		if !instance.MatchString(id) || !place.MatchString(strings.TrimSuffix(text, id)) {
			t.Errorf("%q names %q", text, id)
		}
		for _, convention := range []cleanup.Convention{cleanup.MCM, cleanup.CAPI} {
			if again, err := p.parseProviderID(p.providerID(convention, id, "eu-west-1b")); again != id {
				t.Errorf("%q is written and read back as %q, %v", id, again, err)
			}
		}
	})
}

func FuzzResourceID(f *testing.F) {
	for _, seed := range []string{"i-01234567", "vol-0123456789abcdef0", "eni-0123456x", "eipalloc-01234567", "sir-abcd1234", "sir-abcd-1234", "i-*"} {
		f.Add(seed)
	}
	grammar, spot := map[graph.Kind]*regexp.Regexp{}, regexp.MustCompile(`^sir-[0-9a-z]{8,}$`)
	for kind, prefix := range map[graph.Kind]string{graph.VM: "i", graph.Disk: "vol", graph.NIC: "eni", graph.IP: "eipalloc"} {
		grammar[kind] = regexp.MustCompile(`^` + prefix + `-([0-9a-f]{8}|[0-9a-f]{17})$`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := kindOfID(text)
		if spot.MatchString(text) != (got == SpotRequest) {
			t.Errorf("%q has the kind %q", text, got)
		}
		for kind, pattern := range grammar {
			if pattern.MatchString(text) != (got == kind) {
				t.Errorf("%q has the kind %q, against %v", text, got, pattern)
			}
		}
	})
}
