// Command machinegraph shows why a cloud machine is stuck, and clears it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
	"github.com/machinegraph/machinegraph/internal/compat"
)

// status is an exit status. As an error it means that the reason has been shown already.
type status int

const (
	statusDone status = iota
	statusError
	statusUsage
	statusPending
	statusBlocked
)

func (s status) Error() string { return fmt.Sprint("exit status ", int(s)) }

// usageError is a mistake on the command line.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() { os.Exit(int(run(os.Args[1:]))) }

func run(args []string) status {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.

	root, parsed := rootCommand(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		parsed = true
		return checkFlags(cmd, args)
	}
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if lost := lostOutput.Load(); lost != nil && err == nil {
		err = *lost
	}
	if shown, ok := compat.AsType[status](err); ok || err == nil {
		return shown
	}
	advice := map[cleanup.Class]string{
		cleanup.Denied:  "; renew the credentials, or grant the permission",
		cleanup.Invalid: "; check the account and the place that the flags name",
	}[cleanup.ClassOf(err)]
	fmt.Fprintln(os.Stderr, "machinegraph:", show.Harmless(strings.Join(strings.Fields(err.Error()), " "))+advice)
	if _, ok := compat.AsType[usageError](err); ok || !parsed || errors.Is(err, cleanup.ErrBadInput) {
		return statusUsage
	}
	if advice != "" {
		return statusBlocked
	}
	return statusError
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "machinegraph",
		Short: "See why a cloud machine is stuck, and clear it",
		Long: "See why a machine on " + inWords(cloudTitles(anyCloud), "or") + " is stuck, and delete it with its NICs, disks and addresses.\n\n" +
			"Exit status: 0 done, 1 error, 2 usage, 3 still pending, 4 blocked.",
		Example: "  machinegraph demo\n  machinegraph audit --cloud aws --region eu-west-1\n  machinegraph inspect " + exampleID,
		Version: version(),

		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(auditCommand(), doctorCommand(), inspectCommand(), planCommand(), teardownCommand(), listCommand(), sweepCommand(), simCommand(), demoCommand())
	return root
}

const exampleFlags = "--cloud azure --subscription S --resource-group G --convention mcm --cluster shoot--dev--demo"

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
