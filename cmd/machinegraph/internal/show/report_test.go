package show_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
)

func TestSweepShowsAnOrphansOwnError(t *testing.T) {
	var out strings.Builder
	show.Printer{Out: &out}.Sweep(cleanup.SweepResult{Orphans: []cleanup.Orphan{{Err: errors.New("no\x1b[2J")}}}, false)
	if !strings.Contains(out.String(), `Error: no\x1b[2J`) {
		t.Errorf("got %q", out.String())
	}
}
