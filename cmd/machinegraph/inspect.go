package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/saved"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
	"github.com/machinegraph/machinegraph/graph"
)

const (
	readTimeout = 2 * time.Minute
	listTimeout = 10 * time.Minute

	exampleID = "/subscriptions/S/resourceGroups/G/providers/Microsoft.Network/networkInterfaces/worker-1-nic"
	aboutIDs  = "An ID is an ARM ID, an ARN, a self link or a provider ID, of the VM or of any part.\n" +
		"The cloud, the place, the cluster and the machine are worked out from it."
)

func oneName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return usage("%s takes one machine's name or ID, and got %d arguments; repeat a flag to give it several values", cmd.Name(), len(args))
	}
	return nil
}

func inspectCommand() *cobra.Command {
	var r request
	cmd := &cobra.Command{
		Use:     "inspect NAME|ID",
		Short:   "Draw a machine: each resource's state, whose it is, and what holds it",
		Long:    "Draw a machine: each resource's state, whose it is, and what holds it.\n\n" + aboutIDs,
		Example: "  machinegraph inspect " + exampleID + "\n  machinegraph inspect worker-1 " + exampleFlags + "\n  machinegraph inspect worker-1 ... --output dot | dot -Tsvg > worker-1.svg",
		Args:    oneName, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			inspection, scope, absent, err := r.inspect(cmd.Context(), args[0])
			switch {
			case err != nil && unreadable(inspection):
				return err
			case r.output == "json":
				return cmp.Or(saved.Write(os.Stdout, saved.OfInspection(inspection, scope)), err, absent)
			case r.output == "text":
				printer(os.Stdout).Tree(inspection)
			default:
				draw(r.output, inspection.Graph, show.Captions(inspection))
			}
			return cmp.Or(err, absent)
		},
	}
	r.ownerFlags(cmd, readTimeout, "text", "json", "dot", "mermaid")
	r.machineFlags(cmd)
	return cmd
}

// inspect explains a machine of which it finds nothing; absent is then the error that --must-exist asks for.
func (r *request) inspect(ctx context.Context, argument string) (_ cleanup.Inspection, _ cleanup.Scope, absent, err error) {
	t, err := r.openFor(ctx, argument)
	if err != nil {
		return cleanup.Inspection{}, cleanup.Scope{}, nil, err
	}
	inspection, err := r.read(ctx, t)
	if plan, planErr := r.plan(saved.OfInspection(inspection, t.provider.Scope())); err == nil && planErr == nil && foundNothing(inspection, plan) {
		absent = r.explainNothing(ctx, t.session, t.machine.Name)
	}
	return inspection, t.provider.Scope(), absent, err
}

func (r *request) read(ctx context.Context, t target) (cleanup.Inspection, error) {
	readCtx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	inspection, err := t.Inspect(readCtx, t.machine)
	return inspection, r.explainPlace(ctx, t.session, err)
}

// unreadable reports whether an inspection that failed has nothing to show.
func unreadable(inspection cleanup.Inspection) bool {
	for _, r := range inspection.Graph.Resources() {
		if r.State.Exists() {
			return false
		}
	}
	return true
}

func draw(format string, g graph.Graph, captions map[graph.Ref]string) {
	if format == "dot" {
		fmt.Print(g.DOT(captions))
	} else {
		fmt.Print(g.Mermaid(captions))
	}
}
