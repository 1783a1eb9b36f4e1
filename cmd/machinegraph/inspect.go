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

const readTimeout = 2 * time.Minute

func oneName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return usage("%s takes one machine's name, and got %d arguments; repeat a flag to give it several values", cmd.Name(), len(args))
	}
	return nil
}

func inspectCommand() *cobra.Command {
	var r request
	cmd := &cobra.Command{
		Use:     "inspect NAME",
		Short:   "Draw a machine: each resource's state, whose it is, and what holds it",
		Example: "  machinegraph inspect worker-1 " + exampleFlags + "\n  machinegraph inspect worker-1 ... --output dot | dot -Tsvg > worker-1.svg",
		Args:    oneName, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			inspection, scope, err := r.inspect(cmd.Context(), args[0])
			switch {
			case err != nil && unreadable(inspection):
				return err
			case r.output == "json":
				return cmp.Or(saved.Write(os.Stdout, saved.OfInspection(inspection, scope)), err)
			case r.output == "text":
				printer(os.Stdout).Tree(inspection)
			default:
				draw(r.output, inspection.Graph, show.Captions(inspection))
			}
			return err
		},
	}
	r.ownerFlags(cmd, readTimeout, "text", "json", "dot", "mermaid")
	r.machineFlags(cmd)
	return cmd
}

func (r *request) inspect(ctx context.Context, name string) (cleanup.Inspection, cleanup.Scope, error) {
	s, m, err := r.openFor(ctx, name)
	if err != nil {
		return cleanup.Inspection{}, cleanup.Scope{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	inspection, err := s.Inspect(ctx, m)
	return inspection, s.provider.Scope(), err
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
