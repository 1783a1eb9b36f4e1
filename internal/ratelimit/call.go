package ratelimit

import (
	"context"
	"slices"
	"time"
)

// unpacedPages is how many reads of a listing fit every cloud's burst.
const unpacedPages = 50

// Call counts the requests that one call of a provider makes.
type Call struct {
	View
	// Listing is set for a listing, which has no next pass and so may wait.
	Listing bool
	// Progress is called for each request.
	Progress func()
	// Listed, if set, gets the number of resources in each page.
	Listed func(int)

	// These are guarded by the limiter's lock.
	reads   int
	charged []*bucket
}

type callKey struct{}

// WithCall has the requests under ctx counted for a call.
func WithCall(ctx context.Context, c *Call) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

// CallOf returns nil for a context that is not from an engine.
func CallOf(ctx context.Context) *Call {
	c, _ := ctx.Value(callKey{}).(*Call)
	return c
}

// Charge counts a read. Only a long listing waits for it.
func (c *Call) Charge(ctx context.Context, budget Budget) {
	pass, _ := ctx.Value(passKey{}).(*Pass)
	if wait := c.charge(pass, budget); wait > 0 {
		_ = c.Clock.Sleep(ctx, wait) // An ended context fails the read that follows.
	}
	c.Progress()
}

func (c *Call) charge(pass *Pass, budget Budget) (wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.Clock.Now()
	c.reads++
	for _, b := range c.note(c.open(now, readBurst, budget)) {
		switch {
		case c.Listing && c.reads > unpacedPages:
			// It keeps to half of the rate, as no pass could begin if it took each token as it came.
			wait = max(b.ReserveN(now, 1).DelayFrom(now), b.unadmitted.ReserveN(now, 1).DelayFrom(now))
		case pass != nil && pass.prepaid[b] > 0:
			pass.prepaid[b]--
		// Creates, inspections and short listings are never held back, so they leave teardowns half of the rate.
		case pass != nil || b.unadmitted.AllowN(now, 1):
			b.take(now, 1)
		}
	}
	return wait
}

// Reserve takes n tokens from each budget for a write. If one lacks them it takes
// none, and says when to come back.
func (c *Call) Reserve(n int, budgets []Budget) (wait time.Duration, ok bool) {
	c.Progress()
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.Clock.Now()
	buckets := c.open(now, 1, budgets...)
	for _, b := range buckets {
		if cost := float64(min(n, b.Burst())); b.TokensAt(now) < cost {
			// Each is given a time of its own, so that they do not all come back at once.
			if b.queued.Before(now) {
				b.queued = now
			}
			b.queued = b.queued.Add(b.timeFor(cost))
			return b.queued.Sub(now), false
		}
	}
	for _, b := range c.note(buckets) {
		b.take(now, n)
	}
	return 0, true
}

func (c *Call) note(buckets []*bucket) []*bucket {
	for _, b := range buckets {
		if !slices.Contains(c.charged, b) {
			c.charged = append(c.charged, b)
		}
	}
	return buckets
}

// Throttled halves the rate of each bucket that the call has drawn on.
func (c *Call) Throttled() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.Clock.Now()
	for _, b := range c.charged {
		b.halve(now)
	}
}
