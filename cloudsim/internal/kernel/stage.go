package kernel

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// Stage runs the changes that a test makes to a simulator's state. Its methods take the lock.
type Stage[State, Resource any] struct {
	State State

	kernel    *Kernel
	simulator string
	describe  func(Resource) cloudsim.Resource
}

// NewStage returns a stage whose errors begin with the simulator's name.
func NewStage[State, Resource any](k *Kernel, simulator string, state State, describe func(Resource) cloudsim.Resource) Stage[State, Resource] {
	return Stage[State, Resource]{State: state, kernel: k, simulator: simulator, describe: describe}
}

// Staging reports whether the test itself is changing the cloud. Reads see such changes at once.
func (k *Kernel) Staging() bool { return k.staging }

// Change runs one change.
func (s Stage[State, Resource]) Change(what string, change func(State) error) (err error) {
	s.kernel.Do(func() {
		s.kernel.staging = true
		err = change(s.State)
		s.kernel.staging = false
	})
	if err != nil {
		return fmt.Errorf("%s: %s: %w", s.simulator, strings.TrimSpace(what), err)
	}
	return nil
}

// Add runs a change that makes a resource of the given age, and describes that.
func (s Stage[State, Resource]) Add(what string, age time.Duration, add func(State) (Resource, error)) (described cloudsim.Resource, err error) {
	err = s.Change(what, func(state State) error {
		if age < 0 {
			return errors.New("its Age is negative")
		}
		r, err := add(state)
		if err == nil {
			described = s.describe(r)
		}
		return err
	})
	return described, err
}
