package kubetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const childVariable = "KUBETEST_RUN_MAIN"

// Start runs the example with the given flags until the test ends, and returns a
// function that ends it sooner, with SIGKILL. A failed test shows the end of its log.
func Start(t *testing.T, flags ...string) (kill func()) {
	t.Helper()
	self, err := os.Executable()
	Must(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Must(t, err)
	cmd := exec.Command(self, flags...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{childVariable + "=1"}, log, log
	_, err = cmd.StdinPipe()
	Must(t, err)
	Must(t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if cmd.ProcessState.Exited() {
			t.Errorf("the controller had ended by itself: %v", cmd.ProcessState)
		}
	})
	t.Cleanup(func() {
		kill()
		Must(t, log.Close())
		text, err := os.ReadFile(log.Name())
		Must(t, err)
		if _, race, found := strings.Cut(string(text), "WARNING: DATA RACE"); found {
			t.Errorf("the controller has a data race:%.6000s", race)
		}
		if t.Failed() {
			t.Logf("the controller's log ends:\n%s", text[max(len(text)-6000, 0):])
		}
	})
	return kill
}
