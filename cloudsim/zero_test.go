package cloudsim_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

func TestZeroValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clock cloudsim.FastClock
		start := time.Now()
		if err := clock.Sleep(t.Context(), time.Minute); err != nil || clock.Now().Sub(start) != time.Minute {
			t.Errorf("a minute on the zero clock took %v: %v", clock.Now().Sub(start), err)
		}
	})
	if call := (cloudsim.Call{}); !cloudsim.All(nil)(call) || !cloudsim.Any(nil)(call) || cloudsim.Not(nil)(call) {
		t.Error("a nil Match does not select every call")
	}
	if cloudsim.Instant() == (cloudsim.Span{}) || cloudsim.Exactly(0) != cloudsim.Instant() {
		t.Error("a span of no time selects the default")
	}
	server, err := cloudsim.Serve(nil, "")
	if err == nil || server.Close() != nil || new(cloudsim.Server).Close() != nil {
		t.Errorf("a server of nothing: %v", err)
	}
}
