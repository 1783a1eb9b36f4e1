package kubetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// CheckGuide fails unless the lines that a guide's diffs add are at most 30, and
// are each a line of the example.
func CheckGuide(t *testing.T, guide string) {
	t.Helper()
	source := map[string]bool{}
	files, err := filepath.Glob("*.go")
	Must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		Must(t, err)
		for line := range strings.Lines(string(text)) {
			source[strings.TrimSpace(line)] = true
		}
	}
	text, err := os.ReadFile(guide)
	Must(t, err)
	added := 0
	for line := range strings.Lines(string(text)) {
		if code, ok := strings.CutPrefix(line, "+"); ok {
			if added++; !source[strings.TrimSpace(code)] {
				t.Errorf("the example has no line %s", strings.TrimSpace(code))
			}
		}
	}
	if added == 0 || added > 30 {
		t.Errorf("the guide adds %d lines, want 1 to 30", added)
	}
}
