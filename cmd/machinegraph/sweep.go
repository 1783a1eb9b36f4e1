package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/livelist"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/saved"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
)

type sweepRequest struct {
	request
	live          string
	minAge        time.Duration
	maxOrphans    int
	allowNoneLive bool

	lives []cleanup.Live
	// taken is when the live list was made.
	taken time.Time
}

func sweepCommand() *cobra.Command {
	var r sweepRequest
	cmd := &cobra.Command{
		Use:   "sweep --live FILE",
		Short: "Tear down a cluster's machines that are not live",
		Long: "Tear down a cluster's machines that are not in the live list: a name a line, or the output of\n" +
			"kubectl get machines as a table, -o name, -o json or -o yaml. It must hold all of the cluster's machines.",
		Example: "  kubectl get machines -o json > live.json\n  machinegraph sweep --live live.json " + exampleFlags,
		Args:    noArguments, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return r.run(cmd.Context()) },
	}
	r.ownerFlags(cmd, writeTimeout, "text", "json")
	r.keepFlags(cmd)
	r.policyFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.live, "live", "", "the `FILE` of live machines; - is standard input")
	flags.DurationVar(&r.minAge, "min-age", 30*time.Minute, "spare what was younger than this when the live list was written")
	flags.IntVar(&r.maxOrphans, "max-orphans", 10, "refuse if more machines than this look orphaned")
	flags.BoolVar(&r.allowNoneLive, "allow-none-live", false, "go ahead although the live list is empty or matches nothing")
	flags.BoolVar(&r.yes, "yes", false, "do not ask")
	return cmd
}

func (r *sweepRequest) readLive() error {
	switch {
	case r.live == "":
		return usage("--live is missing: a file of the machines that must stay, or - for standard input")
	case r.minAge < 0:
		return usage("--min-age is negative")
	}
	file, closer, err := open(r.live)
	if err != nil {
		return err
	}
	defer func() { _ = closer.Close() }()
	r.taken = time.Now()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.ModTime().Before(r.taken) {
		r.taken = info.ModTime()
	}
	if r.lives, err = livelist.Read(file, r.cluster); err != nil {
		return fmt.Errorf("the live list %s: %w", r.live, err)
	}
	return nil
}

func (r *sweepRequest) sweep(ctx context.Context, engine *cleanup.Engine, owner cleanup.Owner, more ...cleanup.SweepOption) (cleanup.SweepResult, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	// A list cannot know the machines that were made after it.
	options := []cleanup.SweepOption{cleanup.SweepMinAge(r.minAge + time.Since(r.taken)), cleanup.SweepMaxOrphans(r.maxOrphans), cleanup.SweepKeep(r.kept()...)}
	if r.allowNoneLive {
		options = append(options, cleanup.SweepAllowNoneLive())
	}
	if r.nothingRetained {
		options = append(options, cleanup.SweepNothingRetained())
	}
	result, err := engine.Sweep(ctx, owner, func(context.Context) ([]cleanup.Live, error) { return r.lives, nil }, append(options, more...)...)
	if errors.Is(err, cleanup.ErrSweepRefused) {
		var orphans []cleanup.Listing
		for _, orphan := range result.Orphans {
			orphans = append(orphans, orphan.Listing)
		}
		if len(orphans) > 0 {
			printer(os.Stderr).Listings(orphans)
		}
		inFlags := strings.NewReplacer("allow none to be live", "add --allow-none-live", "check them with a dry run, then raise it", "check them, then raise --max-orphans")
		return cleanup.SweepResult{}, errors.New(inFlags.Replace(err.Error()))
	}
	return result, err
}

func (r *sweepRequest) run(ctx context.Context) error {
	owner, err := r.owner()
	if err = cmp.Or(err, r.check()); err != nil {
		return err
	}
	if err := r.readLive(); err != nil {
		return err
	}
	s, err := r.open(ctx)
	if err != nil {
		return err
	}
	if proceed, err := r.confirm(ctx, s, owner); !proceed {
		return interruptedOr(ctx, err)
	}
	var result cleanup.SweepResult
	if err := s.watched(func(engine *cleanup.Engine) { result, err = r.sweep(ctx, engine, owner) }); err != nil {
		return err
	}
	if err != nil && len(result.Orphans) == 0 {
		return interruptedOr(ctx, err)
	}
	var results []cleanup.Result
	for _, orphan := range result.Orphans {
		results = append(results, orphan.Result)
	}
	return cmp.Or(r.write(result, false), outcome(err, results...))
}

func (r *sweepRequest) confirm(ctx context.Context, s session, owner cleanup.Owner) (proceed bool, err error) {
	if r.yes {
		return true, nil
	}
	planned, err := r.sweep(ctx, s.Engine, owner, cleanup.SweepDryRun())
	switch {
	case err != nil:
		return false, err
	case len(planned.Orphans)+len(planned.Spared) == 0, len(planned.Orphans) == 0 && (!canAsk() || r.live == "-"):
		return false, r.write(planned, true)
	case !canAsk() || r.live == "-":
		return false, cmp.Or(r.write(planned, true), unconfirmed())
	}
	printer(os.Stderr).Sweep(planned, true)
	if err := ask(ctx, "Tear down "+show.Count(len(planned.Orphans), "machine")+", and tag spared leftovers of unknown age?"); err != nil {
		return false, err
	}
	current, err := r.sweep(ctx, s.Engine, owner, cleanup.SweepDryRun())
	err = cmp.Or(err, checkAgreed(stepsOf(planned), stepsOf(current)))
	r.maxOrphans = min(r.maxOrphans, countOrphans(planned)) // No more than were agreed to.
	return err == nil, err
}

func (r *sweepRequest) write(result cleanup.SweepResult, dryRun bool) error {
	if r.output == "json" {
		return saved.Write(os.Stdout, saved.OfSweep(result, dryRun))
	}
	printer(os.Stdout).Sweep(result, dryRun)
	return nil
}
