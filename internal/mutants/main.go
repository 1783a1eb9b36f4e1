// Command mutants plants bugs in the library, one at a time, and checks that the
// tests catch each. It builds through an overlay, so the tree is never changed.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	all, caught := mutants(), 0
	for _, m := range all {
		by, err := m.try()
		switch {
		case err != nil:
			fmt.Printf("BROKEN    %s: %v\n", m.bug, err)
		case by == "":
			fmt.Printf("SURVIVED  %s\n", m.bug)
		default:
			caught++
			fmt.Printf("caught    %s: %s\n", m.bug, by)
		}
	}
	fmt.Printf("caught %d of %d\n", caught, len(all))
	if caught < len(all) {
		os.Exit(1)
	}
}

// try returns the test that fails with the bug in place, if any does.
func (m mutant) try() (caughtBy string, err error) {
	dir, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	overlay, err := m.plant(dir)
	if err != nil {
		return "", err
	}
	for _, pkg := range m.packages {
		out, err := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-short", "-failfast", "-timeout=5m", pkg).CombinedOutput()
		if _, failure, failed := strings.Cut(string(out), "--- FAIL: "); failed {
			return pkg + " " + strings.Fields(failure)[0], nil
		}
		if err != nil { // A mutant that does not compile, or hangs, shows nothing about the tests.
			return "", fmt.Errorf("%w: %.300s", err, out)
		}
	}
	return "", nil
}

func (m mutant) plant(dir string) (overlay string, err error) {
	source, err := os.ReadFile(m.file)
	if err != nil {
		return "", err
	}
	if n := strings.Count(string(source), m.from); n != 1 {
		return "", fmt.Errorf("%s has %q %d times, not once", m.file, m.from, n)
	}
	mutated, overlay := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	mapping, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{m.file: mutated}})
	return overlay, errors.Join(err,
		os.WriteFile(mutated, []byte(strings.Replace(string(source), m.from, m.to, 1)), 0o600),
		os.WriteFile(overlay, mapping, 0o600))
}
