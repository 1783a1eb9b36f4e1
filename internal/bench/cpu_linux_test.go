package bench_test

import (
	"syscall"
	"time"
)

const measuresCPU = true

func processCPU() time.Duration { return cpuOf(syscall.RUSAGE_SELF) }
func threadCPU() time.Duration  { return cpuOf(syscall.RUSAGE_THREAD) }

func cpuOf(who int) time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
