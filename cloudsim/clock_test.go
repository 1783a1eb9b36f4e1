package cloudsim_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

func TestFastClock(t *testing.T) {
	for _, c := range []struct {
		speed float64
		wall  time.Duration
	}{{60, time.Second}, {0, time.Minute}, {-1, time.Minute}, {math.NaN(), time.Minute}} {
		synctest.Test(t, func(t *testing.T) {
			clock, start := cloudsim.NewFastClock(c.speed), time.Now()
			if err := clock.Sleep(t.Context(), time.Minute); err != nil {
				t.Fatal(err)
			}
			if wall, simulated := time.Since(start), clock.Now().Sub(start); wall != c.wall || simulated != time.Minute {
				t.Errorf("speed %v: %v passed in %v", c.speed, simulated, wall)
			}
		})
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for _, d := range []time.Duration{time.Hour, 0} {
			if err := cloudsim.NewFastClock(1).Sleep(ctx, d); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("sleeping %v: got %v", d, err)
			}
		}
	})
}
