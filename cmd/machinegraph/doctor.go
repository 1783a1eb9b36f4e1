package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/saved"
)

func doctorCommand() *cobra.Command {
	var r request
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show which permissions the credentials have and lack; changes nothing",
		Long: "Show which needed and optional permissions the credentials have, and the policy that grants the rest.\n" +
			"It uses dry runs and permission queries, and changes nothing. It exits with 4 if a needed one is missing.",
		Example: "  machinegraph doctor --cloud aws --region eu-west-1\n  machinegraph doctor ... --output json | jq -r .policy > policy.json",
		Args:    noArguments, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return r.doctor(cmd.Context()) },
	}
	r.placeFlags(cmd)
	cmd.Flags().DurationVar(&r.timeout, "timeout", readTimeout, "how long to go on")
	choiceFlag(cmd, &r.output, "output", "text", "the form of the output", "text", "json")
	return cmd
}

func (r *request) doctor(ctx context.Context) error {
	if err := r.check(); err != nil {
		return err
	}
	if r.timeout <= 0 {
		return usage("--timeout must be positive")
	}
	limited, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	chosen, _ := cloudNamed(r.cloud) // check has found it.
	report, err := chosen.examine(limited, &r.place)
	if err != nil {
		return interruptedOr(ctx, err)
	}
	if report.LacksNeeded() {
		err = statusBlocked
	}
	if r.output == "json" {
		return cmp.Or(saved.Write(os.Stdout, saved.Doctor{Header: saved.Header{Version: saved.Version, Type: "doctor"}, Report: report}), err)
	}
	printer(os.Stdout).Doctor(r.where(), report)
	return err
}
