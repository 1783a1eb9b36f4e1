package importers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func goIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	out, err := cmd.Output()
	check(t, err)
	return string(out)
}

func selected(t *testing.T, dir string) map[string]string {
	versions := map[string]string{}
	for line := range strings.Lines(goIn(t, dir, "list", "-m", "-f", "{{if not .Main}}{{.Path}} {{.Version}}{{end}}", "all")) {
		module, version, _ := strings.Cut(strings.TrimSpace(line), " ")
		versions[module] = version
	}
	return versions
}

// The other module has the two providers and nothing of ours.
func TestImportingUsChangesNoVersion(t *testing.T) {
	with, dir := selected(t, "."), t.TempDir()
	for name, text := range map[string]string{
		"go.mod":   fmt.Sprintf("module alone\ngo 1.25.8\nrequire %s %s\nrequire %s %s\n", capaModule, with[capaModule], capgModule, with[capgModule]),
		"go.sum":   string(must(os.ReadFile("go.sum"))),
		"alone.go": fmt.Sprintf("package alone\nimport _ %q\nimport _ %q\n", capaModule+"/controllers", capgModule+"/controllers"),
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	goIn(t, dir, "mod", "tidy")
	alone := selected(t, dir)
	for module, version := range alone {
		if with[module] != version {
			t.Errorf("%s is at %s, and with us at %q", module, version, with[module])
		}
	}
	if alone[capiModule] == "" {
		t.Error("the providers' own module lacks Cluster API")
	}
}
