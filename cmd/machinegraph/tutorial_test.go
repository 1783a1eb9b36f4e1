package main_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var fencedBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// The page's own port and file are replaced, as another program may have them.
func TestTheTutorial(t *testing.T) {
	t.Parallel()
	const address = "127.0.0.1:8080"
	program := filepath.Join(t.TempDir(), "tutorial.go")
	var setUp, url string
	compared := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(string(must(os.ReadFile("../../docs/tutorial.md"))), -1) {
		language, text := block[1], strings.NewReplacer("http://"+address, url, "/tmp/tutorial.go", program).Replace(block[2])
		line, want, _ := strings.Cut(strings.TrimPrefix(text, "$ "), "\n")
		switch {
		case strings.HasPrefix(text, "machinegraph sim "):
			sim := command(t, strings.Fields(strings.Replace(text, address, "127.0.0.1:0", 1))[1:]...)
			stdout := must(sim.StdoutPipe())
			if err := sim.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = sim.Wait() })
			url = strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
		case language == "sh":
			setUp += text
		case language == "go":
			if err := os.WriteFile(program, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		case strings.HasPrefix(line, "go ") && testing.Short(): // It would build the SDK again, without the race detector.
		default:
			shell := exec.CommandContext(t.Context(), "sh", "-c", setUp+line)
			if shell.Dir = "../.."; !strings.HasPrefix(line, "go ") {
				shell.Env = []string{"PATH=" + filepath.Dir(binary), "GORACE=atexit_sleep_ms=0"}
			}
			got, err := shell.CombinedOutput()
			if compared++; err != nil || !elided(want).Match(got) {
				t.Fatalf("%s: %v\n--- the page has\n%s--- it printed\n%s", line, err, want, got)
			}
		}
	}
	if compared == 0 {
		t.Error("the page has no command")
	}
}

// elided matches an output in which ... stands for part of a line or, by itself, for any lines.
func elided(output string) *regexp.Regexp {
	pattern := ""
	for line := range strings.Lines(output) {
		if line == "...\n" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	return regexp.MustCompile("^" + pattern + "$")
}
