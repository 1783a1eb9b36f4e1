// Command azure tears down Azure machines with machinegraph.
//
// With no flags it stages real failures in the embedded simulator, on a fast
// clock, and needs no account. With -live the same teardown runs on a real
// subscription, with the credentials that azidentity finds:
//
//	go run ./examples/azure -live -subscription S -resource-group G -cluster C -machine NAME [-convention capi] [-yes]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/machinegraph/machinegraph/providers/azure"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "azure:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("azure", flag.ContinueOnError)
	live := flags.Bool("live", false, "use a real subscription instead of the simulator")
	subscription := flags.String("subscription", "", "with -live: the subscription ID")
	group := flags.String("resource-group", "", "with -live: the resource group")
	cluster := flags.String("cluster", "", "with -live: the cluster that owns the machine")
	name := flags.String("machine", "", "with -live: the machine's name")
	convention := flags.String("convention", "mcm", "with -live: mcm or capi")
	yes := flags.Bool("yes", false, "with -live: delete, and do not only show the plan")
	if err := flags.Parse(args); err != nil {
		return err
	}
	machine := azure.MCMMachine(azure.MCMOwner(*cluster), *name, nil)
	switch {
	case !*live && len(args) > 0:
		return errors.New("the simulation takes no arguments; add -live for a real subscription")
	case !*live:
		return simulate(ctx, out)
	case *subscription == "" || *group == "" || *cluster == "" || *name == "":
		return errors.New("-live needs -subscription, -resource-group, -cluster and -machine")
	case *convention == "capi":
		machine = azure.CAPIMachine(azure.CAPIOwner(*cluster), *name, nil)
	case *convention != "mcm":
		return fmt.Errorf("-convention is %q, and must be mcm or capi", *convention)
	}

	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return err
	}
	provider, err := azure.New(azure.Config{Subscription: *subscription, ResourceGroup: *group, Credential: credential})
	if err != nil {
		return err
	}
	return tearDown(ctx, out, provider, machine, *yes)
}
