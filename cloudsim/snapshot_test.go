package cloudsim_test

import (
	"slices"
	"testing"

	"github.com/machinegraph/machinegraph/cloudsim"
)

func TestSnapshotLookups(t *testing.T) {
	s := cloudsim.Snapshot{Resources: []cloudsim.Resource{
		{Kind: cloudsim.Disk, Name: "a", ID: "vol-1"},
		{Kind: cloudsim.VM, Name: "a", ID: "i-1"},
	}}
	for _, key := range []string{"A", "I-1"} {
		if r, ok := s.Find(cloudsim.VM, key); !ok || r.ID != "i-1" {
			t.Errorf("%s: found %v", key, r)
		}
	}
	if r, ok := s.Find(cloudsim.VM, "vol-1"); ok {
		t.Errorf("found %v under another kind", r)
	}
	if got := s.Names(); !slices.Equal(got, []string{"disk/a", "vm/a"}) {
		t.Errorf("names are %v", got)
	}
}
