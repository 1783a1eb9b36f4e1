package bench

import (
	"context"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// Baseline tears the fleet down as a plain driver does: each of [Workers] removes
// one machine's resources one after another, and tries again 5 s after an error,
// which is MCM's short retry. It checks no ownership, and so makes no read for that.
func (f Fleet) Baseline(ctx context.Context) error {
	removed := make([]int, len(f.Machines))
	err := f.queue(ctx, func(i int) (time.Duration, error) {
		for ; removed[i] < len(f.Parts[i]); removed[i]++ {
			if err := f.Remove(ctx, f.Parts[i][removed[i]]); err != nil && !f.Missing(err) {
				return 5 * time.Second, ctx.Err()
			}
		}
		return 0, nil
	})
	// OpenStack's driver returns while its last volumes are still going.
	for deleting := func(r cloudsim.Resource) bool { return r.Kind == cloudsim.Disk && r.State == "deleting" }; err == nil; err = ctx.Err() {
		if !slices.ContainsFunc(f.Snapshot().Resources, deleting) {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return err
}
