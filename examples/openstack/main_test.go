package main

import (
	"strings"
	"testing"
	"testing/synctest"
)

func TestSimulation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		if err := run(t.Context(), nil, &out); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{
			"the create failed: ",
			"created openstack:///RegionOne/",
			"delete trunk worker-a",
			"delete ip 203.0.113.7",
			"clear-cascade vm worker-b",
			"kept  disk pvc-7f3a: it is a persistent volume",
			"kept  nic worker-c",
			"Left in the cloud: [disk/pvc-7f3a disk/worker-c nic/worker-c]\n",
		} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("the output lacks %q:\n%s", want, &out)
			}
		}
	})
}

func TestFlagsWithoutLiveAreRefused(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), []string{"-machine", "m1"}, &out); err == nil || out.Len() > 0 {
		t.Errorf("error %v, output %q", err, &out)
	}
}
