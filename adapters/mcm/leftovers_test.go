package mcm_test

import (
	"testing"
	"testing/synctest"

	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"

	"github.com/machinegraph/machinegraph/graph"
)

func FuzzLeftoverID(f *testing.F) {
	for _, seed := range []string{"v1/leftovers/" + name, "v2/leftovers/" + name, "v1/leftovers/" + name + "/", "v1/leftovers/[a]", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		synctest.Test(t, func(t *testing.T) {
			id, f := "machinegraph://"+path, newFixture(t, part(graph.Disk, "disk"))
			if err := f.deleteOrphan(id); id == leftovers {
				f.wantCode(err, codes.OK)
				f.wantLeft()
			} else {
				f.wantCode(err, codes.InvalidArgument)
				f.wantLeft("disk")
			}
		})
	})
}
