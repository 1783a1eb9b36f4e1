package gcp

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzResourceID(f *testing.F) {
	for _, seed := range []string{
		"projects/p/zones/z1-a/disks/d", "https://www.googleapis.com/compute/v1/projects/p/regions/r1/addresses/a",
		"projects/p/global/networks/n", "projects//zones/z/disks/d", "worker-1", "1234", "a-",
	} {
		f.Add(seed)
	}
	rfc1035 := regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	f.Fuzz(func(t *testing.T, text string) {
		if isName(text) != rfc1035.MatchString(text) {
			t.Errorf("isName(%q) is %v", text, isName(text))
		}
		id, ok := parseID(text)
		if !ok {
			return
		}
		if again, ok := parseID(id.String()); !ok || again != id || !strings.HasSuffix("/"+text, "/"+id.String()) {
			t.Errorf("%q gives %v, and that gives %v", text, id, again)
		}
	})
}
