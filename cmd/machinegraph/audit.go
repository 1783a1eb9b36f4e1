package main

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/audit"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/saved"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
	"github.com/machinegraph/machinegraph/graph"
)

func auditCommand() *cobra.Command {
	var r request
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find the clusters in a place, and what each is leaking; changes nothing",
		Long: "Find the clusters in a place. For each, show the parts with no VM, the Failed and the duplicate VMs, and the\n" +
			"persistent volumes that a plain delete would destroy, each with the command that clears it. It changes nothing.",
		Example: "  machinegraph audit --cloud aws --region eu-west-1\n  machinegraph audit --cloud azure --subscription S --resource-group G --output json",
		Args:    noArguments, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return r.audit(cmd.Context()) },
	}
	r.readFlags(cmd, listTimeout, "text", "json")
	return cmd
}

func (r *request) audit(ctx context.Context) error {
	s, err := r.open(ctx)
	if err != nil {
		return err
	}
	printer(os.Stderr).Line(show.Dim, "Reading %s.", r.where())
	survey, err := r.survey(ctx, s)
	if err != nil {
		return interruptedOr(ctx, err)
	}
	chosen, _ := cloudNamed(r.cloud)
	clusters := audit.Of(survey, s.provider.Scope().Twins, audit.Commands{
		Teardown: r.teardownCommand,
		SaveVolume: func(vm, volume graph.Resource, slot string) string {
			return shell(chosen.saveVolume(&r.place, vm, volume, slot)...)
		},
	})
	if r.output == "json" {
		return saved.Write(os.Stdout, saved.Audit{
			Header: saved.Header{Version: saved.Version, Type: "audit"}, Time: time.Now().UTC(), Resources: len(survey.Resources), Clusters: clusters,
			Unplaced: audit.Unplaced(survey),
		})
	}
	printer(os.Stdout).Audit(len(survey.Resources), clusters, time.Now())
	printer(os.Stdout).Unplaced(audit.Unplaced(survey))
	return nil
}

func (r *request) teardownCommand(cluster cleanup.Cluster, m cleanup.Machine, arguments ...string) string {
	for _, expected := range m.Expect {
		if expected.Kind == graph.VM && !slices.Contains(arguments, "--provider-id") {
			arguments = append(arguments, "--expect", "vm:"+expected.Name)
		}
	}
	for _, kind := range r.without {
		arguments = append(arguments, "--without", kind)
	}
	flags := strings.TrimSpace(shell(arguments...) + " " + r.asFlags(cluster))
	if strings.HasPrefix(m.Name, "-") { // Anybody can write a Name tag, and this one would be a flag.
		return "machinegraph teardown " + flags + " -- " + quoted(m.Name)
	}
	return "machinegraph teardown " + quoted(m.Name) + " " + flags
}

func shell(words ...string) string {
	var line []string
	for _, word := range words {
		line = append(line, quoted(word))
	}
	return strings.Join(line, " ")
}
