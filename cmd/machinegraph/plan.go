package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/saved"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
)

func planCommand() *cobra.Command {
	var r request
	var from string
	cmd := &cobra.Command{
		Use:   "plan NAME|ID | --from FILE",
		Short: "Show what would go, in what order, and what would stay",
		Example: "  machinegraph plan worker-1 " + exampleFlags +
			"\n  machinegraph inspect worker-1 ... --output json > stuck.json; machinegraph plan --from stuck.json",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			inspection, absent, err := r.inspectionToPlan(cmd, args, from)
			if err != nil {
				return err
			}
			plan, err := r.plan(inspection)
			if err != nil {
				return err
			}
			if r.output == "dot" || r.output == "mermaid" {
				draw(r.output, *inspection.Graph, show.PlanCaptions(plan))
			} else if err := r.writePlan(plan); err != nil {
				return err
			}
			if len(plan.Blocked) > 0 {
				return statusBlocked
			}
			return absent
		},
	}
	r.ownerFlags(cmd, readTimeout, "text", "json", "dot", "mermaid")
	r.machineFlags(cmd)
	r.policyFlags(cmd)
	cmd.Flags().StringVar(&from, "from", "", "replay a `FILE` from inspect --output json offline; - is standard input")
	return cmd
}

// inspectionToPlan reads the cloud once, so that a plan and its picture agree.
func (r *request) inspectionToPlan(cmd *cobra.Command, args []string, from string) (_ saved.Inspection, absent, err error) {
	if from == "" {
		if err := oneName(cmd, args); err != nil {
			return saved.Inspection{}, nil, err
		}
		inspection, scope, absent, err := r.inspect(cmd.Context(), args[0])
		if err != nil && unreadable(inspection) {
			return saved.Inspection{}, nil, err
		}
		return saved.OfInspection(inspection, scope), absent, nil
	}
	inspection, err := r.savedInspection(cmd, args, from)
	return inspection, nil, err
}

func (r *request) savedInspection(cmd *cobra.Command, args []string, from string) (saved.Inspection, error) {
	var misplaced error
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains([]string{"from", "output", "keep", "nothing-retained", "force", "lift-protection", "trust-cascade"}, f.Name) {
			misplaced = usage("--%s has no effect on a saved inspection", f.Name)
		}
	})
	if len(args) > 0 {
		misplaced = usage("with --from, the machine is the one in the file")
	}
	if misplaced != nil {
		return saved.Inspection{}, misplaced
	}
	file, closer, err := open(from)
	if err != nil {
		return saved.Inspection{}, err
	}
	defer func() { _ = closer.Close() }()
	inspection, err := saved.ReadInspection(file)
	if err != nil {
		return inspection, fmt.Errorf("%s: %w", from, err)
	}
	inspection.Machine.Keep = append(inspection.Machine.Keep, r.kept()...)
	inspection.Machine.NothingRetained = inspection.Machine.NothingRetained || r.nothingRetained
	return inspection, nil
}

func (r *request) plan(inspection saved.Inspection) (cleanup.Plan, error) {
	options, err := r.options()
	if err != nil {
		return cleanup.Plan{}, err
	}
	return inspection.Plan(options...)
}

func (r *request) writePlan(plan cleanup.Plan) error {
	if r.output == "json" {
		return saved.Write(os.Stdout, saved.Plan{Header: saved.Header{Version: saved.Version, Type: "plan"}, Plan: plan})
	}
	printer(os.Stdout).Plan(plan)
	return nil
}
