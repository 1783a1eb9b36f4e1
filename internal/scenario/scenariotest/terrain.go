package scenariotest

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// Climate is how a generated world's simulator is to be set up.
type Climate struct {
	cloudsim.Config
	Switches   []string
	Convention cleanup.Convention
	// PageSize is zero for the cloud's own.
	PageSize int

	// lags is nil where reads are as stale as by default.
	lags *rand.Rand
	// skew is how far the cloud's clock is ahead of the engine's.
	skew time.Duration
}

func drawClimate(dice *rand.Rand, seed uint64, switches []string) Climate {
	c := Climate{
		Config:     cloudsim.Config{Seed: seed},
		Switches:   slices.DeleteFunc(slices.Clone(switches), func(string) bool { return !chance(dice, 0.25) }),
		Convention: pick(dice, cleanup.MCM, cleanup.CAPI),
	}
	if chance(dice, 0.2) {
		c.PageSize = 1 + dice.IntN(4)
	}
	if chance(dice, 0.5) {
		c.lags = dice
	}
	if chance(dice, 0.25) {
		c.skew = time.Duration(pick(dice, 1, -1)) * between(dice, 2*time.Minute, time.Hour)
		c.Clock = skewedClock{cloudsim.NewFastClock(1), c.skew}
	}
	return c
}

type skewedClock struct {
	cloudsim.Clock
	ahead time.Duration
}

func (c skewedClock) Now() time.Time { return c.Clock.Now().Add(c.ahead) }

// Lag draws a setting for stale reads that is no longer than most. A create may
// land a minute late, so that and the lags of a new resource must fit in the
// provider's settle window.
func (c Climate) Lag(most time.Duration) cloudsim.Span {
	if c.lags == nil {
		return cloudsim.Span{}
	}
	longest := between(c.lags, time.Second, most)
	return cloudsim.Span{Min: between(c.lags, 0, longest), Max: longest}
}

// Terrain is an empty cloud, and the ways to fill it that differ between clouds.
type Terrain struct {
	Harness
	// SeedFailed is [Harness.Seed] for a VM in the worst state that the cloud has.
	SeedFailed func(providertest.Spec) (m cleanup.Machine, providerID string, err error)
	// Share makes a disk and attaches it to two VMs.
	Share func(SharedDisk) (cloudsim.Resource, error)
	// Surround gives a machine, whose VM is given, what plugins, backups and the machine itself add.
	Surround func(vm cloudsim.Resource, withCopy bool) (own, foreign []cloudsim.Resource, err error)
	Outsider scenario.Outsider
	// ChangeLag is the longest that reads show the state before a change.
	ChangeLag time.Duration
	// ForceFails is set if nothing ends a delete that hangs.
	ForceFails bool
	// Twins is set if two VMs can have one name.
	Twins bool
	// PortsVouch is set if only an unchanged port shows whose the disks of a machine with no VM are.
	PortsVouch bool
	// Unswept is a kind that a sweep leaves when it is unattached, as it may be a user's own.
	Unswept cloudsim.Kind
}

// SharedDisk is a disk that two VMs hold.
type SharedDisk struct {
	First, Second cloudsim.Resource
	// Disguised gives it the tags of the first VM, and a name like those of that VM's disks.
	Disguised bool
	// Cascade sets it to go with the first VM, where the cloud allows that.
	Cascade bool
}
