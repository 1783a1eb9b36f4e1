// Command gcp tears down Compute Engine machines with machinegraph.
//
// With no flags it stages three failures in the embedded simulator, on a fast
// clock, and needs no account. With -live the same teardown runs on a real
// project, with Application Default Credentials:
//
//	go run ./examples/gcp -live -project P -zone Z -cluster C -machine NAME [-convention capi] [-yes]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"cloud.google.com/go/auth/credentials"
	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/providers/gcp"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "gcp:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("gcp", flag.ContinueOnError)
	live := flags.Bool("live", false, "use a real project instead of the simulator")
	project := flags.String("project", "", "with -live: the project ID")
	zone := flags.String("zone", "", "with -live: the zone")
	cluster := flags.String("cluster", "", "with -live: the cluster that owns the machine")
	name := flags.String("machine", "", "with -live: the machine's name")
	convention := flags.String("convention", "mcm", "with -live: mcm or capi")
	yes := flags.Bool("yes", false, "with -live: delete, and do not only show the plan")
	if err := flags.Parse(args); err != nil {
		return err
	}
	machine := gcp.MCMMachine(gcp.MCMOwner(*cluster), *name, nil)
	switch {
	case !*live && len(args) > 0:
		return errors.New("the simulation takes no arguments; add -live for a real project")
	case !*live:
		return simulate(ctx, out)
	case *project == "" || *zone == "" || *cluster == "" || *name == "":
		return errors.New("-live needs -project, -zone, -cluster and -machine")
	case *convention == "capi":
		machine = gcp.CAPIMachine(gcp.CAPIOwner(*cluster), *name, nil)
	case *convention != "mcm":
		return fmt.Errorf("-convention is %q, and must be mcm or capi", *convention)
	}

	found, err := credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{"https://www.googleapis.com/auth/compute"}})
	if err != nil {
		return err
	}
	provider, err := gcp.New(ctx, gcp.Config{Project: *project, Zone: *zone, Options: []option.ClientOption{option.WithAuthCredentials(found)}})
	if err != nil {
		return err
	}
	return errors.Join(tearDown(ctx, out, provider, machine, *yes), provider.Close())
}
