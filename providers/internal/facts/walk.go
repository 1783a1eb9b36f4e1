package facts

import (
	"context"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/parallel"
)

// Source is what a [Walk] needs of a cloud.
type Source[ID, Record any] struct {
	Ref  func(ID) graph.Ref
	Name func(ID) string
	// Placeholder stands for a resource that is gone, skipped or unread.
	Placeholder func(ID, graph.State) Record
	// Reaches reports whether the provider can read a resource at all.
	Reaches func(ID) bool
	// Read gets one record, and classifies its error. Several run side by side.
	Read func(context.Context, ID) (Record, error)
	// Links follows where a lead's record points. It is called after each wave.
	Links func(*Lead[ID, Record])
	// StillDeleting reports whether an operation, read in this walk, shows that a
	// resource's delete goes on. That does for a read of the resource.
	StillDeleting func(graph.Ref) bool
}

// Lead is a resource that may be the machine's, and how it came up.
type Lead[ID, Record any] struct {
	ID ID
	// Record is zero until the resource has been read, recalled or shown.
	Record Record
	Origin
	// Direct is set if it is to be read, as a search that misses it is not to be believed.
	Direct bool
	// Incomplete keeps a record from being recalled, as a further read about it failed.
	Incomplete bool

	ref     graph.Ref
	settled bool
}

// Origin is what the names and the searches say of a lead.
type Origin struct {
	// These are as in [graph.Evidence].
	Expected, Claimed, Findable bool
	// Stray is set on what a search shows, but only for it to be reported.
	Stray bool
}

// Show gives a lead its record.
func (l *Lead[ID, Record]) Show(r Record) { l.Record, l.settled = r, true }

// Search finds resources whose IDs are not known beforehand.
type Search[Record any] struct {
	// Gap says what is missed if it fails.
	Gap cleanup.Gap
	// Holders, if it asks about several at once, each get that gap.
	Holders []graph.Ref
	// Find runs beside other calls. Fallback, if set, runs alone where that is denied.
	Find, Fallback func(context.Context) ([]Record, error)
	// Take follows what was found.
	Take func(Record)
}

func (s Search[Record]) gaps() []cleanup.Gap {
	if len(s.Holders) == 0 {
		return []cleanup.Gap{s.Gap}
	}
	return Map(s.Holders, func(holder graph.Ref) cleanup.Gap {
		gap := s.Gap
		gap.Holder = holder
		return gap
	})
}

// Walk reads one machine: first what has a known name, then, wave by wave, what
// the searches and the records lead to. It is not safe for concurrent use.
type Walk[ID, Record any] struct {
	Builder
	// Leads are in the order in which they came up.
	Leads []*Lead[ID, Record]
	// SearchNotes are notes that stand for as long as the searches do.
	SearchNotes []string
	// SearchFailed has the next walk search again. Set it if a read that guides a search fails.
	SearchFailed bool

	source  Source[ID, Record]
	query   cleanup.Query
	earlier *memo[ID, Record]
	byRef   map[graph.Ref]*Lead[ID, Record]
}

// NewWalk starts a walk with no leads.
func NewWalk[ID, Record any](q cleanup.Query, source Source[ID, Record]) *Walk[ID, Record] {
	w := &Walk[ID, Record]{source: source, query: q, earlier: memoOf[ID, Record](q.Earlier), byRef: map[graph.Ref]*Lead[ID, Record]{}}
	if w.SearchesStand() {
		w.SearchNotes = w.earlier.notes
	}
	return w
}

// Lead returns a resource's lead, or nil.
func (w *Walk[ID, Record]) Lead(id ID) *Lead[ID, Record] { return w.byRef[w.source.Ref(id)] }

// Watch returns a resource's lead. A new one is not read: it is left for a search to show.
func (w *Walk[ID, Record]) Watch(id ID) *Lead[ID, Record] {
	ref := w.source.Ref(id)
	if w.byRef[ref] == nil {
		w.byRef[ref] = &Lead[ID, Record]{ID: id, ref: ref}
		w.Leads = append(w.Leads, w.byRef[ref])
	}
	return w.byRef[ref]
}

// Follow returns a resource's lead, and has [Walk.Run] read it.
func (w *Walk[ID, Record]) Follow(id ID) *Lead[ID, Record] {
	l := w.Watch(id)
	l.Direct = true
	return l
}

// Run reads or recalls each direct lead that has no record, and then what those
// link to, until nothing is new. The searches go with the first wave.
func (w *Walk[ID, Record]) Run(ctx context.Context, searches ...Search[Record]) {
	for {
		var due []*Lead[ID, Record]
		for _, l := range w.Leads {
			if l.Direct && !l.settled && !w.Recall(l) {
				due = append(due, l)
			}
		}
		w.Wave(ctx, due, searches)
		searches = nil
		for _, l := range w.Leads {
			w.source.Links(l)
		}
		if !slices.ContainsFunc(w.Leads, func(l *Lead[ID, Record]) bool { return l.Direct && !l.settled }) {
			return
		}
	}
}

// Wave makes reads and searches side by side, and follows no link. It is for what must come in a set order.
func (w *Walk[ID, Record]) Wave(ctx context.Context, leads []*Lead[ID, Record], searches []Search[Record]) {
	found := make([][]Record, len(searches))
	errs := parallel.Each(len(leads)+len(searches), Parallelism, func(i int) (err error) {
		if s := i - len(leads); s >= 0 {
			found[s], err = searches[s].Find(ctx)
		} else if l := leads[i]; w.source.Reaches(l.ID) && !w.query.Skips(l.ref.Kind) {
			l.Record, err = w.source.Read(ctx, l.ID)
		} else {
			l.Record = w.source.Placeholder(l.ID, graph.Skipped)
		}
		return err
	})
	for i, l := range leads {
		l.settled, l.Incomplete = true, false
		if err := errs[i]; cleanup.ClassOf(err) == cleanup.NotFound {
			l.Record = w.source.Placeholder(l.ID, graph.Gone)
		} else if err != nil {
			l.Record, l.Incomplete = w.source.Placeholder(l.ID, graph.Unread), true
			w.Gaps = append(w.Gaps, cleanup.Gap{Kind: l.ref.Kind, Name: w.source.Name(l.ID), Err: err})
		}
	}
	for i, s := range searches {
		if s.Gap.Err = errs[len(leads)+i]; s.Fallback != nil && cleanup.ClassOf(s.Gap.Err) == cleanup.Denied {
			found[i], s.Gap.Err = s.Fallback(ctx)
		}
		if s.Gap.Err != nil {
			w.Gaps, w.SearchFailed = append(w.Gaps, s.gaps()...), true
		}
		for _, r := range found[i] {
			s.Take(r)
		}
	}
}
