// Package layout_test holds the module to what it promises importers about their builds.
package layout_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/machinegraph/machinegraph/"
	root   = "../.."
)

// sdks holds the import path prefixes of each cloud's SDK.
var sdks = map[string][]string{
	"aws":       {"github.com/aws/"},
	"azure":     {"github.com/Azure/", "github.com/AzureAD/"},
	"gcp":       {"cloud.google.com/", "google.golang.org/", "github.com/googleapis/"},
	"openstack": {"github.com/gophercloud/"},
}

// compiled lists what is built for a pattern, apart from the standard library.
func compiled(t *testing.T, pattern string) []string {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", pattern)
	list.Dir, list.Stderr = root, t.Output()
	out, err := list.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %s: %v", pattern, err)
	}
	return strings.Fields(string(out))
}

func under(packages []string, prefixes ...string) []string {
	return slices.DeleteFunc(slices.Clone(packages), func(path string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	})
}

func TestOneCloudCompilesNoOther(t *testing.T) {
	for cloud := range sdks {
		for _, pattern := range []string{"./providers/" + cloud, "./examples/" + cloud} {
			packages := compiled(t, pattern)
			for other, prefixes := range sdks {
				// Finding its own shows that the prefixes are right.
				if found := under(packages, prefixes...); len(found) > 0 != (other == cloud) {
					t.Errorf("of the SDK for %s, %s compiles %q", other, pattern, found)
				}
			}
		}
	}
}

func TestSimulatorsAreIndependentJudges(t *testing.T) {
	packages := compiled(t, "./cloudsim/...")
	if own := under(packages, module+"cloudsim"); len(own) != len(packages) {
		t.Errorf("cloudsim compiles more than itself: %q", packages)
	}
}

func TestEngineAndSuiteKnowNoCloud(t *testing.T) {
	banned := []string{module + "cloudsim"}
	for _, prefixes := range sdks {
		banned = append(banned, prefixes...)
	}
	for _, pattern := range []string{"./cleanup", "./providers/providertest"} {
		if found := under(compiled(t, pattern), banned...); len(found) > 0 {
			t.Errorf("%s compiles %q", pattern, found)
		}
	}
}

func TestRootModuleHasNoKubernetes(t *testing.T) {
	text, err := os.ReadFile(root + "/go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(text), "k8s.io") {
		t.Error("go.mod names k8s.io, which belongs in an adapter's module")
	}
}
