package kernel

import (
	"math"
	"time"
)

// Limit is a token bucket.
type Limit struct {
	// Name identifies the bucket.
	Name string
	// Size is the most tokens that it holds. It starts full.
	Size float64
	// Refill tokens come back over each Per.
	Refill float64
	Per    time.Duration
	// Stepwise makes them all come back at once, at each multiple of Per.
	Stepwise bool
	// Cost is what the call takes. Zero means 1.
	Cost float64
}

// Verdict is the answer of [Kernel.Take].
type Verdict struct {
	// Exhausted names the bucket that refused the call, or is empty.
	Exhausted string
	// Wait is how long, on the clock, until that bucket would allow it.
	Wait time.Duration
	// Left holds the whole tokens remaining in each bucket, in the order given.
	Left []int
}

type bucket struct {
	tokens  float64
	updated time.Time
}

// Take charges a call to all the buckets, or to none if one lacks the tokens.
func (k *Kernel) Take(limits ...Limit) Verdict {
	var verdict Verdict
	for _, limit := range limits {
		if wait := k.refill(limit); wait > verdict.Wait {
			verdict.Exhausted, verdict.Wait = limit.Name, wait
		}
	}
	for _, limit := range limits {
		b := k.buckets[limit.Name]
		if verdict.Exhausted == "" {
			b.tokens -= limit.cost()
		}
		verdict.Left = append(verdict.Left, int(b.tokens))
	}
	return verdict
}

func (l Limit) cost() float64 { return max(l.Cost, 1) }

// refill brings a bucket up to date, and returns how long a call must wait for it.
func (k *Kernel) refill(limit Limit) time.Duration {
	b, ok := k.buckets[limit.Name]
	if !ok {
		b = &bucket{tokens: limit.Size, updated: k.now}
		k.buckets[limit.Name] = b
	}
	period := max(k.Scale(limit.Per), 1)
	from, to := b.updated, k.now
	if limit.Stepwise {
		from, to = from.Truncate(period), to.Truncate(period)
	}
	b.tokens = min(limit.Size, b.tokens+limit.Refill*float64(to.Sub(from))/float64(period))
	b.updated = k.now

	// The tolerance keeps rounding from refusing a client that waited exactly as told.
	missing := limit.cost() - b.tokens
	if missing <= 1e-9 {
		return 0
	}
	periods := missing / limit.Refill
	if limit.Stepwise {
		return to.Add(time.Duration(math.Ceil(periods)) * period).Sub(k.now)
	}
	return time.Duration(math.Ceil(periods * float64(period)))
}
