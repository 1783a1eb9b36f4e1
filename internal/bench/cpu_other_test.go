//go:build !linux

package bench_test

import "time"

// Other systems do not tell a thread's CPU time through package syscall.
const measuresCPU = false

func processCPU() time.Duration { return 0 }
func threadCPU() time.Duration  { return 0 }
