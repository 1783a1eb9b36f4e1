package cleanup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
	"github.com/machinegraph/machinegraph/graph"
)

// ForcePolicy says when a VM's delete may skip the orderly shutdown, which can
// lose writes that have not reached a disk.
type ForcePolicy string

// The force policies.
const (
	// ForceWhenStuck, the default, forces when the VM reads Failed, its delete
	// failed or its delete outlasts the limit, but not while a kept disk is attached.
	ForceWhenStuck ForcePolicy = planner.ForceWhenStuck
	ForceNever     ForcePolicy = planner.ForceNever
	ForceAlways    ForcePolicy = planner.ForceAlways
)

// Clock tells the time and waits. The simulators' fast clock is one.
type Clock interface {
	Now() time.Time
	// Sleep waits for d, or returns the context's error if it ends first.
	Sleep(ctx context.Context, d time.Duration) error
}

// Option changes a setting of an [Engine].
type Option func(*settings)

// policy is the part of the settings that decisions depend on.
type policy struct {
	force          ForcePolicy
	liftProtection bool
	trustCascade   bool
	leftoversOnly  bool
	settle         *time.Duration
	stuckAfter     *time.Duration
	skip           []graph.Kind
}

type settings struct {
	policy
	parallelism int
	callTimeout time.Duration
	rateShare   float64
	sharedCalls bool
	clock       Clock
	logger      *slog.Logger
	hooks       []func(context.Context, Event)
}

// WithForce sets the force policy.
func WithForce(force ForcePolicy) Option { return func(s *settings) { s.force = force } }

// WithLiftProtection lets the engine switch off an owned VM's deletion
// protection. It never removes a lock. No view can take it back, so give it
// only to the view that needs it.
func WithLiftProtection() Option { return func(s *settings) { s.liftProtection = true } }

// WithTrustCascade leaves cascade flags as they are, so the cloud may delete
// with the VM what is not shown to be the machine's, a persistent volume
// included. What [Machine.Keep] or the keep mark names is still saved. No view
// can take it back, so give it only to the view that needs it.
func WithTrustCascade() Option { return func(s *settings) { s.trustCascade = true } }

// WithLeftoversOnly leaves a machine alone, from the very read that shows it to have
// a VM or to be getting one. Its teardown is then Done, with the VM as [KeptHasVM].
// No view can take it back, so give it only to the view that needs it.
func WithLeftoversOnly() Option { return func(s *settings) { s.leftoversOnly = true } }

// WithSettle replaces the provider's settle window. Zero switches it off.
func WithSettle(d time.Duration) Option { return func(s *settings) { s.settle = &d } }

// WithStuckAfter replaces the provider's limit on how long a delete may take.
func WithStuckAfter(d time.Duration) Option { return func(s *settings) { s.stuckAfter = &d } }

// WithoutKinds switches kinds off, for credentials with no rights to them. They
// are not read, marked, deleted or awaited, so Done says nothing about them.
func WithoutKinds(kinds ...graph.Kind) Option {
	return func(s *settings) { s.skip = slices.Concat(s.skip, kinds) }
}

// WithParallelism bounds the provider calls that one pass has open. The default
// is 8. A sweep has at most eight times as many.
func WithParallelism(n int) Option { return func(s *settings) { s.parallelism = n } }

// WithCallTimeout bounds each call to the provider, in real time, since some
// controllers pass contexts that never end. It starts again at each [Charge] or
// [Reserve]. The default is one minute.
func WithCallTimeout(d time.Duration) Option { return func(s *settings) { s.callTimeout = d } }

// WithRateShare sets how much of each of the cloud's usual rate limits an engine
// and its views may use. The default is 0.9. Lower it if
// several processes share an account; go above 1 for raised limits.
func WithRateShare(share float64) Option { return func(s *settings) { s.rateShare = share } }

// WithSharedCalls lets the calls of [Engine.Run] on one engine or view share their
// requests, where the cloud takes batches. A shared request has the context values
// of any one of them, so credentials must not come from the context.
func WithSharedCalls() Option { return func(s *settings) { s.sharedCalls = true } }

// WithClock replaces the real clock.
func WithClock(clock Clock) Option { return func(s *settings) { s.clock = clock } }

// WithLogger makes the engine log. Without one it is silent.
func WithLogger(logger *slog.Logger) Option { return func(s *settings) { s.logger = logger } }

// WithHook adds a function that gets every [Event]. It runs inside the pass, so
// it must be quick and must not call the engine. Passes over different
// machines may call it at the same time.
func WithHook(hook func(Event)) Option {
	if hook == nil {
		return WithContextHook(nil) // The engine refuses it.
	}
	return WithContextHook(func(_ context.Context, event Event) { hook(event) })
}

// WithContextHook is like [WithHook], for a function that wants the pass's context.
func WithContextHook(hook func(context.Context, Event)) Option {
	return func(s *settings) { s.hooks = append(slices.Clip(s.hooks), hook) }
}

func defaults() settings {
	return settings{policy: policy{force: ForceWhenStuck}, parallelism: 8, callTimeout: time.Minute, rateShare: 0.9, clock: realClock{}}
}

func (s settings) with(options []Option) (settings, error) {
	for _, option := range options {
		if option != nil {
			option(&s)
		}
	}
	if err := s.check(); err != nil {
		return s, fmt.Errorf("%w: %w", ErrBadInput, err)
	}
	return s, nil
}

func (s settings) check() error {
	switch {
	case s.force != ForceWhenStuck && s.force != ForceNever && s.force != ForceAlways:
		return fmt.Errorf("the force policy %q is not %s, %s or %s", s.force, ForceNever, ForceWhenStuck, ForceAlways)
	case s.settle != nil && *s.settle < 0:
		return fmt.Errorf("the settle window %v is negative", *s.settle)
	case s.stuckAfter != nil && *s.stuckAfter <= 0:
		return fmt.Errorf("the limit %v for a stuck delete is not positive", *s.stuckAfter)
	case slices.Contains(s.skip, graph.VM):
		return errors.New("the kind vm cannot be switched off")
	case slices.Contains(s.skip, ""):
		return errors.New("a kind to switch off is empty")
	case s.parallelism < 1:
		return fmt.Errorf("the parallelism %d is not positive", s.parallelism)
	case s.callTimeout <= 0:
		return fmt.Errorf("the call timeout %v is not positive", s.callTimeout)
	case !(s.rateShare >= 0.001 && s.rateShare <= 1000):
		return fmt.Errorf("the share %v of the rate limits is not between 0.001 and 1000", s.rateShare)
	case s.clock == nil:
		return errors.New("the clock is nil")
	case slices.ContainsFunc(s.hooks, func(hook func(context.Context, Event)) bool { return hook == nil }):
		return errors.New("a hook is nil")
	}
	return nil
}

// effective returns the provider's scope with its defaults and the caller's overrides.
func (p policy) effective(scope Scope) Scope {
	if scope.Settle <= 0 {
		scope.Settle = 5 * time.Minute
	}
	if scope.StuckAfter <= 0 {
		scope.StuckAfter = 10 * time.Minute
	}
	if p.settle != nil {
		scope.Settle = *p.settle
	}
	if p.stuckAfter != nil {
		scope.StuckAfter = *p.stuckAfter
	}
	scope.Batch = max(scope.Batch, 1)
	return scope
}

type realClock struct{}

func (realClock) Now() time.Time { return time.Now() }

func (realClock) Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
