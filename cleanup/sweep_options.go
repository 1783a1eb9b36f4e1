package cleanup

import (
	"errors"
	"fmt"
	"slices"
	"time"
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
