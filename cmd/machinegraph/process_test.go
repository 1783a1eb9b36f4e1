package main_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
)

// binary is the built command.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "machinegraph")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "machinegraph")
	build := []string{"build", "-o", binary}
	// Built as the tests are, its dependencies are in the cache.
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build = append(build, "-race")
	}
	code := 1
	if out, err := exec.Command("go", append(build, ".")...).CombinedOutput(); err != nil {
		fmt.Printf("%s%v\n", out, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

type outcome struct {
	stdout, stderr string
	status         int
}

// command has no credentials or scope in its environment, but for what a test adds.
func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = []string{"GORACE=atexit_sleep_ms=0"}
	return cmd
}

func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (o outcome) want(t *testing.T, status int, inStdout ...string) outcome {
	t.Helper()
	if o.status != status || slices.ContainsFunc(inStdout, func(s string) bool { return !strings.Contains(o.stdout, s) }) {
		t.Fatalf("want status %d and %q; got status %d\n--- stdout\n%s--- stderr\n%s", status, inStdout, o.status, o.stdout, o.stderr)
	}
	if strings.Contains(o.stdout+o.stderr, "\x1b") {
		t.Errorf("an escape code in a pipe:\n%q", o.stdout+o.stderr)
	}
	return o
}

func (o outcome) wantOneLine(t *testing.T, status int, cause string) {
	t.Helper()
	if o.want(t, status); o.stdout != "" || strings.Count(o.stderr, "\n") != 1 || !strings.Contains(o.stderr, cause) {
		t.Errorf("want one line with %q; got stdout %q, stderr %q", cause, o.stdout, o.stderr)
	}
}

// cloud is the flags that reach a simulator.
type cloud []string

func (c cloud) run(t *testing.T, args ...string) outcome {
	t.Helper()
	return finish(t, command(t, slices.Concat(args, c)...))
}

// serve runs sim, and takes the flags from its own advice.
func serve(t *testing.T, name, scenario, speed string) cloud {
	t.Helper()
	cmd := command(t, "sim", "--cloud", name, "--scenario", scenario, "--speed", speed)
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	url, _ := bufio.NewReader(stdout).ReadString('\n')
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if _, flags, ok := strings.Cut(lines.Text(), "' --cloud"); ok && strings.HasPrefix(url, "http://127.0.0.1:") && strings.Contains(flags, strings.TrimSpace(url)) {
			return strings.Fields("--cloud" + flags)
		}
	}
	t.Fatalf("sim gave the URL %q, and no flags for it", url)
	return nil
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
