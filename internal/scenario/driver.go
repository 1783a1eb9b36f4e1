package scenario

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
)

// Driver creates machines through a cloud's SDK as a controller's driver would:
// some parts by calls of their own, then the VM, for which it waits.
type Driver interface {
	Machine(cluster, name string) cleanup.Machine
	Create(ctx context.Context, cluster, name string, attempt cleanup.Attempt) (providerID string, err error)
}

// Await polls until done says so, or fails.
func Await(ctx context.Context, clock cloudsim.Clock, done func() (bool, error)) error {
	for deadline := clock.Now().Add(time.Hour); clock.Now().Before(deadline); {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if err := clock.Sleep(ctx, 5*time.Second); err != nil {
			return err
		}
	}
	return errors.New("it has not finished in an hour")
}

// Merged returns the union of some tags.
func Merged(sets ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, tags := range sets {
		maps.Copy(all, tags)
	}
	return all
}
