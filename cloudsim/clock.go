package cloudsim

import (
	"cmp"
	"context"
	"time"
)

// Clock tells the time and waits.
type Clock interface {
	Now() time.Time
	// Sleep waits for d, or returns the context's error if it ends first.
	Sleep(ctx context.Context, d time.Duration) error
}

// FastClock runs faster than the wall clock. Give the same one to a simulator
// and to its client, and a three-minute wait can be watched in two seconds.
// Tests do better with testing/synctest and no clock at all. The zero value is the wall clock.
type FastClock struct {
	start time.Time
	speed float64
}

// NewFastClock returns a clock that starts now and runs speed times as fast as
// the wall clock. A speed that is not positive counts as 1.
func NewFastClock(speed float64) *FastClock {
	if !(speed > 0) {
		speed = 1
	}
	return &FastClock{start: time.Now(), speed: speed}
}

// Now returns the simulated time.
func (c *FastClock) Now() time.Time {
	if c.speed == 0 {
		return time.Now()
	}
	return c.start.Add(time.Duration(float64(time.Since(c.start)) * c.speed))
}

// Sleep waits for d of simulated time.
func (c *FastClock) Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	timer := time.NewTimer(time.Duration(float64(d) / cmp.Or(c.speed, 1)))
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
