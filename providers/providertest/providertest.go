// Package providertest checks that a [cleanup.Provider] lets the engine keep its
// promises: safe, complete, stateless, non-blocking, explained and prompt.
//
// The provider's author writes a [Harness], which makes machines and reads the
// truth, and calls [Run]. Each test gets a new harness and, by default, runs in a
// testing/synctest bubble, where an hour's wait takes no time. Later releases
// add tests.
package providertest

import (
	"cmp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
)

// Suite says what to test. Only New is required.
type Suite struct {
	// New returns a harness for a cloud in which nothing has been made. It is
	// called inside the test's bubble, and releases what it takes with t.Cleanup.
	New func(t *testing.T) Harness
	// Options are given to every engine.
	Options []cleanup.Option
	// RealTime runs outside testing/synctest, as a cloud behind a socket needs.
	RealTime bool

	// PassLimit is the longest that a pass may take: 5 s, or in real time 30 s.
	// It has to be shorter than the delete of a VM.
	PassLimit time.Duration
	// Patience is the longest that a teardown may take: one hour.
	Patience time.Duration
	// Quiet is how long the cloud needs to finish what it has begun, such as a
	// late cascade: 10 min, or in real time 30 s.
	Quiet time.Duration

	// These shorten a run in real time, on a cloud that is quick.

	// Lag is how long reads may take to show a create: 1 min.
	Lag time.Duration
	// Slow is how long a create or a delete takes that is made slow: 3 min.
	Slow time.Duration
	// MinAge is given to every sweep: 30 min. Making four machines must take less.
	MinAge time.Duration
	// Parallel runs the tests side by side. No harness may then see another's machines.
	Parallel bool
}

// Run runs the suite as subtests of t, by default one after the other. With -short it
// tries fewer shapes of machine.
func Run(t *testing.T, suite Suite) {
	t.Helper()
	if suite.New == nil {
		t.Fatal("providertest: Suite.New is nil")
	}
	for _, c := range checks() {
		c.run(t, suite, func(t *testing.T) testing.TB { return t })
	}
}

// check is the tests of one promise.
type check struct {
	name  string
	tests func(group)
}

func checks() []check { return append(promises(), check{"extended", extended}) }

func promises() []check {
	return []check{
		{"safe", safe},
		{"complete", complete},
		{"stateless", stateless},
		{"non-blocking", nonBlocking},
		{"explained", explained},
		{"prompt", prompt},
		{"bad-input", badInput},
		{"read-only", readOnly},
		{"provider-id", providerID},
		{"ended-context", endedContext},
		{"kinds-off", kindsOff},
		{"contract", contract},
		{"create", creates},
		{"sweep", sweeps},
	}
}

func (c check) run(t *testing.T, suite Suite, reporter func(*testing.T) testing.TB) {
	t.Run(c.name, func(t *testing.T) {
		suite.mayRunAside(t)
		c.tests(group{t: t, suite: suite.withDefaults(), reporter: reporter})
	})
}

func (s Suite) withDefaults() Suite {
	pass, quiet := 5*time.Second, 10*time.Minute
	if s.RealTime {
		pass, quiet = 30*time.Second, 30*time.Second
	}
	s.PassLimit, s.Quiet, s.Patience = cmp.Or(s.PassLimit, pass), cmp.Or(s.Quiet, quiet), cmp.Or(s.Patience, time.Hour)
	s.Lag, s.Slow, s.MinAge = cmp.Or(s.Lag, time.Minute), cmp.Or(s.Slow, 3*time.Minute), cmp.Or(s.MinAge, 30*time.Minute)
	return s
}

func (s Suite) mayRunAside(t *testing.T) {
	if s.Parallel {
		t.Parallel()
	}
}

// group runs the tests of a check.
type group struct {
	t     *testing.T
	suite Suite
	// reporter lets the suite's own tests catch the failures that they provoke.
	reporter func(*testing.T) testing.TB
	// extended adds kinds to each provider.
	extended bool
}

// try runs a subtest on a new harness.
func (g group) try(name string, test func(*trial)) {
	g.t.Run(name, func(t *testing.T) {
		g.suite.mayRunAside(t)
		g.within(t, test)
	})
}

func (g group) within(t *testing.T, test func(*trial)) {
	run := func(t *testing.T) {
		one := &trial{TB: g.reporter(t), Suite: g.suite, harness: g.suite.New(t), made: map[string]Resource{}}
		if g.extended {
			one.added = &addedKinds{}
		}
		test(one)
	}
	if g.suite.RealTime {
		run(t)
	} else {
		synctest.Test(t, func(t *testing.T) {
			// A goroutine that is still asleep at the end of a bubble is a panic, which would end every test.
			defer time.Sleep(g.suite.Quiet)
			run(t)
		})
	}
}
