package kernel_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

func (f *fake) take(limits ...kernel.Limit) (verdict kernel.Verdict) {
	f.k.Do(func() { verdict = f.k.Take(limits...) })
	return verdict
}

func TestWaitingAsToldIsEnough(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fake) {
		limit := kernel.Limit{Name: "l", Size: 1, Refill: 7, Per: time.Minute}
		for range 50 {
			equal(t, "exhausted after the wait", f.take(limit).Exhausted, "")
			refusal := f.take(limit)
			equal(t, "exhausted", refusal.Exhausted, "l")
			time.Sleep(refusal.Wait)
		}
		time.Sleep(time.Hour)
		equal(t, "left after a long rest", f.take(limit).Left[0], 0)
	})
}

func TestARefusalChargesNoBucket(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fake) {
		wide := kernel.Limit{Name: "wide", Size: 10, Refill: 1, Per: time.Second}
		narrow := kernel.Limit{Name: "narrow", Size: 4, Refill: 1, Per: time.Second, Cost: 3}
		equal(t, "first", fmt.Sprint(f.take(wide, narrow)), "{ 0s [9 1]}")
		equal(t, "second", fmt.Sprint(f.take(wide, narrow)), "{narrow 2s [9 1]}")
	})
}

func TestStepwiseRefill(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fake) {
		limit := kernel.Limit{Name: "l", Size: 2, Refill: 2, Per: time.Minute, Stepwise: true}
		f.take(limit)
		f.take(limit)
		time.Sleep(45 * time.Second)
		equal(t, "wait", f.take(limit).Wait, 15*time.Second)
		time.Sleep(15 * time.Second)
		equal(t, "left", f.take(limit).Left[0], 1)
	})
}
