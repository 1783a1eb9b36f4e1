package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/graph"
)

// SweepOption changes a setting of one sweep.
type SweepOption func(*sweepSettings)

type sweepSettings struct {
	minAge          time.Duration
	maxOrphans      int
	allowNoneLive   bool
	dryRun          bool
	nothingRetained bool
	keep            []string
}

// SweepMinAge spares a machine that has anything younger than d. The default is
// 30 minutes, which outlasts MCM's creation timeout.
func SweepMinAge(d time.Duration) SweepOption { return func(s *sweepSettings) { s.minAge = d } }

// SweepMaxOrphans makes a sweep refuse to tear down more than n machines. The default is 10.
func SweepMaxOrphans(n int) SweepOption { return func(s *sweepSettings) { s.maxOrphans = n } }

// SweepAllowNoneLive lets a sweep go ahead although the live set is empty, or
// matches nothing in the cloud, which more often means that it is the wrong one.
func SweepAllowNoneLive() SweepOption { return func(s *sweepSettings) { s.allowNoneLive = true } }

// SweepDryRun makes a sweep plan each teardown and change nothing.
func SweepDryRun() SweepOption { return func(s *sweepSettings) { s.dryRun = true } }

// SweepNothingRetained sets [Machine.NothingRetained] for every machine.
func SweepNothingRetained() SweepOption { return func(s *sweepSettings) { s.nothingRetained = true } }

// SweepKeep adds to [Machine.Keep] for every machine.
func SweepKeep(namesOrIDs ...string) SweepOption {
	return func(s *sweepSettings) { s.keep = slices.Concat(s.keep, namesOrIDs) }
}

// SweepResult is the outcome of [Engine.Sweep].
type SweepResult struct {
	// Done is set if every orphan was torn down. Spared machines do not count.
	Done bool
	// Live counts the listed machines that are live.
	Live int
	// Orphans are the machines that are not live and are old enough. A sweep that
	// refuses lists them too.
	Orphans []Orphan
	// Spared are the machines that are not live, and were left alone all the same.
	Spared []Item
}

// Orphan is a machine that a sweep tears down.
type Orphan struct {
	Listing
	// Plan is set by a dry run, and Result by a real one.
	Plan   Plan
	Result Result
	// Err is this machine's own failure, which stops no other.
	Err error
}

// Sweep tears down an owner's machines that are not live, and duplicates of the
// VMs of those that are. Like [Engine.Run], it returns when each is done or
// stalled, or ctx ends.
//
// NICs and addresses have no creation time, so the first sweep that sees one
// tags it with [TagSeen], and a later one removes it. A machine's own failure is
// in its [Orphan], and is also joined into the error.
func (e *Engine) Sweep(ctx context.Context, owner Owner, live LiveFunc, options ...SweepOption) (SweepResult, error) {
	settings, err := sweepSettingsOf(live, options)
	if err != nil {
		return SweepResult{}, fmt.Errorf("%w: %w", ErrBadInput, err)
	}
	lister, owner, err := e.listerFor(owner)
	if err != nil {
		return SweepResult{}, err
	}
	// Ages count from before the listing: nothing made after it can be old enough.
	s := &sweep{Engine: e, sweepSettings: settings, began: e.clock.Now()}
	listings, err := e.list(ctx, lister, owner)
	if err != nil {
		return SweepResult{}, err
	}
	lives, err := live(ctx)
	if err != nil {
		return SweepResult{}, fmt.Errorf("the live machines: %w", err)
	}
	census, err := takeCensus(lister, e.scope, owner, lives)
	if err != nil {
		return SweepResult{}, err
	}
	defer s.release()
	if err := s.sort(ctx, listings, census); err != nil {
		return s.result, err
	}
	if err := s.doubt(owner, listings, census, len(lives)); err != nil {
		return s.result, err
	}
	if s.dryRun {
		s.plan(ctx)
	} else {
		s.tagUndated(ctx)
		s.run(ctx)
	}
	return s.sumUp(ctx)
}

func sweepSettingsOf(live LiveFunc, options []SweepOption) (sweepSettings, error) {
	s := sweepSettings{minAge: 30 * time.Minute, maxOrphans: 10}
	for _, option := range options {
		if option != nil {
			option(&s)
		}
	}
	switch {
	case live == nil:
		return s, errors.New("the function that gives the live machines is nil")
	case s.minAge < 0:
		return s, fmt.Errorf("the minimum age %v is negative", s.minAge)
	case s.maxOrphans < 0:
		return s, fmt.Errorf("the limit of %d orphans is negative", s.maxOrphans)
	}
	for _, keep := range s.keep {
		if err := checkText("an entry to keep", keep); err != nil {
			return s, err
		}
	}
	return s, nil
}

// sweep is one call of Sweep.
type sweep struct {
	*Engine
	sweepSettings
	began time.Time

	result SweepResult
	// jobs has one entry for each orphan; nil if its machine is unusable.
	jobs    []*job
	undated []undated
	closers []func()
}

type undated struct {
	record    *record
	resources []graph.Resource
	// spared indexes the machine's entry in the result.
	spared int
}

// sort puts each listed machine among the live, the spared or the orphans.
func (s *sweep) sort(ctx context.Context, listings []Listing, c census) error {
	for _, listed := range listings {
		orphans, live := c.orphans(listed)
		if live {
			s.result.Live++
		}
		for _, l := range orphans {
			l.Machine.Keep, l.Machine.NothingRetained, l.Machine.Expect = s.keep, s.nothingRetained, l.expected(s.nothingRetained)
			m, err := s.resolve(l.Machine)
			if err != nil {
				s.result.Orphans, s.jobs = append(s.result.Orphans, Orphan{Listing: l, Err: err}), append(s.jobs, nil)
				continue
			}
			r, closeRecord := s.open(m)
			s.closers = append(s.closers, closeRecord)
			if err := withTurns(ctx, []*record{r}, func() { s.vet(l, m, r, c) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sweep) vet(l Listing, m Machine, r *record, c census) {
	cutoff := s.began.Add(-s.minAge)
	d, own := r.date(l, s.began), s.memory.createOf(r)
	switch stay := staying(l, m); {
	case len(l.VMs) == 0 && len(stay) == len(l.Parts):
		// These stay sweep after sweep, and must not count against the limit.
		s.result.Spared = append(s.result.Spared, stay...)
	case own.running, own.returned.After(cutoff):
		s.spare(m, SparedCreating, "this process has been creating it", latest(own.returned, s.began).Add(s.minAge))
	case d.born.After(cutoff):
		s.undated = append(s.undated, undated{r, d.undated, len(s.result.Spared)})
		s.spare(m, SparedTooYoung, fmt.Sprintf("%s is not known to be %v old", d.youngest.Label(), s.minAge), d.born.Add(s.minAge))
	default:
		v := &vetting{cutoff: cutoff, uids: map[string]bool{}, live: c.vms}
		for _, resource := range slices.Concat(l.VMs, l.Parts) {
			v.uids[resource.UID] = true
		}
		s.result.Orphans = append(s.result.Orphans, Orphan{Listing: l})
		s.jobs = append(s.jobs, &job{machine: m, record: r, vetting: v})
	}
}

// staying explains the parts that a sweep would not delete on their own evidence.
func staying(l Listing, m Machine) (items []Item) {
	j := judge{machine: m, ownerID: m.Owner.id()}
	for _, part := range l.Parts {
		switch {
		case m.keeps(part):
			items = append(items, itemFor(part, KeptByCaller, "the caller keeps it"))
		case j.maybeRetained(part):
			items = append(items, itemFor(part, KeptMaybeRetained, "it has no VM, and a spec may have retained it; say that nothing is retained to have it deleted"))
		case part.Evidence.Borrowable && !j.marked(part):
			items = append(items, itemFor(part, KeptUnproven, "nothing else is left of machine "+m.Name+", so it may be the cluster's own; if it is not, tear that machine down"))
		}
	}
	return items
}

func (s *sweep) spare(m Machine, reason Reason, detail string, until time.Time) {
	s.result.Spared = append(s.result.Spared, Item{Kind: graph.VM, Name: m.Name, Reason: reason, Detail: detail, Until: until})
}

func (s *sweep) spareUnlisted(ctx context.Context, j *job, found graph.Resource) {
	s.spare(j.machine, SparedNotAsListed, found.Label()+" was not in the listing, and may be a live machine's", time.Time{})
	if found.Kind != graph.VM && birth(found).IsZero() && !s.dryRun {
		// No listing will ever date it. Without the tag it is spared again, which the result shows.
		_ = withTurns(ctx, []*record{j.record}, func() { _ = s.startClocks(ctx, j.record, []graph.Resource{found}, s.began) })
	}
}

// doubt refuses a sweep whose live set is more likely wrong than the cloud is.
func (s *sweep) doubt(owner Owner, listings []Listing, c census, lives int) error {
	orphans := 0
	for _, orphan := range s.result.Orphans {
		orphans += max(len(orphan.VMs), 1)
	}
	name, unmatched := c.unmatched(listings)
	switch {
	case orphans == 0:
		return nil
	case lives == 0 && !s.allowNoneLive:
		return refuse("the live set is empty, and the cloud has %d machines; if that is right, allow none to be live", len(listings))
	case s.result.Live == 0 && !s.allowNoneLive:
		return refuse("none of the %d live machines is among the %d in the cloud; if they are this owner's, allow none to be live", lives, len(listings))
	case unmatched && owner.Convention == CAPI:
		return refuse("live machine %q matches nothing, and under Cluster API its VM may have another name; give its provider ID, or the name that its VM has", name)
	case orphans > s.maxOrphans:
		return refuse("%d machines look orphaned, and the limit is %d; check them with a dry run, then raise it", orphans, s.maxOrphans)
	}
	return nil
}

func (s *sweep) tagUndated(ctx context.Context) {
	for _, u := range s.undated {
		// An ended context shows in the sweep's own error.
		_ = withTurns(ctx, []*record{u.record}, func() {
			if err := s.startClocks(ctx, u.record, u.resources, s.began); err != nil {
				item := &s.result.Spared[u.spared]
				item.Detail += fmt.Sprintf("; it could not be tagged (%v), so only this process knows since when it exists", err)
				item.Err = err
			}
		})
	}
}

// release gives up the sweep's claims, so that what it left unfinished holds up no create.
func (s *sweep) release() {
	for _, j := range s.jobs {
		if j != nil && !s.dryRun {
			_ = withTurns(context.Background(), []*record{j.record}, func() { delete(j.record.histories, j.historyKey()) })
		}
	}
	for _, closeRecord := range s.closers {
		closeRecord()
	}
}

func (s *sweep) sumUp(ctx context.Context) (SweepResult, error) {
	var orphans []Orphan
	var errs []error
	for i, orphan := range s.result.Orphans {
		if j := s.jobs[i]; j != nil && j.decision.handsOff != nil {
			s.spareUnlisted(ctx, j, *j.decision.handsOff)
			continue
		}
		if orphans = append(orphans, orphan); orphan.Err != nil {
			errs = append(errs, fmt.Errorf("machine %s: %w", orphan.Machine.Name, orphan.Err))
		}
	}
	s.result.Orphans = orphans
	s.result.Done = !slices.ContainsFunc(orphans, func(o Orphan) bool { return !o.Result.Done })
	if !s.result.Done {
		errs = append(errs, ctx.Err())
	}
	return s.result, errors.Join(errs...)
}
