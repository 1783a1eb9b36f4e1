package importers

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestGuideShowsEachChangeAndItsLength(t *testing.T) {
	guide := string(must(os.ReadFile("../../docs/cluster-api.md")))
	for _, name := range []string{"CAPA", "CAPG", "CAPZ"} {
		_, section, _ := strings.Cut(guide, "\n### "+name)
		section, _, _ = strings.Cut(section, "\n```\n")
		_, code, _ := strings.Cut(string(must(os.ReadFile(strings.ToLower(name)+".go"))), "\nfunc ")
		if !strings.Contains(strings.NewReplacer("\n+", "\n", "\n ", "\n").Replace(section)+"\n", code) {
			t.Errorf("the guide does not show:\nfunc %s", code)
		}
		if added := strings.Count(section, "\n+"); added > 40 || !strings.Contains(section, fmt.Sprintf(": %d lines\n", added)) {
			t.Errorf("%s's change has %d lines, which is over 40 or not what the guide says", name, added)
		}
	}
}
