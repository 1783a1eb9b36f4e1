// Command capi-provider is a Cluster API infrastructure provider that makes
// machines on a cloud simulator, and leaves their deletion to machinegraph. See
// docs/cluster-api-adapter.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/metrics"
)

const finalizer = "infrastructure.cluster.x-k8s.io/simmachine"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "capi-provider:", err)
		os.Exit(1)
	}
}

func run() error {
	flags := flag.NewFlagSet("capi-provider", flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "the management cluster's kubeconfig (required)")
	namespace := flags.String("namespace", "default", "the namespace to watch")
	metricsAddress := flags.String("metrics-bind-address", "127.0.0.1:8081", "where to serve /metrics")
	settle := flags.Duration("settle", 0, "how long a create may take to show in the cloud's reads (default: the cloud's own)")
	if err := flags.Parse(os.Args[1:]); err != nil {
		return err
	}
	if *kubeconfig == "" {
		return errors.New("--kubeconfig is required")
	}
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
	ctrl.SetLogger(logr.FromSlogHandler(logger.Handler()))

	manager, err := newManager(*kubeconfig, *namespace, *metricsAddress)
	if err != nil {
		return err
	}
	hook, err := metrics.Register(ctrlmetrics.Registry)
	if err != nil {
		return err
	}
	options := []cleanup.Option{cleanup.WithHook(hook), cleanup.WithLogger(logger)}
	if *settle != 0 {
		options = append(options, cleanup.WithSettle(*settle))
	}
	adapter, err := capi.New(capi.Config{
		Client: manager.GetClient(), Reader: manager.GetAPIReader(), Recorder: manager.GetEventRecorder("simmachine"),
		Finalizer: finalizer, Options: options,
	})
	if err != nil {
		return err
	}
	if err := (&reconciler{Client: manager.GetClient(), adapter: adapter}).register(manager); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

func newManager(kubeconfig, namespace, metricsAddress string) (ctrl.Manager, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // The API server's own fairness does the limiting.
	scheme := runtime.NewScheme()
	if err := addToScheme(scheme); err != nil {
		return nil, err
	}
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Metrics: metricsserver.Options{BindAddress: metricsAddress},
	})
}
