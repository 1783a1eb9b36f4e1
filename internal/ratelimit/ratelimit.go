// Package ratelimit keeps a process within its share of a cloud's rate limits,
// and lowers that share while the cloud throttles it.
package ratelimit

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Budget is one of a cloud's limits. The zero Budget limits nothing.
type Budget struct {
	Key       string
	Burst     int
	PerSecond float64
}

// Clock is the engine's.
type Clock interface {
	Now() time.Time
	Sleep(context.Context, time.Duration) error
}

// Limiter holds the buckets that an engine and its views share. Its zero value is empty.
type Limiter struct {
	mu      sync.Mutex
	buckets map[string]*bucket
}

// ForgetIdle drops the buckets that are as a new one would be.
func (l *Limiter) ForgetIdle(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.buckets, func(_ string, b *bucket) bool { return b.idle(now) })
}

// View is one engine's use of a limiter.
type View struct {
	*Limiter
	Clock Clock
	// Share is how much of each limit it may use at most.
	Share float64
}

// readBurst is how much of a burst is used for reads. The rest covers their debts.
const readBurst = 0.5

// open returns the buckets of the budgets that limit anything. The caller holds the lock.
func (v View) open(now time.Time, burstShare float64, budgets ...Budget) (buckets []*bucket) {
	for _, budget := range budgets {
		if budget.Burst <= 0 || !(budget.PerSecond > 0) {
			continue
		}
		perSecond, burst := budget.PerSecond*v.Share, float64(budget.Burst)*v.Share*burstShare
		if v.buckets == nil {
			v.buckets = map[string]*bucket{}
		}
		if v.buckets[budget.Key] == nil {
			v.buckets[budget.Key] = newBucket(rate.Limit(perSecond), max(int(burst), 1))
		}
		b := v.buckets[budget.Key]
		b.setCeiling(now, perSecond, burst)
		buckets = append(buckets, b)
	}
	return buckets
}

// Pass is what a pass has paid ahead for its reads, so that passes which begin
// together cannot all count on the same tokens.
type Pass struct {
	View
	// prepaid is guarded by the limiter's lock.
	prepaid map[*bucket]int
}

// NewPass returns a pass that has paid nothing.
func (v View) NewPass() *Pass { return &Pass{v, map[*bucket]int{}} }

// Admit pays ahead if each bucket is at least as full as fill, from 0 to 1, or
// else says how long that takes at least.
func (p *Pass) Admit(budgets []Budget, fill float64, ahead int) (wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.Clock.Now()
	buckets := p.open(now, readBurst, budgets...)
	for _, b := range buckets {
		if missing := fill*float64(b.Burst()) - b.TokensAt(now); missing > 0 {
			wait = max(wait, b.timeFor(missing), time.Millisecond)
		}
	}
	if wait > 0 {
		return wait
	}
	for _, b := range buckets {
		b.take(now, ahead)
		p.prepaid[b] += ahead
	}
	return 0
}

// End gives back what was not used.
func (p *Pass) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.Clock.Now()
	for b, unused := range p.prepaid {
		b.take(now, -unused)
	}
	clear(p.prepaid)
}

type passKey struct{}

// WithPass has the calls under ctx draw on a pass.
func WithPass(ctx context.Context, p *Pass) context.Context {
	return context.WithValue(ctx, passKey{}, p)
}
