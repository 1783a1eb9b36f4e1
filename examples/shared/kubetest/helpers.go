package kubetest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

// Patience bounds every wait. It suits a loaded machine, and is still far below
// the 15 minutes after which MCM's orphan collector would come to a test's aid.
const Patience = 4 * time.Minute

// Fast shortens the cloud's durations.
func Fast() cloudsim.Config { return cloudsim.Config{Speed: 20} }

// Clouds returns a new simulator of each cloud.
func Clouds() map[string]cloudsim.Cloud {
	return map[string]cloudsim.Cloud{
		"aws":       awssim.New(awssim.Config{Config: Fast()}),
		"azure":     azuresim.New(azuresim.Config{Config: Fast()}),
		"gcp":       gcpsim.New(gcpsim.Config{Config: Fast()}),
		"openstack": openstacksim.New(openstacksim.Config{Config: Fast()}),
	}
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until check returns nil.
func Eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(250 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", Patience, err)
		}
	}
}

// Serve puts a simulator on a port until the test ends, and returns its URL.
func Serve(t *testing.T, cloud http.Handler) string {
	t.Helper()
	server, err := cloudsim.Serve(cloud, "")
	Must(t, err)
	t.Cleanup(func() { Must(t, server.Close()) })
	return server.URL
}

// Holds returns an error unless the cloud has exactly these resources, as "kind/name".
func Holds(cloud cloudsim.Cloud, want ...string) error {
	if got := cloud.Snapshot().Names(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("the cloud holds %v, want %v", got, want)
	}
	return nil
}

// FreePort returns a port on 127.0.0.1 for a program that cannot take port 0. It
// is below the ephemeral range, so that no connection takes it in the meantime.
func FreePort(t *testing.T) (port string) {
	t.Helper()
	Eventually(t, func() error {
		port = strconv.Itoa(12000 + rand.IntN(20000))
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return listener.Close()
	})
	return port
}

// WantMetric waits for a line of the metrics on a port, and returns all of them.
func WantMetric(t *testing.T, port, line string) (text string) {
	t.Helper()
	Eventually(t, func() error {
		response, err := http.Get("http://127.0.0.1:" + port + "/metrics")
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		lines := slices.DeleteFunc(strings.Split(string(body), "\n"), func(l string) bool { return !strings.HasPrefix(l, "machinegraph_") })
		if text = strings.Join(lines, "\n"); err == nil && !strings.Contains(text, line) {
			return fmt.Errorf("no metric %s in:\n%s", line, text)
		}
		return err
	})
	return text
}
