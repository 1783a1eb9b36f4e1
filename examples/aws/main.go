// Command aws tears down EC2 machines with machinegraph.
//
// With no flags it stages three failures in the embedded simulator, on a fast
// clock, and needs no account. With -live the same teardown runs on a real
// account, with the credentials that the SDK finds:
//
//	go run ./examples/aws -live -region R -cluster C -machine NAME [-convention capi -namespace N] [-yes]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/machinegraph/machinegraph/providers/aws"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "aws:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("aws", flag.ContinueOnError)
	live := flags.Bool("live", false, "use a real account instead of the simulator")
	region := flags.String("region", "", "with -live: the region")
	namespace := flags.String("namespace", "default", "with -live and capi: the cluster's namespace")
	cluster := flags.String("cluster", "", "with -live: the cluster that owns the machine")
	name := flags.String("machine", "", "with -live: the machine's name")
	convention := flags.String("convention", "mcm", "with -live: mcm or capi")
	yes := flags.Bool("yes", false, "with -live: delete, and do not only show the plan")
	if err := flags.Parse(args); err != nil {
		return err
	}
	machine := aws.MCMMachine(aws.MCMOwner(*cluster), *name, nil)
	switch {
	case !*live && len(args) > 0:
		return errors.New("the simulation takes no arguments; add -live for a real account")
	case !*live:
		return simulate(ctx, out)
	case *region == "" || *cluster == "" || *name == "":
		return errors.New("-live needs -region, -cluster and -machine")
	case *convention == "capi":
		machine = aws.CAPIMachine(aws.CAPIOwner(*cluster, *namespace), *name, nil)
	case *convention != "mcm":
		return fmt.Errorf("-convention is %q, and must be mcm or capi", *convention)
	}

	account, err := config.LoadDefaultConfig(ctx, config.WithRegion(*region))
	if err != nil {
		return err
	}
	provider, err := aws.New(aws.Config{Client: ec2.NewFromConfig(account)})
	if err != nil {
		return err
	}
	return tearDown(ctx, out, provider, machine, *yes)
}
