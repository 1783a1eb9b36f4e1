// Package kubetest runs the examples' tests against a real kube-apiserver and
// etcd, with the example itself as a subprocess. Everything listens on 127.0.0.1.
package kubetest

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Server is the API server that a package's tests share.
type Server struct {
	client.Client
	// Kubeconfig is the path of an administrator's.
	Kubeconfig string
}

// skipped is true with -short, unless ENVTEST is set.
func skipped() bool { return testing.Short() && os.Getenv("ENVTEST") == "" }

// Main is a TestMain. It starts the server unless that is skipped, and exits. In a
// process that [Start] began it runs the example's main instead, so that the
// example is compiled once, and with the race detector if the tests are.
func (s *Server) Main(m *testing.M, main func(), scheme *runtime.Scheme, crdPaths func() ([]string, error)) {
	if os.Getenv(childVariable) != "" {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // It closes when the parent ends, however that happens.
			os.Exit(1)
		}()
		main()
		os.Exit(0)
	}
	// The scenarios mostly wait, so the number of cores is no limit for them.
	_ = flag.Set("test.parallel", "32")
	flag.Parse()
	if skipped() {
		os.Exit(m.Run())
	}
	code, err := s.run(m, scheme, crdPaths)
	if err != nil {
		fmt.Fprintln(os.Stderr, "kubetest:", err)
		code = 1
	}
	os.Exit(code)
}

func (s *Server) run(m *testing.M, scheme *runtime.Scheme, crdPaths func() ([]string, error)) (code int, err error) {
	ctrllog.SetLogger(logr.Discard())
	dir, err := os.MkdirTemp("", "kubetest")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	env := &envtest.Environment{
		UseExistingCluster: new(false), ErrorIfCRDPathMissing: true,
		ControlPlaneStartTimeout: Patience, ControlPlaneStopTimeout: Patience,
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: Patience},
	}
	apiServer, etcd := env.ControlPlane.GetAPIServer(), &envtest.Etcd{}
	env.ControlPlane.Etcd = etcd
	apiServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	var errs [3]error
	apiServer.Path, errs[0] = tethered(dir, "kube-apiserver")
	etcd.Path, errs[1] = tethered(dir, "etcd")
	env.CRDDirectoryPaths, errs[2] = crdPaths()
	if err := cmp.Or(errs[:]...); err != nil {
		return 0, err
	}
	config, err := env.Start()
	defer func() { err = errors.Join(err, env.Stop()) }()
	if err != nil {
		return 0, err
	}
	s.Kubeconfig = filepath.Join(dir, "kubeconfig")
	if err := os.WriteFile(s.Kubeconfig, env.KubeConfig, 0o600); err != nil {
		return 0, err
	}
	if s.Client, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// Namespace makes one for a test, which from here on runs beside the others.
func (s *Server) Namespace(t *testing.T) string {
	t.Helper()
	if skipped() {
		t.Skip("it needs kube-apiserver and etcd; make test runs it")
	}
	t.Parallel()
	namespace := &corev1.Namespace{}
	namespace.GenerateName = "test-"
	Must(t, s.Create(t.Context(), namespace))
	return namespace.Name
}

// tethered returns a script that runs a tool and kills it if the test process dies
// first, as on a panic or a timeout.
func tethered(dir, tool string) (string, error) {
	path, err := find(tool)
	if err != nil {
		return "", err
	}
	script := filepath.Join(dir, tool)
	return script, os.WriteFile(script, fmt.Appendf(nil, `#!/bin/sh
(while kill -0 $$; do kill -0 $PPID || { kill -9 $$; exit; }; sleep 0.2; done) >/dev/null 2>&1 &
exec '%s' "$@"
`, strings.ReplaceAll(path, "'", `'\''`)), 0o700)
}

// find looks in $KUBEBUILDER_ASSETS, or else where make installs the tools.
func find(tool string) (string, error) {
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	if dir == "" {
		dir = filepath.Join("..", "..", ".tools", "envtest", "bin")
	}
	path, err := filepath.Abs(filepath.Join(dir, tool))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return "", fmt.Errorf("%w; run make envtest, or set KUBEBUILDER_ASSETS", err)
	}
	return path, nil
}
