package importers

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	capav1 "sigs.k8s.io/cluster-api-provider-aws/v2/api/v1beta2"
	eksv1 "sigs.k8s.io/cluster-api-provider-aws/v2/controlplane/eks/api/v1beta2"
	capgv1 "sigs.k8s.io/cluster-api-provider-gcp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/machinegraph/machinegraph/internal/importers/capzshape"
)

const (
	capiModule = "sigs.k8s.io/cluster-api"
	capaModule = "sigs.k8s.io/cluster-api-provider-aws/v2"
	capgModule = "sigs.k8s.io/cluster-api-provider-gcp"

	// realPatience suits a loaded machine.
	realPatience = 3 * time.Minute
)

// apiServer is kube-apiserver and etcd on 127.0.0.1, with the providers' own CRDs. Its client is an administrator's.
type apiServer struct {
	client.WithWatch
	env *envtest.Environment
}

func moduleDir(module string) string {
	return strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output())))
}

func crds(module string, names ...string) (paths []string) {
	dir := moduleDir(module)
	for _, name := range names {
		paths = append(paths, must(filepath.Glob(filepath.Join(dir, "config", "crd", "bases", "*_"+name+".yaml")))...)
	}
	return paths
}

func startAPIServer(t *testing.T) apiServer {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	for _, add := range []func(*runtime.Scheme) error{
		corev1.AddToScheme, rbacv1.AddToScheme, clusterv1.AddToScheme, capav1.AddToScheme, eksv1.AddToScheme, capgv1.AddToScheme,
	} {
		check(t, add(scheme))
	}
	scheme.AddKnownTypes(schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta1"}, &capzshape.AzureMachine{})
	env := &envtest.Environment{
		UseExistingCluster: new(bool), ControlPlaneStartTimeout: realPatience, ControlPlaneStopTimeout: realPatience,
		ErrorIfCRDPathMissing: true, CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: realPatience},
		CRDDirectoryPaths: slices.Concat(
			crds(capiModule, "clusters", "machines"), crds(capgModule, "gcpclusters", "gcpmachines"), []string{"testdata/azuremachines.yaml"},
			crds(capaModule, "awsclusters", "awsmachines", "awsclusterstaticidentities", "awsmanagedcontrolplanes"),
		),
	}
	t.Setenv("TEST_ASSET_ETCD", tethered(t, "etcd"))
	t.Setenv("TEST_ASSET_KUBE_APISERVER", tethered(t, "kube-apiserver"))
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	config, err := env.Start()
	t.Cleanup(func() { check(t, env.Stop()) })
	check(t, err)
	return apiServer{must(client.NewWithWatch(config, client.Options{Scheme: scheme})), env}
}

// manager is what a provider's manager has: a client and a core recorder, with only its own RBAC rules.
type manager struct {
	client.WithWatch
	recorder record.EventRecorder
}

func (s apiServer) manager(t *testing.T, name, roleFile string) manager {
	role := &rbacv1.ClusterRole{}
	check(t, yaml.NewYAMLOrJSONDecoder(bytes.NewReader(must(os.ReadFile(roleFile))), 4096).Decode(role))
	role.Name = name
	check(t, s.Create(t.Context(), role))
	check(t, s.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	}))
	config := must(s.env.AddUser(envtest.User{Name: name}, s.env.Config)).Config()
	c := must(client.NewWithWatch(config, client.Options{Scheme: s.Scheme()}))
	eventually(t, func() error { // The rules take a moment to hold.
		return client.IgnoreNotFound(c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "none"}, &clusterv1.Cluster{}))
	})
	broadcaster := record.NewBroadcaster()
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: must(typedcorev1.NewForConfig(config)).Events("")})
	t.Cleanup(broadcaster.Shutdown)
	return manager{c, broadcaster.NewRecorder(s.Scheme(), corev1.EventSource{Component: name})}
}

// tethered returns a script that runs a tool, and kills it if the test process dies first.
func tethered(t *testing.T, tool string) string {
	path := must(filepath.Abs(filepath.Join(cmp.Or(os.Getenv("KUBEBUILDER_ASSETS"), "../../.tools/envtest/bin"), tool)))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run make envtest, or set KUBEBUILDER_ASSETS", err)
	}
	script := filepath.Join(t.TempDir(), tool)
	check(t, os.WriteFile(script, fmt.Appendf(nil, `#!/bin/sh
(while kill -0 $$; do kill -0 $PPID || { kill -9 $$; exit; }; sleep 0.2; done) >/dev/null 2>&1 &
exec '%s' "$@"
`, strings.ReplaceAll(path, "'", `'\''`)), 0o700))
	return script
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, condition func() error) {
	t.Helper()
	err := condition()
	for end := time.Now().Add(realPatience); err != nil && time.Now().Before(end); err = condition() {
		time.Sleep(50 * time.Millisecond)
	}
	check(t, err)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
