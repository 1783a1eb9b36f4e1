// Package saved holds the command's JSON, and replays a saved inspection.
package saved

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/audit"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/doctor"
	"github.com/machinegraph/machinegraph/graph"
)

// Version is that of every document. Later releases add fields, and read this one.
const Version = 1

// Header begins each document.
type Header struct {
	Version int    `json:"version"`
	Type    string `json:"type"`
}

// Inspection is all that a plan depends on.
type Inspection struct {
	Header
	Time           time.Time       `json:"time"`
	Cloud          Cloud           `json:"cloud"`
	Machine        cleanup.Machine `json:"machine"`
	Status         cleanup.Status  `json:"status"`
	ProviderID     string          `json:"providerID,omitempty"`
	Graph          *graph.Graph    `json:"graph"`
	Verdicts       []Verdict       `json:"verdicts"`
	Gaps           []Gap           `json:"gaps,omitempty"`
	CreateInFlight string          `json:"createInFlight,omitempty"`
	Notes          []string        `json:"notes,omitempty"`
}

// Cloud is how the cloud behaves.
type Cloud struct {
	SettleSeconds     int64 `json:"settleSeconds"`
	StuckAfterSeconds int64 `json:"stuckAfterSeconds"`
	Twins             bool  `json:"twins,omitempty"`
	Tombstones        bool  `json:"tombstones,omitempty"`
	NoForce           bool  `json:"noForce,omitempty"`
}

// Verdict says whose one resource is.
type Verdict struct {
	graph.Ref
	cleanup.Verdict
}

// Gap is a read that failed.
type Gap struct {
	Kind   graph.Kind    `json:"kind,omitempty"`
	Name   string        `json:"name"`
	Holder graph.Ref     `json:"holder,omitzero"`
	Class  cleanup.Class `json:"class,omitempty"`
	Error  string        `json:"error"`
}

// Plan is the output of plan.
type Plan struct {
	Header
	cleanup.Plan
}

// Result is the output of teardown.
type Result struct {
	Header
	cleanup.Result
}

// Listing is one machine in the output of list or sweep.
type Listing struct {
	Name  string           `json:"name"`
	VMs   []graph.Resource `json:"vms,omitempty"`
	Parts []graph.Resource `json:"parts,omitempty"`
	// These are for an orphan.
	Plan   *cleanup.Plan   `json:"plan,omitempty"`
	Result *cleanup.Result `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// List is the output of list.
type List struct {
	Header
	Machines []Listing `json:"machines"`
}

// Sweep is the output of sweep.
type Sweep struct {
	Header
	DryRun  bool           `json:"dryRun"`
	Done    bool           `json:"done"`
	Live    int            `json:"live"`
	Orphans []Listing      `json:"orphans"`
	Spared  []cleanup.Item `json:"spared,omitempty"`
}

// Audit is the output of audit.
type Audit struct {
	Header
	Time      time.Time       `json:"time"`
	Resources int             `json:"resources"`
	Clusters  []audit.Cluster `json:"clusters"`
	Unplaced  []graph.Ref     `json:"unplaced,omitempty"`
}

// Doctor is the output of doctor.
type Doctor struct {
	Header
	doctor.Report
}

// Document is any of the command's outputs.
type Document interface {
	Inspection | Plan | Result | List | Sweep | Audit | Doctor
}

// Write escapes every character that does not print, as JSON leaves some that a terminal acts on.
func Write[D Document](w io.Writer, document D) error {
	data, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	var b strings.Builder
	for _, r := range string(data) {
		if r == '\n' || unicode.IsPrint(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	_, err = fmt.Fprintln(w, b.String())
	return err
}

// OfInspection returns an inspection's document.
func OfInspection(i cleanup.Inspection, scope cleanup.Scope) Inspection {
	doc := Inspection{
		Header: Header{Version, "inspection"}, Time: i.Time.UTC(), Machine: i.Machine, Status: i.Status, ProviderID: i.ProviderID,
		Cloud: Cloud{int64(scope.Settle / time.Second), int64(scope.StuckAfter / time.Second), scope.Twins, scope.Tombstones, scope.NoForce},
		Graph: &i.Graph, Verdicts: []Verdict{}, CreateInFlight: i.CreateInFlight, Notes: i.Notes,
	}
	for _, r := range i.Graph.Resources() {
		doc.Verdicts = append(doc.Verdicts, Verdict{r.Ref, i.Verdicts[r.Ref]})
	}
	for _, gap := range i.Gaps {
		doc.Gaps = append(doc.Gaps, Gap{gap.Kind, gap.Name, gap.Holder, cleanup.ClassOf(gap.Err), gap.Err.Error()})
	}
	return doc
}

// OfListing returns a listed machine's entry.
func OfListing(l cleanup.Listing) Listing {
	return Listing{Name: l.Machine.Name, VMs: l.VMs, Parts: l.Parts}
}

// OfSweep returns a sweep's document.
func OfSweep(result cleanup.SweepResult, dryRun bool) Sweep {
	doc := Sweep{Header: Header{Version, "sweep"}, DryRun: dryRun, Done: result.Done, Live: result.Live, Orphans: []Listing{}, Spared: result.Spared}
	for _, orphan := range result.Orphans {
		entry := OfListing(orphan.Listing)
		if entry.Result = &orphan.Result; dryRun {
			entry.Result, entry.Plan = nil, &orphan.Plan
		}
		if orphan.Err != nil {
			entry.Error = orphan.Err.Error()
		}
		doc.Orphans = append(doc.Orphans, entry)
	}
	return doc
}
