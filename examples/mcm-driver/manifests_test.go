package main

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/examples/shared/kubetest"
)

func TestManifestsMakeAMachine(t *testing.T) {
	w := &world{T: t, namespace: server.Namespace(t), cloud: azuresim.New(azuresim.Config{Config: kubetest.Fast()})}
	text, err := os.ReadFile("manifests/machine.yaml")
	w.must(err)
	here := strings.NewReplacer("http://127.0.0.1:8080", kubetest.Serve(t, w.cloud), "namespace: default", "namespace: "+w.namespace)
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(here.Replace(string(text)))); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			break
		}
		w.must(err)
		object.SetNamespace(w.namespace)
		w.must(server.Create(t.Context(), &object))
	}
	w.start()
	w.awaitPhase(v1alpha1.MachineAvailable)
	w.must(kubetest.Holds(w.cloud, azureParts()...))
}
