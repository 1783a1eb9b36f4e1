package simcloud

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/examples/shared/kubetest"
)

// roleless returns a cloud that makes VMs with the cluster's tag alone.
func roleless(cloud Cloud) Cloud {
	switch c := cloud.(type) {
	case awsCloud:
		c.Convention = ""
		return c
	case azureCloud:
		c.Convention = ""
		return c
	case gcpCloud:
		c.Convention = ""
		return c
	case openStackCloud:
		c.Convention = ""
		return c
	}
	return cloud
}

// MCM deletes every listed VM that has no Machine.
func TestAVMThatIsNoNodeIsNotListed(t *testing.T) {
	for name, sim := range kubetest.Clouds() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
			defer cancel()
			cloud, err := Connect(ctx, Config{Cloud: name, Endpoint: kubetest.Serve(t, sim), Token: "dummy", Convention: cleanup.MCM, Cluster: "demo"})
			kubetest.Must(t, err)
			_, _, err = roleless(cloud).Create(ctx, "bastion", []byte("data"), cleanup.Attempt{})
			kubetest.Must(t, err)
			time.Sleep(3 * time.Second) // A minute of the cloud's, after which listings show it.
			_, _, err = cloud.Create(ctx, "worker", []byte("data"), cleanup.Attempt{})
			kubetest.Must(t, err)

			var listed []string
			for ; !slices.Contains(listed, "worker"); time.Sleep(100 * time.Millisecond) {
				vms, err := cloud.VMs(ctx)
				kubetest.Must(t, err)
				listed = slices.Collect(maps.Values(vms))
			}
			if len(listed) != 1 {
				t.Errorf("got %v, want only the worker", listed)
			}
		})
	}
}
