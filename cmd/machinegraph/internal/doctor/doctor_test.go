package doctor

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The pages' tables are themselves held against the calls that the providers make.
func TestItAsksAboutAllThatTheManualLists(t *testing.T) {
	permission := regexp.MustCompile("`((?:ec2:|Microsoft\\.|compute\\.)[^`*]+)`")
	for cloud, asked := range map[string][]Permission{"aws": awsPermissions(), "azure": azurePermissions(), "gcp": gcpPermissions()} {
		page, err := os.ReadFile("../../../../docs/" + cloud + ".md")
		if err != nil {
			t.Fatal(err)
		}
		_, section, _ := strings.Cut(string(page), "\n## Permissions\n")
		listed := permission.FindAllStringSubmatch(section, -1)
		if len(listed) == 0 {
			t.Errorf("the page of %s lists no permission", cloud)
		}
		for _, name := range listed {
			if !slices.ContainsFunc(asked, func(p Permission) bool { return p.Name == name[1] }) {
				t.Errorf("it does not ask about %s", name[1])
			}
		}
	}
}
