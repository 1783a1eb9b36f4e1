package cloudsim_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cloudsim"
)

func TestServeOnAFreeLoopbackPort(t *testing.T) {
	server, err := cloudsim.Serve(http.NotFoundHandler(), "")
	if err != nil {
		t.Fatal(err)
	}
	address, ok := strings.CutPrefix(server.URL, "http://")
	if !ok || !strings.HasPrefix(address, "127.0.0.1:") {
		t.Fatalf("serving on %s", server.URL)
	}
	response, err := (&http.Client{Transport: &http.Transport{}}).Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusNotFound {
		t.Errorf("status %d", response.StatusCode)
	}
	if _, err := cloudsim.Serve(http.NotFoundHandler(), address); err == nil {
		t.Error("served twice on one port")
	}
	for range 2 {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestServeWantsALoopbackIPAndAPort(t *testing.T) {
	for _, address := range []string{"127.0.0.1", "localhost:0", "not an address"} {
		if _, err := cloudsim.Serve(http.NotFoundHandler(), address); err == nil || !strings.Contains(err.Error(), "loopback") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}
