package scenariotest

import (
	"math/rand/v2"
	"time"
)

func chance(dice *rand.Rand, p float64) bool { return dice.Float64() < p }

func pick[T comparable](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(dice.Int64N(int64(most-least)))
}
