package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
	"github.com/machinegraph/machinegraph/cleanup/internal/tags"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/parallel"
)

// CreateFunc is a driver's own create. It returns the VM's provider ID, or ""
// if it does not know it yet. It must not call the engine about the same machine
// and wait for the result.
type CreateFunc func(context.Context, Attempt) (providerID string, err error)

// RefusalChecker is a [Provider] that knows its SDK's errors well enough to spare
// a create function the use of [ErrRefused].
type RefusalChecker interface {
	// Refused reports whether an error shows that the cloud turned a create down
	// before it began any work. It does no I/O.
	Refused(error) bool
}

func (e *Engine) refused(err error) (refused bool) {
	if checker, ok := abilityOf[RefusalChecker](e.provider); ok && err != nil {
		// The caller is owed the create's own error, whatever becomes of this.
		_ = parallel.Contain(func() error { refused = checker.Refused(err); return nil })
	}
	return refused || errors.Is(err, ErrRefused)
}

// Attempt is what a create function needs in order to leave nothing untraceable.
// A function that ignores it still works.
type Attempt struct {
	// Tags go on everything that is made, beside the driver's own.
	Tags map[string]string
	// Token is a UUID for the call that makes the VM: EC2's ClientToken, Compute
	// Engine's requestId. It is the same after a restart, and changes once the
	// cloud shows it to be spent.
	Token string
	// Reusable lists the sound leftovers that were left for this attempt.
	Reusable []graph.Resource
}

// Creation is the outcome of [Engine.Create]. If RetryAfter is positive the
// answer is "not yet": call again after that long.
type Creation struct {
	// Called is set if the create function ran.
	Called bool
	// Status is what was found. It is Present, Failed or Duplicate for a machine
	// that exists and was left alone, and Creating once the function has succeeded.
	Status Status
	// ProviderID is set as soon as the VM is known, even if the answer is "not yet".
	ProviderID string
	RetryAfter time.Duration
	// Clearing says what is being waited for, is blocked, or was kept.
	Clearing Result
}

// Create makes a machine by calling create, unless it exists already.
//
// It first clears what an earlier attempt left: a VM whose create failed, and
// whatever else is not in [Machine.Reuse]. It never waits for that, but says
// "not yet". It touches nothing while the machine has a VM that is healthy or
// still being created, or once a provider ID is recorded; then it reads only the VM.
//
// While create runs, a teardown of the machine through this engine or its views
// waits; during such a teardown, Create returns [ErrTearingDown]. An error from
// create is returned as it is. If that error only shows the token to be spent,
// create is first called again with the next one.
func (e *Engine) Create(ctx context.Context, machine Machine, create CreateFunc) (Creation, error) {
	m, err := e.resolve(machine)
	if err != nil {
		return Creation{}, err
	}
	if create == nil {
		return Creation{}, fmt.Errorf("%w: the create function is nil", ErrBadInput)
	}
	r, closeRecord := e.open(m)
	defer closeRecord()

	var creation Creation
	var reusable []graph.Resource
	cleared := false
	if waitErr := r.withTurn(ctx, func() {
		creation, reusable, err = e.clear(ctx, m, r)
		if cleared = err == nil && creation.Clearing.Done; cleared {
			e.memory.updateCreate(r, func(c *createRecord) { c.Running = true })
		}
	}); waitErr != nil {
		return Creation{}, waitErr
	}
	if !cleared {
		return creation, err
	}
	defer e.memory.updateCreate(r, func(c *createRecord) { c.Running = false })
	return e.attemptCreate(ctx, m, r, creation, func(token string) (string, error) {
		return create(ctx, Attempt{Tags: createTags(m), Token: token, Reusable: slices.Clone(reusable)})
	})
}

// clear readies the cloud for a create, which may go ahead if the clearing is Done.
func (e *Engine) clear(ctx context.Context, m Machine, r *record) (Creation, []graph.Resource, error) {
	if r.tearingDown(m, e.clock.Now()) {
		return Creation{}, nil, ErrTearingDown
	}
	j := e.newJob(m, planner.Goal{Clear: m.ProviderID == ""})
	j.record = r
	var found planner.Creation
	if m.ProviderID != "" {
		found = e.checkRecorded(ctx, j)
	} else {
		e.pass(ctx, j)
		found = planner.AfterClearing(j.input, j.decision)
	}
	switch {
	case found.Vanished:
		j.err = ErrVanished
	case found.Exists, found.Result.Done:
		j.err = nil
	}
	return creationOf(found), found.Reusable, j.err
}

// checkRecorded runs at every reconcile of a healthy machine, so it reads the VM
// alone. It takes a whole read to call one gone.
func (e *Engine) checkRecorded(ctx context.Context, j *job) (found planner.Creation) {
	for _, j.onlyVM = range []bool{true, false} {
		e.readAll(ctx, j, planner.NewHistory(e.clock.Now()))
		found, j.err = planner.Recorded(j.input), errors.Join(j.seen.unclassified(), ctx.Err())
		if found.Exists || len(j.seen.Gaps) > 0 {
			break
		}
	}
	return found
}

func creationOf(c planner.Creation) Creation {
	return Creation{Status: Status(c.Status), ProviderID: c.ProviderID, RetryAfter: c.Result.RetryAfter, Clearing: resultOf(c.Result)}
}

// attemptCreate calls the create function with the first token that is not spent.
func (e *Engine) attemptCreate(ctx context.Context, m Machine, r *record, creation Creation, call func(string) (string, error)) (Creation, error) {
	n, err := e.unspentToken(ctx, m, e.memory.createOf(r).firstToken)
	next := token
	if failureOf(err).NeedsPerson() && !e.scope.Twins {
		// A name that is unique prevents a twin by itself, so a new token is always safe.
		next, err = func(Machine, int) string { return tags.RandomToken() }, nil
	}
	if err != nil {
		seen := Observation{Gaps: []Gap{{Name: "search for spent tokens", Err: err}}}
		return creationOf(planner.Unread(e.inputOn(m, seen, e.clock.Now()))), errors.Join(seen.unclassified(), ctx.Err())
	}
	for tries := 1; ; tries, n = tries+1, n+1 {
		before := e.memory.createOf(r).Create
		// A panic in the function, too, may follow a call that reached the cloud.
		e.memory.updateCreate(r, func(c *createRecord) { c.Returned, c.ProviderID = e.clock.Now(), "" })
		creation.Called = true
		creation.ProviderID, err = call(next(m, n))
		state, spent := e.tokenState(err), false
		refused := state == TokenUnknown && e.refused(err)
		e.memory.updateCreate(r, func(c *createRecord) {
			c.Returned, c.ProviderID, c.Failed = e.clock.Now(), creation.ProviderID, c.Failed || err != nil
			if spent = c.spend(n, state, e.scope.Settle); refused {
				c.Create = before
			}
		})
		if err == nil {
			creation.Status = Creating
		}
		if !spent || tries == tokenWindow || ctx.Err() != nil {
			return creation, err
		}
	}
}
