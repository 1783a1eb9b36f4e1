package saved

import (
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

// Plan decides on the inspection as of its own time, with no I/O.
func (doc Inspection) Plan(options ...cleanup.Option) (cleanup.Plan, error) {
	inspection := cleanup.Inspection{Machine: doc.Machine, Time: doc.Time, Graph: *doc.Graph, CreateInFlight: doc.CreateInFlight, Notes: doc.Notes}
	for _, gap := range doc.Gaps {
		inspection.Gaps = append(inspection.Gaps, cleanup.Gap{Kind: gap.Kind, Name: gap.Name, Holder: gap.Holder, Err: &cleanup.Error{Class: gap.Class, Message: gap.Error}})
	}
	c := doc.Cloud
	return cleanup.PlanOf(inspection, cleanup.Scope{
		Twins: c.Twins, Tombstones: c.Tombstones, NoForce: c.NoForce,
		Settle: time.Duration(c.SettleSeconds) * time.Second, StuckAfter: time.Duration(c.StuckAfterSeconds) * time.Second,
	}, options...)
}
