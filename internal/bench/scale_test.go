package bench_test

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/internal/bench"
)

// cost is what a sweep takes of this computer, without the simulator's share.
type cost struct {
	cpu  time.Duration
	heap float64
}

func scale(t *testing.T, cloud bench.Cloud) []row {
	if !measuresCPU {
		return []row{{work: "10,000 machines", measured: "not measured: it needs Linux"}}
	}
	defer func(usual int) { runtime.MemProfileRate = usual }(runtime.MemProfileRate)
	runtime.MemProfileRate = 64 << 10
	small, large := costOf(t, cloud, fleetSize), costOf(t, cloud, 10*fleetSize)
	cpu, heap := large.cpu.Seconds()/small.cpu.Seconds(), large.heap/small.heap
	return []row{{
		work:     "10,000 machines in one Sweep",
		measured: fmt.Sprintf("CPU %.1f s (%.1f x that of 1,000), heap %.0f MB (%.1f x)", large.cpu.Seconds(), cpu, large.heap/1e6, heap),
		target:   "12 x, 200 MB", reached: cpu <= 12 && heap <= 12 && large.heap < 200e6,
	}}
}

func costOf(t *testing.T, cloud bench.Cloud, machines int) cost {
	return simulated(t, func(ctx context.Context) (cost, error) {
		work := bench.Work{Cloud: cloud, Seed: 1, Shapes: []bench.Shape{{Cascade: true}}, Machines: machines}
		// With calls that take no time, the simulator's work is all on its caller's thread.
		fleet, err := work.Stage(bench.Setup{Config: cloudsim.Config{RoundTrip: cloudsim.Instant()}})
		if err != nil {
			return cost{}, err
		}
		m := &meter{cloud: fleet.Site}
		if m.Provider, err = fleet.Provider(m); err != nil {
			return cost{}, err
		}
		var done atomic.Int64
		engine, err := cleanup.New(m, cleanup.WithHook(func(e cleanup.Event) {
			if e.Result.Done && done.Add(1)%int64(machines/4) == 1 {
				m.weigh()
			}
		}))
		if err != nil {
			return cost{}, err
		}
		before := libraryHeap()
		var cpu time.Duration
		_, err = bench.Measure(fleet, func() error {
			start := processCPU()
			defer func() { cpu = processCPU() - start }()
			return fleet.Sweep(ctx, engine, m.weigh)
		})
		return cost{cpu: cpu - time.Duration(m.excluded.Load()), heap: m.heap - before}, err
	})
}

// meter stands on both sides of a provider.
type meter struct {
	cleanup.Provider
	cloud cloudsim.Cloud
	// excluded is the CPU time of the simulator and of the weighing.
	excluded atomic.Int64

	mu   sync.Mutex
	heap float64
}

func (m *meter) RoundTrip(request *http.Request) (*http.Response, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := threadCPU()
	defer func() { m.excluded.Add(int64(threadCPU() - start)) }()
	return m.cloud.RoundTrip(request)
}

func (m *meter) List(ctx context.Context, q cleanup.ListQuery) ([]cleanup.Sighting, error) {
	sightings, err := m.Provider.(cleanup.Lister).List(ctx, q)
	m.weigh()
	return sightings, err
}

func (m *meter) Identify(owner cleanup.Owner, live cleanup.Live) (cleanup.Identity, error) {
	return m.Provider.(cleanup.Lister).Identify(owner, live)
}

func (m *meter) weigh() {
	m.mu.Lock()
	defer m.mu.Unlock()
	start := processCPU()
	m.heap = max(m.heap, libraryHeap())
	m.excluded.Add(int64(processCPU() - start))
}

// libraryHeap estimates, from the heap profile, the live bytes that were not allocated inside a simulator.
func libraryHeap() (bytes float64) {
	runtime.GC()
	n, _ := runtime.MemProfile(nil, false)
	records := make([]runtime.MemProfileRecord, 2*n)
	n, _ = runtime.MemProfile(records, false)
	for _, r := range records[:n] {
		if r.InUseObjects() > 0 && !inSimulator(r.Stack()) {
			size := float64(r.InUseBytes()) / float64(r.InUseObjects())
			bytes += float64(r.InUseBytes()) / (1 - math.Exp(-size/float64(runtime.MemProfileRate)))
		}
	}
	return bytes
}

func inSimulator(stack []uintptr) bool {
	for frames, more := runtime.CallersFrames(stack), true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.Function, "/cloudsim") {
			return true
		}
	}
	return false
}
