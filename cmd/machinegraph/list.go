package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/saved"
)

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usage("%s takes no argument, and got %q", cmd.Name(), args[0])
	}
	return nil
}

func listCommand() *cobra.Command {
	var r request
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List a cluster's machines, those with no VM too",
		Example: "  machinegraph list " + exampleFlags,
		Args:    noArguments, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return r.list(cmd.Context()) },
	}
	r.ownerFlags(cmd, listTimeout, "text", "json")
	r.mustExistFlag(cmd)
	return cmd
}

func (r *request) list(ctx context.Context) error {
	owner, err := r.owner()
	if err != nil {
		return err
	}
	s, err := r.open(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	listings, err := s.List(ctx, owner)
	if err != nil {
		return r.explainPlace(ctx, s, err)
	}
	var absent error
	if len(listings) == 0 {
		absent = r.explainNothing(ctx, s, "")
	}
	if r.output == "text" {
		printer(os.Stdout).Listings(listings)
		return absent
	}
	doc := saved.List{Header: saved.Header{Version: saved.Version, Type: "list"}, Machines: []saved.Listing{}}
	for _, l := range listings {
		doc.Machines = append(doc.Machines, saved.OfListing(l))
	}
	return cmp.Or(saved.Write(os.Stdout, doc), absent)
}
