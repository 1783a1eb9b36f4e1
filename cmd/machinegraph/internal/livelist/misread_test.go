package livelist_test

import (
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/livelist"
)

func TestListsThatWouldLoseAMachine(t *testing.T) {
	for _, c := range [][2]string{
		{"m-1 Running 5d m-2 Running 5d\n", "joined"},
		{"m-1 Running m-2 Pending\n", "joined"},
		{"NAME STATUS AGE m-1 Running 5d\n", "joined"},
		{"m-1\ufeffm-2\n", "byte order mark"},
		{"NAME STATUS AGE\nm-1 Running 5d\nm-2 Runn\n", "line 3: "},
		{"NAME STATUS AGE NODE\nm-1 Running 5d n1\nm-2 Running 5d n", "cut off"},
		{"m-1 prod n1 aws:///z/i-1 Running 5d\nm-2 prod n2 aws:///z/", "cut off"},
		{"NAME STATUS AGE NODE\nm-1 Running 5d n1\nns m-2 Pending 5d\n", "line 3: its columns differ"},
		{"NAMESPACE NAME STATUS AGE NODE\nns m-1 Running 5d n1\nm-2 Running 5d n2\n", "line 3: its columns differ"},
		{"m-1 dev Running 5d\nm-2 dev Running 5d\n", "is on line 1 too"},
		{"m-1 node-1 Running\nm-2 node-2 Running\n", "a namespace or a name"},
		{"NAME STATUS ROLES AGE VERSION\nm-1 Ready worker 5d v1.34.0\n", "another kind"},
		{"NODE\nm-1\n", "does not begin with NAME"},
		{`{"kind": "MachineList", "items": [{"metadata": {"name": "m-1"}}], "Items": []}`, "is repeated"},
		{`{"kind": "MachineList", "items": [{"metadata": {"name": "m-1", "name": "m-2"}}]}`, "is repeated"},
	} {
		if got, err := livelist.Read(strings.NewReader(c[0]), "prod"); err == nil || got != nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%q gives %v, %v; want %q", c[0], got, err, c[1])
		}
	}
}

func TestKubectlLayouts(t *testing.T) {
	for _, table := range [][3]string{
		{"NAME STATUS AGE NODE PROVIDERID", "m-1 Running 5d n1 aws:///z/i-1", "m-2 3s"},
		{"NAME STATUS AGE NODE LABELS", "m-1 Running 5d n1 a=b,node=n1", "m-2 Pending 3s <none>"},
		{"NAME CLUSTER NODENAME PROVIDERID PHASE AGE VERSION", "m-1 prod n1 aws:///z/i-1 Running 5d v1.34.0", "m-2 prod Pending 3s"},
		{"NAME CLUSTER NODE NAME READY AVAILABLE UP-TO-DATE PHASE AGE VERSION", "m-1 prod m-1 True True True Running 2y3d v1.34.0", "m-2 prod Unknown Unknown True Pending 3s"},
	} {
		for _, text := range []string{
			strings.Join(table[:], "\n"), strings.Join(table[1:], "\n"),
			"NAMESPACE " + strings.Join(table[:], "\nns "), "ns " + strings.Join(table[1:], "\nns "),
		} {
			if got, err := livelist.Read(strings.NewReader(text+"\n"), "prod"); err != nil || len(got) != 2 || got[0].Name != "m-1" || got[1].Name != "m-2" {
				t.Errorf("%q gives %v, %v", text, got, err)
			}
		}
	}
}
