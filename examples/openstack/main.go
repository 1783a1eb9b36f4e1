// Command openstack tears down OpenStack machines with machinegraph.
//
// With no flags it stages four failures in the embedded simulator, on a fast
// clock, and needs no account. With -live the same teardown runs on a real
// project, which clouds.yaml describes:
//
//	go run ./examples/openstack -live -os-cloud NAME -cluster C -machine NAME [-convention capi] [-yes]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/gophercloud/gophercloud/v2"
	sdk "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"github.com/machinegraph/machinegraph/providers/openstack"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "openstack:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("openstack", flag.ContinueOnError)
	live := flags.Bool("live", false, "use a real project instead of the simulator")
	cloud := flags.String("os-cloud", "", "with -live: the cloud's name in clouds.yaml")
	cluster := flags.String("cluster", "", "with -live: the cluster that owns the machine")
	name := flags.String("machine", "", "with -live: the machine's name")
	convention := flags.String("convention", "mcm", "with -live: mcm or capi")
	yes := flags.Bool("yes", false, "with -live: delete, and do not only show the plan")
	if err := flags.Parse(args); err != nil {
		return err
	}
	machine := openstack.MCMMachine(openstack.MCMOwner(*cluster), *name)
	switch {
	case !*live && len(args) > 0:
		return errors.New("the simulation takes no arguments; add -live for a real project")
	case !*live:
		return simulate(ctx, out)
	case *cloud == "" || *cluster == "" || *name == "":
		return errors.New("-live needs -os-cloud, -cluster and -machine")
	case *convention == "capi":
		machine = openstack.CAPIMachine(openstack.CAPIOwner(*cluster, ""), *name, nil)
	case *convention != "mcm":
		return fmt.Errorf("-convention is %q, and must be mcm or capi", *convention)
	}

	provider, err := connect(ctx, *cloud)
	if err != nil {
		return err
	}
	return tearDown(ctx, out, provider, machine, *yes)
}

// connect signs in. The provider takes its project from the token.
func connect(ctx context.Context, cloud string) (*openstack.Provider, error) {
	auth, endpoint, tls, err := clouds.Parse(clouds.WithCloudName(cloud))
	if err != nil {
		return nil, err
	}
	auth.AllowReauth = true
	client, err := config.NewProviderClient(ctx, auth, config.WithTLSConfig(tls))
	if err != nil {
		return nil, err
	}
	compute, computeErr := sdk.NewComputeV2(client, endpoint)
	network, networkErr := sdk.NewNetworkV2(client, endpoint)
	volume, volumeErr := sdk.NewBlockStorageV3(client, endpoint)
	if absent := new(*gophercloud.ErrEndpointNotFound); errors.As(volumeErr, absent) { // The cloud has no Cinder.
		volume, volumeErr = nil, nil
	}
	if err := errors.Join(computeErr, networkErr, volumeErr); err != nil {
		return nil, err
	}
	return openstack.New(openstack.Config{Compute: compute, Network: network, Volume: volume, Region: endpoint.Region})
}
