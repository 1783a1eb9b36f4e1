package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
)

// tearDown is the same for the simulator and for a real cloud.
func tearDown(ctx context.Context, out io.Writer, provider cleanup.Provider, machine cleanup.Machine, confirmed bool, options ...cleanup.Option) error {
	engine, err := cleanup.New(provider, append(options, cleanup.WithHook(narrate(out)))...)
	if err != nil {
		return err
	}
	plan, err := engine.Plan(ctx, machine)
	if err != nil {
		return err
	}
	for _, step := range plan.Steps {
		fmt.Fprintf(out, "  plan %d  %s %s: %s\n", step.Stage, verb(step.Verb, step.Force), step.Label(), step.Detail)
	}
	if !confirmed {
		list(out, "kept", plan.Kept)
		list(out, "blocked", plan.Blocked)
		list(out, "waits", plan.Waits)
		fmt.Fprintln(out, "Nothing was changed. Add -yes to go ahead.")
		return nil
	}

	result, err := engine.Run(ctx, machine)
	list(out, "kept", result.Kept)
	list(out, "blocked", result.Blocked)
	if !result.Done {
		return errors.Join(errors.New(result.String()), err)
	}
	return nil
}

// narrate prints each call, and each wait when it begins.
func narrate(out io.Writer) func(cleanup.Event) {
	waits := map[string]cleanup.Reason{}
	return func(event cleanup.Event) {
		at := event.Elapsed.Round(time.Second)
		switch action := event.Action; {
		case event.Type == cleanup.EventAction && event.Err == nil:
			fmt.Fprintf(out, "  %6v  %s %s\n", at, verb(action.Verb, action.Force), action.Resource.Label())
		case event.Result.Done:
			fmt.Fprintf(out, "  %6v  done: everything of its own was read to be gone\n", at)
		}
		for _, item := range event.Result.Remaining {
			if waits[item.ID] == item.Reason {
				continue
			}
			waits[item.ID] = item.Reason
			until := ""
			if item.Reason == cleanup.WaitReserved || item.Reason == cleanup.WaitSettling {
				until = fmt.Sprintf(" for up to %v", item.Until.Sub(event.Time).Round(time.Second))
			}
			fmt.Fprintf(out, "  %6v    %s waits%s: %.100s\n", at, item.Label(), until, item.Detail)
		}
	}
}

func verb(v cleanup.Verb, force bool) string {
	if force {
		return "force-" + string(v)
	}
	return string(v)
}

func list(out io.Writer, heading string, items []cleanup.Item) {
	for _, item := range items {
		fmt.Fprintf(out, "  %6s  %s: %s\n", heading, item.Label(), item.Detail)
	}
}
