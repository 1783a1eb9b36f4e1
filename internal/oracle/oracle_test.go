package oracle_test

import (
	"testing"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/internal/oracle"
)

// truth is a cloud that is only its snapshot.
type truth struct {
	cloudsim.Cloud
	snapshot cloudsim.Snapshot
}

func (t *truth) Snapshot() cloudsim.Snapshot { return t.snapshot }

func (t *truth) remove(r cloudsim.Resource) {
	t.snapshot.Removed = append(t.snapshot.Removed, cloudsim.Removal{Resource: r, By: cloudsim.ByCall})
}

func TestASuccessorIsNotItsNamesake(t *testing.T) {
	cloud := &truth{}
	o := oracle.New(cloud)
	o.Made("first", "1")
	o.Condemn("first")
	tags, _ := o.Attempt("second", "m")
	successor := cloudsim.Resource{Kind: cloudsim.VM, Name: "m", UID: "2", Tags: tags}
	cloud.remove(cloudsim.Resource{Kind: cloudsim.VM, Name: "m", UID: "1"})
	cloud.snapshot.Resources = []cloudsim.Resource{successor}
	if o.Safe() != nil || o.Gone("first") != nil || o.Gone("second") == nil {
		t.Errorf("Safe gives %v, and Gone %v and %v", o.Safe(), o.Gone("first"), o.Gone("second"))
	}
	if cloud.remove(successor); o.Safe() == nil {
		t.Error("it is safe to delete the successor")
	}
}

func TestOnlyLeftoversOfAFailedAttemptMayGo(t *testing.T) {
	cloud := &truth{}
	o := oracle.New(cloud)
	tags, failed := o.Attempt("m", "m")
	held := cloudsim.Resource{Kind: cloudsim.Disk, UID: "2", Tags: tags, Holders: []cloudsim.Holder{{UID: "1"}}}
	cloud.snapshot.Resources = []cloudsim.Resource{{Kind: cloudsim.VM, UID: "1", Tags: tags}, held}
	cloud.remove(cloudsim.Resource{Kind: cloudsim.Disk, UID: "3", Tags: tags})
	if o.Safe() == nil {
		t.Error("it is safe to delete from an attempt that has not failed")
	}
	if failed(); !o.Stands("m") || o.Safe() != nil {
		t.Errorf("after the failure Safe gives %v", o.Safe())
	}
	if cloud.remove(held); o.Safe() == nil {
		t.Error("it is safe to delete what a standing VM holds")
	}
}

func TestNothingIsUnaccountedFor(t *testing.T) {
	if oracle.New(&truth{snapshot: cloudsim.Snapshot{Resources: []cloudsim.Resource{{UID: "1"}}}}).Safe() == nil {
		t.Error("a resource with no maker passes")
	}
}
