package scenariotest

import (
	"runtime"
	"runtime/debug"
	"testing"
)

// thrifty tunes the runtime, until the test ends, for replays that make millions
// of short-lived calls through an SDK.
func thrifty(t *testing.T) {
	percent := debug.SetGCPercent(1000)
	// A goroutine starts with a stack of the average size at the last collection.
	// An SDK's call runs deep, and a sixth of the time would go on growing stacks.
	release := make(chan struct{})
	for range 100 {
		go holdStack(release)
	}
	t.Cleanup(func() {
		close(release)
		debug.SetGCPercent(percent)
	})
}

func holdStack(release <-chan struct{}) {
	var frame [24 << 10]byte
	<-release
	runtime.KeepAlive(&frame)
}
