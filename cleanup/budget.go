package cleanup

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Budget is one of a cloud's rate limits, as a token bucket. An engine and its
// views keep to a share of it: see [WithRateShare]. The zero Budget limits nothing.
type Budget struct {
	// Key names the account and the limit. It must hold no secret.
	Key       string
	Burst     int
	PerSecond float64
}

// Charge counts a read that a provider makes. It never refuses, since half an
// observation is worth nothing: a read budget that is spent holds back the next pass.
// With a context that is not from an engine it does nothing.
func Charge(ctx context.Context, budget Budget) {
	if p, ok := ctx.Value(purseKey{}).(purse); ok {
		p.charge(budget)
	}
}

// Reserve takes n tokens from each budget for a write that a provider is about
// to send. If one lacks them it takes none, and returns an error of class
// [Throttled] for the provider to give as the outcome. It never waits.
func Reserve(ctx context.Context, n int, budgets ...Budget) error {
	if p, ok := ctx.Value(purseKey{}).(purse); ok {
		return p.reserve(n, budgets)
	}
	return nil
}

// errOverBudget tells a call that was never sent from one that the cloud refused.
var errOverBudget = errors.New("this process has used its share of the account's rate limit")

// ledger holds the buckets that an engine and its views share.
type ledger struct {
	mu      sync.Mutex
	buckets map[string]*bucket
}

type bucket struct {
	*rate.Limiter
	// promised is what the passes that are under way may still take.
	promised float64
	// queued is the time that the last refused write was told to come back at.
	queued time.Time
}

func (b *bucket) timeFor(tokens float64) time.Duration {
	return time.Duration(tokens / float64(b.Limit()) * float64(time.Second))
}

// purse is one view's use of the ledger.
type purse struct {
	*ledger
	clock Clock
	share float64
}

type purseKey struct{}

func (e *Engine) purse() purse { return purse{&e.memory.ledger, e.clock, e.rateShare} }

// callContext returns the context for one call to the provider.
func (e *Engine) callContext(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(ctx, purseKey{}, e.purse()), timeout)
}

// readBurst is how much of a burst is used for reads. The rest covers their debts.
const readBurst = 0.5

// open returns the buckets of the budgets that limit anything. The caller holds the lock.
func (p purse) open(now time.Time, burstShare float64, budgets ...Budget) (buckets []*bucket) {
	for _, budget := range budgets {
		if budget.Burst <= 0 || !(budget.PerSecond > 0) {
			continue
		}
		limit, burst := rate.Limit(budget.PerSecond*p.share), max(int(float64(budget.Burst)*p.share*burstShare), 1)
		b := p.buckets[budget.Key]
		switch {
		case b == nil:
			b = &bucket{Limiter: rate.NewLimiter(limit, burst)}
			p.buckets[budget.Key] = b
		case b.Limit() != limit || b.Burst() != burst:
			b.SetLimitAt(now, limit)
			b.SetBurstAt(now, burst)
		}
		buckets = append(buckets, b)
	}
	return buckets
}

func (p purse) charge(budget Budget) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.clock.Now()
	for _, b := range p.open(now, readBurst, budget) {
		// Creates and listings are never held back, and must not run up a debt that starves teardowns.
		if b.TokensAt(now) > -2*float64(b.Burst()) {
			b.ReserveN(now, 1)
		}
	}
}

func (p purse) reserve(n int, budgets []Budget) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.clock.Now()
	buckets := p.open(now, 1, budgets...)
	for _, b := range buckets {
		if cost := float64(min(n, b.Burst())); b.TokensAt(now) < cost {
			// Each is given a time of its own, so that they do not all come back at once.
			b.queued = latest(b.queued, now).Add(b.timeFor(cost))
			return &Error{Class: Throttled, RetryAfter: b.queued.Sub(now), Err: errOverBudget}
		}
	}
	for _, b := range buckets {
		for left := n; left > 0; left -= b.Burst() {
			b.ReserveN(now, min(left, b.Burst()))
		}
	}
	return nil
}

// urgency ranks passes for when reads are short.
type urgency int

const (
	// surveying: it reads the whole machine, as a teardown does until its VM's
	// delete is sent. That starts the longest wait, and stops the largest bill.
	surveying urgency = iota
	// advancing: it repeats a call, or looks at a wait that has long been left alone.
	advancing
	// polling: it would only look whether a wait has ended.
	polling
	urgencies
)

// admit lets a pass begin if every read budget has room for one of its urgency,
// and sets cost aside until done is called. Otherwise it says how long that takes at least.
func (p purse) admit(budgets []Budget, u urgency, cost float64) (done func(), wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.clock.Now()
	buckets := p.open(now, readBurst, budgets...)
	for _, b := range buckets {
		if missing := float64(b.Burst())*float64(u)/4 + b.promised - b.TokensAt(now); missing > 0 {
			wait = max(wait, b.timeFor(missing), time.Millisecond)
		}
	}
	if wait > 0 {
		return nil, wait
	}
	promise := func(tokens float64) {
		for _, b := range buckets {
			b.promised += tokens
		}
	}
	promise(cost)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		promise(-cost)
	}, 0
}

// passCost is about what one call of Observe takes from a budget.
const passCost = 3.0

// admit is for one of machines that share their calls in batches.
func (e *Engine) admit(u urgency, machines int) (done func(), wait time.Duration) {
	budgets := e.scope.ReadBudgets
	if u == surveying {
		budgets = slices.Concat(budgets, e.scope.SearchBudgets)
	}
	return e.purse().admit(budgets, u, passCost/float64(min(machines, e.scope.Batch)))
}

// forgetIdle drops the buckets that are as a new one would be.
func (l *ledger) forgetIdle(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, b := range l.buckets {
		if b.TokensAt(now) >= float64(b.Burst()) && b.queued.Before(now) {
			delete(l.buckets, key)
		}
	}
}
