package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/examples/shared/kubetest"
)

func TestControllerKilledWhileTheCloudCreates(t *testing.T) {
	w, sim := newAzure(t, azuresim.Latencies{CreateVM: cloudsim.Exactly(10 * time.Minute)}, 0)
	kill := w.start()
	w.create("")
	kubetest.Eventually(t, func() error {
		if _, ok := sim.Snapshot().Find(cloudsim.VM, worker); !ok {
			return errors.New("no create has begun")
		}
		return nil
	})
	w.delete()
	kill()
	if m, err := w.machine(); err != nil || m.Spec.ProviderID != "" {
		t.Fatalf("the controller was not killed in mid-create: %v, %+v", err, m.Spec)
	}

	w.start()
	w.awaitGone()
}

// slowNetwork keeps the first insert of an instance from the cloud, and its sender waiting.
type slowNetwork struct {
	cloudsim.Cloud
	once sync.Once
	held chan *http.Request
}

func (n *slowNetwork) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	hold := false
	if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/instances") {
		n.once.Do(func() { hold = true })
	}
	if !hold {
		n.Cloud.ServeHTTP(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body) // The cloud refuses one that is cut short.
	late := r.Clone(context.Background())
	late.Body = io.NopCloser(bytes.NewReader(body))
	n.held <- late
	<-r.Context().Done()
}

func TestCreateOfAKilledControllerLandsLate(t *testing.T) {
	network := &slowNetwork{Cloud: gcpsim.New(gcpsim.Config{Config: kubetest.Fast()}), held: make(chan *http.Request, 1)}
	w := newWorld(t, network, providerSpec{Cloud: "gcp"})
	kill := w.start()
	w.create("")
	kubetest.Eventually(t, func() error {
		if len(network.held) == 0 {
			return errors.New("no create was sent")
		}
		return nil
	})
	w.delete()
	kill()

	// The window is longer than the test waits: it must end once the VM has come and gone.
	w.start("--settle", "10m")
	kubetest.WantMetric(t, w.port, `machinegraph_machines_waiting{reason="Settling"} 1`)
	w.must(kubetest.Holds(network))
	network.Cloud.ServeHTTP(httptest.NewRecorder(), <-network.held)

	w.awaitGone()
	if vms := w.removals(cloudsim.VM); len(vms) != 1 || vms[0].By != cloudsim.ByCall {
		t.Errorf("removed %+v, want the late VM, by a call", vms)
	}
}
