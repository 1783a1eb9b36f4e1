package aws

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzProviderID(f *testing.F) {
	for _, seed := range []string{"aws:///eu-west-1/i-0123456789abcdef0", "aws:///eu-west-1a/i-01234567", "aws:///eu-west-10/i-01234567", "aws:////i-*"} {
		f.Add(seed)
	}
	p, instance := &Provider{region: "eu-west-1"}, regexp.MustCompile(`^i-[0-9a-f]+$`)
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := p.parseProviderID(text); err == nil && (!instance.MatchString(id) || !strings.HasSuffix(text, "/"+id)) {
			t.Errorf("%q names %q", text, id)
		}
	})
}
