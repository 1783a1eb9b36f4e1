package scenariotest

import (
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/scenario"
)

// Permissions holds the table under "## Permissions" in a cloud's page against
// the calls that its provider makes.
//
// To add a feature, give it rows in the page, a method of [meter] that charges
// the provider's calls to it, and a place in [exercise].
type Permissions struct {
	Page      string
	Scenarios []scenario.Scenario
	Switches  []string
	// Kinds are those that can be switched off.
	Kinds []graph.Kind
}

// grant is one permission in one row of the table.
type grant struct {
	feature    string
	kind       graph.Kind
	permission string
}

// Check fails if a call is not in the table, a permission in it is never used,
// or one of a kind's is used while that kind is switched off.
func (p Permissions) Check(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays every scenario again")
	}
	table := readTable(t, p.Page)
	used := p.usage(t, nil)
	maps.Copy(used, p.usage(t, p.Switches))
	for g, story := range used {
		if !table[g] {
			t.Errorf("%s does not list %s under %s of %s, and %s uses it", p.Page, g.permission, g.feature, g.kind, story)
		}
	}
	for g := range table {
		if used[g] == "" {
			t.Errorf("%s lists %s under %s of %s, and no scenario uses it", p.Page, g.permission, g.feature, g.kind)
		}
	}
	for _, kind := range p.Kinds {
		for g, story := range p.usage(t, nil, kind) {
			if g.kind == kind || !table[g] && used[g] == "" {
				t.Errorf("with %s switched off, %s uses %s for %s of %s", kind, story, g.permission, g.feature, g.kind)
			}
		}
	}
}

// usage plays all scenarios, and names for each grant one that needs it.
func (p Permissions) usage(t *testing.T, switches []string, off ...graph.Kind) map[grant]string {
	used := map[grant]string{}
	for _, s := range p.Scenarios {
		synctest.Test(t, func(t *testing.T) {
			stage, err := s.Build(scenario.Setup{Config: cloudsim.Config{Seed: 1}, Switches: switches})
			if err != nil {
				t.Fatalf("%s: %v", s.Name, err)
			}
			m := meter{Provider: stage.Provider, cloud: stage.Cloud, use: func(g grant) { used[g] = s.Name }}
			// With one provider call at a time, each of the cloud's calls has one cause.
			engine, err := cleanup.New(m, slices.Concat(stage.Options, []cleanup.Option{cleanup.WithParallelism(1), cleanup.WithoutKinds(off...)})...)
			if err != nil {
				t.Fatalf("%s: %v", s.Name, err)
			}
			exercise(t, engine, stage)
		})
	}
	return used
}

// exercise uses every feature. How the story ends is for [Run] to check.
func exercise(t *testing.T, engine *cleanup.Engine, stage scenario.Stage) {
	defer func() {
		_, _ = engine.List(t.Context(), stage.Machine.Owner)
		_, _ = engine.Create(t.Context(), stage.Machine, func(context.Context, cleanup.Attempt) (string, error) { return "", nil })
	}()
	for deadline := time.Now().Add(longest); time.Now().Before(deadline); {
		result, _ := engine.Step(t.Context(), stage.Machine)
		if result.Done || result.Stalled || result.RetryAfter == 0 {
			return
		}
		time.Sleep(result.RetryAfter)
	}
}

var quoted = regexp.MustCompile("`([^`]+)`")

func readTable(t *testing.T, page string) map[grant]bool {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(text), "\n## Permissions\n")
	section, _, _ = strings.Cut(section, "\n## ")
	table := map[grant]bool{}
	for line := range strings.Lines(section) {
		cells := strings.Split(line, "|")
		if len(cells) != 5 {
			continue
		}
		for _, permission := range quoted.FindAllStringSubmatch(cells[3], -1) {
			table[grant{strings.Trim(cells[1], " `"), graph.Kind(strings.Trim(cells[2], " `")), permission[1]}] = true
		}
	}
	if len(table) == 0 {
		t.Errorf("%s has no table of permissions", page)
	}
	return table
}
