package saved

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/textfile"
	"github.com/machinegraph/machinegraph/graph"
)

// ReadInspection reads what inspect wrote.
func ReadInspection(r io.Reader) (Inspection, error) {
	var doc Inspection
	text, err := textfile.Read(r, graph.MaxJSONBytes)
	if err != nil {
		return doc, err
	}
	switch err := json.Unmarshal([]byte(text), &doc.Header); {
	case err != nil:
		return doc, fmt.Errorf("it is not JSON from inspect: %w", err)
	case doc.Type != "inspection" || doc.Version < 1:
		return doc, errors.New("it is not the output of inspect --output json")
	case doc.Version > Version:
		return doc, fmt.Errorf("it has version %d, and this release reads up to %d", doc.Version, Version)
	}
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		return doc, err
	}
	if doc.Graph == nil {
		return doc, errors.New("it has no graph")
	}
	// Go reads times that it cannot write, and a plan adds to these.
	for _, t := range []*time.Time{&doc.Time, &doc.Machine.LastCreate} {
		if *t = t.UTC(); t.Year() < 0 || t.Year() > 9000 {
			return doc, fmt.Errorf("it has a time in the year %d", t.Year())
		}
	}
	return doc, nil
}

// Replay is a provider and a clock that show a saved inspection, and change nothing.
type Replay struct{ Saved Inspection }

// Scope implements [cleanup.Provider].
func (r Replay) Scope() cleanup.Scope {
	c := r.Saved.Cloud
	return cleanup.Scope{
		Key: "replay", Twins: c.Twins, Tombstones: c.Tombstones,
		Settle: time.Duration(c.SettleSeconds) * time.Second, StuckAfter: time.Duration(c.StuckAfterSeconds) * time.Second,
	}
}

// Resolve implements [cleanup.Provider]. The machine was resolved before it was saved.
func (Replay) Resolve(m cleanup.Machine) (cleanup.Machine, error) { return m, nil }

// Observe implements [cleanup.Provider].
func (r Replay) Observe(context.Context, []cleanup.Query) []cleanup.Observation {
	seen := cleanup.Observation{Graph: *r.Saved.Graph, CreateInFlight: r.Saved.CreateInFlight, Notes: r.Saved.Notes}
	for _, gap := range r.Saved.Gaps {
		seen.Gaps = append(seen.Gaps, cleanup.Gap{Kind: gap.Kind, Name: gap.Name, Holder: gap.Holder, Err: &cleanup.Error{Class: gap.Class, Message: gap.Error}})
	}
	return []cleanup.Observation{seen}
}

// Apply implements [cleanup.Provider].
func (Replay) Apply(_ context.Context, actions []cleanup.Action) []cleanup.Outcome {
	outcomes := make([]cleanup.Outcome, len(actions))
	for i := range outcomes {
		outcomes[i].Err = &cleanup.Error{Class: cleanup.Invalid, Message: "a saved inspection cannot be changed"}
	}
	return outcomes
}

// Now implements [cleanup.Clock].
func (r Replay) Now() time.Time { return r.Saved.Time }

// Sleep implements [cleanup.Clock].
func (Replay) Sleep(context.Context, time.Duration) error { return errors.ErrUnsupported }
