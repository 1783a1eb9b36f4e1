package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/saved"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
)

// writeTimeout outlasts every cloud's limit for a stuck delete, and the forced one after it.
const writeTimeout = 45 * time.Minute

func teardownCommand() *cobra.Command {
	var r request
	cmd := &cobra.Command{
		Use:     "teardown NAME|ID",
		Short:   "Delete a machine with its NICs, disks and addresses",
		Long:    "Delete a machine with its NICs, disks and addresses. It is safe to interrupt, and to run again.\n\n" + aboutIDs,
		Example: "  machinegraph teardown " + exampleID + "\n  machinegraph teardown worker-1 " + exampleFlags + "\n  machinegraph teardown worker-1 ... --keep worker-1-os-disk --yes",
		Args:    oneName, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error { return r.teardown(cmd.Context(), args[0]) },
	}
	r.ownerFlags(cmd, writeTimeout, "text", "json")
	r.machineFlags(cmd)
	r.policyFlags(cmd)
	cmd.Flags().BoolVar(&r.yes, "yes", false, "do not ask")
	return cmd
}

func (r *request) teardown(ctx context.Context, argument string) error {
	t, err := r.openFor(ctx, argument)
	if err != nil {
		return err
	}
	if t.pasted != nil && len(t.pasted.Matches[0].Listing.VMs) == 0 {
		// The ID was of a leftover, and says nothing against a VM that is made meanwhile.
		r.leftoversOnly = true
		if t.Engine, err = t.With(t.provider, cleanup.WithLeftoversOnly()); err != nil {
			return err
		}
	}
	proceed, nothing, err := r.confirmTeardown(ctx, t)
	if !proceed {
		return interruptedOr(ctx, err)
	}
	runCtx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	var result cleanup.Result
	var acted atomic.Bool
	if t.Engine, err = t.With(t.provider, cleanup.WithHook(func(e cleanup.Event) { acted.CompareAndSwap(false, e.Type == cleanup.EventAction) })); err != nil {
		return err
	}
	if nothing && r.settle == 0 { // No progress line is to come before the explanation.
		result, err = t.Run(runCtx, t.machine)
	} else if err := t.watched(func(engine *cleanup.Engine) { result, err = engine.Run(runCtx, t.machine) }); err != nil {
		return err
	}
	var absent error
	if nothing = nothing && result.Done && !acted.Load(); nothing {
		absent = r.explainNothing(ctx, t.session, t.machine.Name)
	}
	if r.output != "json" && nothing {
		printer(os.Stdout).Plan(cleanup.Plan{Kept: result.Kept})
	} else if r.output != "json" {
		printer(os.Stdout).Result(t.machine.Name, result)
	} else if err := saved.Write(os.Stdout, saved.Result{Header: saved.Header{Version: saved.Version, Type: "result"}, Result: result}); err != nil {
		return err
	}
	return cmp.Or(outcome(err, result), absent)
}

// confirmTeardown reads the machine first even with --yes, so that a refused
// credential or a wrong endpoint is one line and not a long wait.
func (r *request) confirmTeardown(ctx context.Context, t target) (proceed, nothing bool, err error) {
	readCtx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	inspection, err := r.read(readCtx, t)
	if class := cleanup.ClassOf(err); err != nil && unreadable(inspection) && (!r.yes || t.pasted != nil || class != cleanup.Throttled && class != cleanup.Busy) {
		return false, false, err
	}
	plan, err := r.plan(saved.OfInspection(inspection, t.provider.Scope()))
	if err = cmp.Or(err, checkKeep(plan), t.checkPastedPart(inspection)); err != nil {
		return false, false, err
	}
	nothing = foundNothing(inspection, plan)
	switch idle := len(plan.Steps)+len(plan.Waits) == 0; {
	case r.yes && t.pasted != nil:
		printer(os.Stderr).Plan(plan) // The operator has not named the machine.
		return true, nothing, nil
	case r.yes:
		return true, nothing, nil
	case idle && len(plan.Blocked) > 0:
		return false, false, cmp.Or(r.writePlan(plan), error(statusBlocked))
	case idle && nothing:
		absent := r.explainNothing(ctx, t.session, t.machine.Name)
		return false, true, cmp.Or(r.writePlan(plan), absent)
	case idle:
		return false, false, r.writePlan(plan)
	case !canAsk():
		return false, false, cmp.Or(r.writePlan(plan), unconfirmed())
	}
	printer(os.Stderr).Plan(plan)
	if err := ask(ctx, "Tear down "+inspection.Machine.Name+"?"); err != nil {
		return false, false, err
	}
	readCtx, cancel = context.WithTimeout(ctx, min(r.timeout, readTimeout))
	defer cancel()
	current, err := t.Plan(readCtx, t.machine)
	err = cmp.Or(err, checkAgreed(plan.Steps, current.Steps))
	return err == nil, nothing, err
}

func checkKeep(plan cleanup.Plan) error {
	for _, note := range plan.Notes {
		if note.Reason == cleanup.NoteKeepUnmatched && !strings.Contains(note.Name, ",") { // Its parts are entries too.
			return usage("--keep %q matches nothing of this machine, so it would save nothing; see inspect", note.Name)
		}
	}
	return nil
}

// interruptedOr is for an error that came before any change.
func interruptedOr(ctx context.Context, err error) error {
	if ctx.Err() == nil || err == nil {
		return err
	}
	printer(os.Stderr).Line(show.Dim, "Interrupted; nothing was changed.")
	return statusPending
}

// outcome gives the exit status for some teardowns. To be interrupted is to be still pending.
func outcome(err error, results ...cleanup.Result) error {
	worst := statusDone
	for _, result := range results {
		switch {
		case len(result.Blocked) > 0:
			worst = statusBlocked
		case !result.Done:
			worst = max(worst, statusPending)
		}
	}
	ended := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	switch {
	case err != nil && worst != statusBlocked && (!ended || worst == statusDone):
		return err
	case worst == statusDone:
		return nil
	}
	return worst
}
