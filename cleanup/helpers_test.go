package cleanup_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

const ownerMark = "v1-ff99cf5562ed6f570ff2abaa-7bfba6e0021f1fd1"

type trait func(*item)

// ref takes the kind from the ID: "disk-os" is a disk.
func ref(id string) graph.Ref {
	kind, _, _ := strings.Cut(id, "-")
	return graph.Ref{Kind: graph.Kind(kind), ID: id}
}

func res(id string, traits ...trait) *item {
	it := &item{Resource: graph.Resource{Ref: ref(id), Name: id, UID: "uid-" + id, State: graph.Present}}
	for _, apply := range traits {
		apply(it)
	}
	return it
}

func tagged(it *item)     { it.Evidence.OwnerTags = true }
func named(it *item)      { it.Evidence.ExpectedName = true }
func machineTag(it *item) { it.Evidence.MachineTag = true }
func ours(it *item)       { tagged(it); named(it) }
func claimed(it *item)    { it.Evidence.Claimed = true; named(it) }
func byID(it *item)       { it.Evidence.NamedByProviderID = true }
func volume(it *item)     { it.Evidence.PersistentVolume = "csi" }
func managed(it *item)    { it.Evidence.ManagedBy = "a service" }
func foreign(it *item)    { it.Evidence.OtherOwner = "another cluster" }
func retainable(it *item) { it.Evidence.Retainable = true }
func borrowable(it *item) { it.Evidence.Borrowable = true }
func protected(it *item)  { it.Protected = true }
func hangs(it *item)      { it.hangs = true }
func failsPlain(it *item) { it.failsPlain = true }
func nameFits(it *item)   { it.Holds[0].NameFits = true }
func marked(it *item)     { tag(cleanup.TagMachine, "m")(it); tag(cleanup.TagOwner, ownerMark)(it) }

func state(s graph.State) trait { return func(it *item) { it.State = s } }
func tiedTo(id string) trait    { return func(it *item) { it.Evidence.TiedTo = ref(id) } }
func after(id string) trait     { return func(it *item) { it.After = append(it.After, ref(id)) } }
func on(id string) trait        { return hold(graph.Hold{Holder: ref(id), Slot: "/dev/sdb"}) }
func cascades(id string) trait  { return hold(graph.Hold{Holder: ref(id), Cascade: true}) }
func bornWith(id string) trait {
	return hold(graph.Hold{Holder: ref(id), Cascade: true, CreatedWith: true})
}
func hold(h graph.Hold) trait { return func(it *item) { it.Holds = append(it.Holds, h) } }
func unreadable(class cleanup.Class) trait {
	return func(it *item) { it.unreadable = classed(class) }
}

func tag(key, value string) trait {
	return func(it *item) {
		if it.Tags == nil {
			it.Tags = map[string]string{}
		}
		it.Tags[key] = value
	}
}

// epoch is when every synctest bubble starts.
func epoch() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }

func hiddenFor(d time.Duration) trait { return func(it *item) { it.hidden = epoch().Add(d) } }

func machine() cleanup.Machine {
	return cleanup.Machine{Name: "m", Owner: cleanup.Owner{Tags: map[string]string{"cluster": "c", "role": "node"}, Namespace: "ns"}}
}

func list[T any](values ...T) []T { return values }

func engine(t *testing.T, p cleanup.Provider, options ...cleanup.Option) *cleanup.Engine {
	t.Helper()
	e, err := cleanup.New(p, options...)
	must(t, err)
	return e
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func within(t *testing.T, what string, got, least, most time.Duration) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("%s: got %v, want %v to %v", what, got, least, most)
	}
}

func bubble(t *testing.T, name string, f func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

func reasons(items []cleanup.Item) string {
	var words []string
	for _, it := range items {
		words = append(words, fmt.Sprintf("%s:%s", it.Name, it.Reason))
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

// scenario is a teardown and its end. It is Done unless something is blocked.
type scenario struct {
	name    string
	items   []*item
	setup   func(*cloud, *cleanup.Machine)
	options []cleanup.Option
	// needsMemory is set where the end depends on a limit that only an engine can time.
	needsMemory bool

	left, blocked string
	// says lists NAME:REASON pairs among what is kept or noted at the end.
	says  string
	check func(*testing.T, *cloud, cleanup.Result)
}

// play runs each scenario with one engine, and with a fresh one for each pass.
func play(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		bubble(t, s.name, func(t *testing.T) { s.run(t, false) })
		if !s.needsMemory {
			bubble(t, s.name+" with restarts", func(t *testing.T) { s.run(t, true) })
		}
	}
}

func (s scenario) run(t *testing.T, restarts bool) {
	c, m := newCloud(s.items...), machine()
	if s.setup != nil {
		s.setup(c, &m)
	}
	e := engine(t, c, s.options...)
	var result cleanup.Result
	for {
		began := time.Now()
		var err error
		result, err = e.Step(t.Context(), m)
		must(t, err)
		equal(t, "time in a pass", time.Since(began), 0)
		checkExplained(t, result)
		if result.Done || result.Stalled {
			break
		}
		if time.Since(epoch()) > 2*time.Hour {
			t.Fatalf("no end: %v", result)
		}
		time.Sleep(result.RetryAfter)
		if restarts {
			e = engine(t, c, s.options...)
		}
	}
	equal(t, "left", strings.Join(c.left(), " "), s.left)
	equal(t, "blocked", reasons(result.Blocked), s.blocked)
	equal(t, "done", result.Done, s.blocked == "")
	said := strings.Fields(reasons(slices.Concat(result.Kept, result.Notes)))
	for want := range strings.FieldsSeq(s.says) {
		if !slices.Contains(said, want) {
			t.Errorf("the result says %v, and not %s", said, want)
		}
	}
	if s.check != nil {
		s.check(t, c, result)
	}
}

func checkExplained(t *testing.T, r cleanup.Result) {
	t.Helper()
	if _, explained := r.Cause(); explained == r.Done || !r.Done && r.RetryAfter <= 0 {
		t.Errorf("the result is not explained: %#v", r)
	}
	for _, it := range slices.Concat(r.Remaining, r.Blocked, r.Kept, r.Notes) {
		if it.Reason == "" || it.Detail == "" {
			t.Errorf("the item is not explained: %#v", it)
		}
	}
}

func took(least, most time.Duration) func(*testing.T, *cloud, cleanup.Result) {
	return func(t *testing.T, _ *cloud, _ cleanup.Result) {
		within(t, "the teardown took", time.Since(epoch()), least, most)
	}
}

func untouched(t *testing.T, c *cloud, _ cleanup.Result) { equal(t, "calls", len(c.calls), 0) }

func keeping(entries ...string) func(*cloud, *cleanup.Machine) {
	return func(_ *cloud, m *cleanup.Machine) { m.Keep = entries }
}

func refused(verb cleanup.Verb, id string, class cleanup.Class, keep ...string) func(*cloud, *cleanup.Machine) {
	return func(c *cloud, m *cleanup.Machine) { c.refuse, m.Keep = refusing(verb, id, classed(class)), keep }
}

func narrowed(c *cloud, m *cleanup.Machine) {
	c.scope.Twins, c.scope.Tombstones, m.ProviderID = true, true, "fake://vm"
}
