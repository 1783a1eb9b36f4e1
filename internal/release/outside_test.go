// Package release_test installs the project as its users do, from outside the checkout.
package release_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/internal/snippets"
)

const (
	organisation = "github.com/machinegraph"
	module       = organisation + "/machinegraph"
	root         = "../.."
)

func TestFromOutside(t *testing.T) {
	if testing.Short() {
		t.Skip("it links two programs")
	}
	checkout := shell{t: t, dir: root}
	repository, commit := snapshot(checkout)
	outside := importer(checkout, repository, commit)

	outside.run("go", "mod", "init", "example.com/outside")
	for _, path := range []string{module, module + "/adapters/capi", module + "/adapters/mcm"} {
		outside.run("go", "get", path+"@"+commit)
	}
	// With the versions that the workspace selects, the build cache has the dependencies.
	pins := checkout.run("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}-require={{.Path}}@{{.Version}}{{end}}{{end}}",
		"./providers/aws", "./adapters/capi", "./adapters/mcm")
	outside.run("go", append([]string{"mod", "edit"}, slices.Compact(slices.Sorted(strings.FieldsSeq(pins)))...)...)

	found := snippets.In(read(t, root+"/README.md"))
	if len(found) == 0 {
		t.Fatal("the README has no code")
	}
	must(t, os.Mkdir(filepath.Join(outside.dir, "driver"), 0o700))
	must(t, os.WriteFile(filepath.Join(outside.dir, "driver", "driver.go"), []byte(found[0].Code), 0o600))
	must(t, os.WriteFile(filepath.Join(outside.dir, "main.go"), []byte(read(t, "testdata/main.go")), 0o600))
	if got, want := outside.run("go", "run", "-mod=mod", "."), "true [disk/worker-2 nic/worker-2 vm/worker-2]"; got != want {
		t.Errorf("the README's snippet ends with %q, want %q", got, want)
	}

	outside.run("go", "install", "-ldflags=-s -w", module+"/cmd/machinegraph@"+commit)
	command := filepath.Join(outside.dir, "bin", "machinegraph")
	if version := outside.run(command, "--version"); !strings.Contains(version, commit[:12]) {
		t.Errorf("the command is %q, and was installed from %s", version, commit)
	}
	if outside.run(command, "demo") == "" {
		t.Error("the demo shows nothing")
	}
}

// snapshot commits the working tree, less what git ignores, to a new repository.
func snapshot(checkout shell) (repository, commit string) {
	repository = checkout.t.TempDir()
	checkout.env = []string{"GIT_DIR=" + repository, "GIT_INDEX_FILE=" + filepath.Join(repository, "index"), "GIT_CONFIG_GLOBAL=" + os.DevNull}
	checkout.run("git", "init", "--bare")
	checkout.run("git", "--work-tree=.", "add", "--all")
	checkout.run("git", "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Snapshot")
	return repository, checkout.run("git", "rev-parse", "HEAD")
}

// importer returns an empty directory in which the project comes from the
// repository, and all else from the module cache or the configured proxy.
func importer(checkout shell, repository, commit string) shell {
	t, cache := checkout.t, checkout.run("go", "env", "GOMODCACHE")
	proxies := strings.FieldsFunc(checkout.run("go", "env", "GOPROXY"), func(r rune) bool { return r == ',' || r == '|' })
	proxies = slices.DeleteFunc(proxies, func(proxy string) bool { return proxy == "direct" })
	// The module cache has to be the usual one, since its path is in the build cache's keys.
	t.Cleanup(func() {
		for _, dir := range []string{cache, filepath.Join(cache, "cache", "download")} {
			must(t, filepath.WalkDir(filepath.Join(dir, organisation), func(path string, entry fs.DirEntry, err error) error {
				if err == nil && strings.Contains(entry.Name(), commit[:12]) {
					err = os.RemoveAll(path)
				}
				if errors.Is(err, fs.ErrNotExist) {
					return nil
				}
				return err
			}))
		}
	})
	dir := t.TempDir()
	return shell{t: t, dir: dir, env: []string{
		"GOWORK=off", "GOFLAGS=-modcacherw " + os.Getenv("GOFLAGS"), "GOBIN=" + filepath.Join(dir, "bin"), "GOSUMDB=off", "GONOPROXY=" + organisation,
		"GOPROXY=" + strings.Join(append([]string{"file://" + filepath.ToSlash(cache) + "/cache/download"}, proxies...), ","),
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + filepath.ToSlash(repository) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}}
}

type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	command, began := exec.CommandContext(s.t.Context(), name, args...), time.Now()
	command.Dir, command.Stderr = s.dir, &stderr
	command.Env = append(command.Environ(), s.env...)
	out, err := command.Output()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s%s", command, err, out, &stderr)
	}
	s.t.Logf("%4.1fs %.100s", time.Since(began).Seconds(), strings.Join(command.Args, " "))
	return strings.TrimSpace(string(out))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
