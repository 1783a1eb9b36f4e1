package main

import (
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/examples/shared/kubetest"
)

func TestMachineComesAndGoes(t *testing.T) {
	t.Parallel()
	for name, cloud := range kubetest.Clouds() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, name, cloud)
			w.start()
			w.create()
			if m := w.await("Ready", "Ready"); m.Spec.ProviderID == "" || !m.Status.Initialization.Provisioned {
				t.Errorf("ready with %+v and %+v", m.Spec, m.Status)
			}
			if vm, _ := cloud.Snapshot().Find(cloudsim.VM, worker); vm.Tags[cleanup.TagMachine] != worker {
				t.Errorf("the VM lacks the attempt's tags: %+v", vm)
			}
			made := len(cloud.Snapshot().Resources)

			w.delete()
			w.awaitGone()
			if removed := len(cloud.Snapshot().Removed); made < 3 || removed != made {
				t.Errorf("%d resources were made and %d removed, want one machine's worth", made, removed)
			}
			if text := kubetest.WantMetric(t, w.port, `machinegraph_calls_total{kind="vm",outcome="ok",verb="delete"}`); strings.Contains(text, worker) {
				t.Errorf("a metric names the machine:\n%s", text)
			}
		})
	}
}

func TestGuideShowsThisCode(t *testing.T) {
	kubetest.CheckGuide(t, "../../docs/cluster-api-adapter.md")
}
