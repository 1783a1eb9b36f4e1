package main_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

// estate is a place with the MCM cluster "shop". Its machine web-1 has a persistent volume that is set to cascade, and web-2 has left a disk.
type estate struct {
	cloudsim.Cloud
	// place is the flags that name it, and endpoint those that reach it.
	place, endpoint cloud
	// These are IDs as a person would paste them.
	vm, volume, leftover string
	// missing is the flags of a place that does not exist, if the cloud has such.
	missing cloud
}

const threeDays = 72 * time.Hour

func fast() cloudsim.Config { return cloudsim.Config{Speed: 1000} }

func awsEstate() estate {
	sim, tags := awssim.New(awssim.Config{Config: fast()}), map[string]string{"kubernetes.io/cluster/shop": "1", "kubernetes.io/role/node": "1"}
	vm := must(sim.AddInstance(awssim.Instance{Name: "web-1", Tags: tags, Age: threeDays}))
	volume := must(sim.AttachVolume(vm.ID, awssim.VolumeAttachment{DeleteOnTermination: true, New: awssim.Volume{Tags: map[string]string{"CSIVolumeName": "data"}}}))
	leftover := must(sim.AddVolume(awssim.Volume{Name: "web-2", Tags: tags, Age: threeDays, SizeGiB: 50}))
	const arn = "arn:aws:ec2:eu-west-1:123456789012:volume/"
	return estate{Cloud: sim, place: cloud{"--cloud", "aws", "--region", "eu-west-1"}, vm: "aws:///eu-west-1a/" + vm.ID, volume: arn + volume.ID, leftover: arn + leftover.ID}
}

func azureEstate() estate {
	sim, tags := azuresim.New(azuresim.Config{Config: fast(), ImageSizeGB: 50}), map[string]string{"kubernetes.io-cluster-shop": "1", "kubernetes.io-role-node": "1"}
	must(sim.AddNIC(azuresim.NIC{Name: "web-1-nic", Tags: tags, Age: threeDays}))
	volume := must(sim.AddDisk(azuresim.Disk{Name: "data", Tags: map[string]string{"k8s-azure-created-by": "kubernetes-azure-dd"}, Age: threeDays}))
	vm := must(sim.AddVM(azuresim.VM{
		Name: "web-1", Tags: tags, Age: threeDays, NICs: []azuresim.Ref{{Name: "web-1-nic"}}, OSDisk: azuresim.VMDisk{Name: "web-1-os-disk"},
		DataDisks: []azuresim.VMDisk{{Name: "data", Attach: true, Cascade: true}},
	}))
	leftover := must(sim.AddDisk(azuresim.Disk{Name: "web-2-os-disk", Tags: tags, Age: threeDays, FromImage: true}))
	in := func(group string) cloud {
		return cloud{"--cloud", "azure", "--subscription", azuresim.DefaultSubscription, "--resource-group", group}
	}
	return estate{Cloud: sim, place: in(azuresim.DefaultResourceGroup), missing: in("none"), vm: "azure://" + vm.ID, volume: volume.ID, leftover: `"` + leftover.ID + `",`}
}

func gcpEstate() estate {
	sim, labels := gcpsim.New(gcpsim.Config{Config: fast()}), map[string]string{"k8s-cluster-name": "shop"}
	vm := must(sim.AddInstance(gcpsim.Instance{Name: "web-1", NetworkTags: []string{"kubernetes-io-cluster-shop", "kubernetes-io-role-node"}, Age: threeDays}))
	volume := must(sim.AddDisk(gcpsim.Disk{Name: "data", Labels: map[string]string{"goog-gke-volume": ""}, Age: threeDays}))
	must(sim.AttachDisk(vm.ID, gcpsim.DiskAttachment{ID: volume.ID, AutoDelete: true}))
	leftover := must(sim.AddDisk(gcpsim.Disk{Name: "web-2", Labels: labels, Age: threeDays, SizeGB: 50, SourceImage: "projects/p/global/images/node"}))
	in := func(project string) cloud {
		return cloud{"--cloud", "gcp", "--project", project, "--zone", gcpsim.DefaultZone}
	}
	return estate{
		Cloud: sim, place: in(gcpsim.DefaultProject), missing: in("no-project"),
		vm: "gce://" + gcpsim.DefaultProject + "/" + gcpsim.DefaultZone + "/web-1", volume: volume.ID, leftover: "https://www.googleapis.com/compute/v1/" + leftover.ID,
	}
}

func openstackEstate() estate {
	sim, tags := openstacksim.New(openstacksim.Config{Config: fast()}), map[string]string{"kubernetes.io-cluster-shop": "1", "kubernetes.io-role-node": "1"}
	volume := must(sim.AddVolume(openstacksim.Volume{Name: "pvc-0f3c9a52-7b1e-4c58-9d2a-6e8f1b4c7d30", Age: threeDays}))
	vm := must(sim.AddServer(openstacksim.Server{Name: "web-1", Metadata: tags, Age: time.Hour, Volumes: []openstacksim.VolumeAttachment{{ID: volume.ID, DeleteOnTermination: true}}}))
	leftover := must(sim.AddVolume(openstacksim.Volume{Name: "web-2", Metadata: tags, Age: threeDays, SizeGB: 50}))
	return estate{Cloud: sim, place: cloud{"--cloud", "openstack"}, vm: "openstack:///" + openstacksim.Region + "/" + vm.ID, volume: volume.ID, leftover: leftover.ID}
}

func (e estate) served(t *testing.T) estate {
	server := must(cloudsim.Serve(e.Cloud, ""))
	t.Cleanup(func() { _ = server.Close() })
	e.endpoint = cloud{"--endpoint", server.URL, "--no-auth"}
	e.place = slices.Concat(e.place, e.endpoint)
	return e
}

func estates(t *testing.T, test func(*testing.T, estate)) {
	t.Parallel()
	for name, build := range map[string]func() estate{"aws": awsEstate, "azure": azureEstate, "gcp": gcpEstate, "openstack": openstackEstate} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, build().served(t)) })
	}
}

func (e estate) has(name string) bool {
	return slices.ContainsFunc(e.Snapshot().Resources, func(r cloudsim.Resource) bool { return strings.HasPrefix(r.Name, name) })
}

func (e estate) wantNoWrite(t *testing.T) {
	t.Helper()
	if i := slices.IndexFunc(e.Calls(), cloudsim.Writes()); i >= 0 {
		t.Errorf("it made the call %+v", e.Calls()[i])
	}
}

func TestNothingFoundSaysWhatCameNear(t *testing.T) {
	estates(t, func(t *testing.T, e estate) {
		for near, args := range map[string]string{
			"similar name: web-1 --convention mcm --cluster shop": "teardown wbe-1 --convention mcm --cluster shop --yes",
			"another owner: --convention mcm --cluster shop":      "teardown web-1 --convention mcm --cluster shpo",
			"has another owner: --convention mcm":                 "inspect web-1 --convention capi --cluster shop",
			"none has a similar name":                             "plan database --convention mcm --cluster shop",
			"A cluster with 2 machines is here":                   "list --convention mcm --cluster other",
		} {
			if o := e.place.run(t, strings.Fields(args)...).want(t, 0, near); !strings.HasPrefix(o.stdout, "Found no") || strings.Contains(o.stdout, "done") {
				t.Errorf("%s says:\n%s", args, o.stdout)
			}
		}
		o := e.place.run(t, strings.Fields("teardown wbe-1 --convention mcm --cluster shop --yes --must-exist --output json")...).want(t, 1)
		if !json.Valid([]byte(o.stdout)) || !strings.HasPrefix(o.stderr, "Found nothing") {
			t.Errorf("got %+v", o)
		}
		for _, args := range []string{"list", "teardown web-1 --yes"} {
			if e.missing != nil {
				o := slices.Concat(e.missing, e.endpoint).run(t, strings.Fields(args+" --convention mcm --cluster shop")...)
				if !strings.Contains(o.stdout+o.stderr, "place does not exist: there is no ") {
					t.Errorf("%s says %+v", args, o)
				}
			}
		}
		e.wantNoWrite(t)
	})
}

func TestAPastedID(t *testing.T) {
	estates(t, func(t *testing.T, e estate) {
		for _, id := range []string{e.vm, e.volume} {
			if o := e.endpoint.run(t, "inspect", id).want(t, 0, "web-1: Present"); !strings.Contains(o.stderr, "--convention mcm --cluster shop") {
				t.Errorf("it does not say what it inferred: %s", o.stderr)
			}
		}
		e.endpoint.run(t, "inspect", e.vm, "--cluster", "other").wantOneLine(t, 2, "--cluster shop")
		e.endpoint.run(t, "teardown", e.volume, "--yes").want(t, 2)
		e.endpoint.run(t, "teardown", e.leftover).want(t, 2, "delete disk web-2")
		e.wantNoWrite(t)

		if o := e.endpoint.run(t, "teardown", e.leftover, "--yes").want(t, 0, "web-2: done"); e.has("web-2") || !e.has("web-1") || !strings.Contains(o.stderr, "1. delete disk") {
			t.Errorf("it left %q, and said %s", e.Snapshot().Names(), o.stderr)
		}
		e.endpoint.run(t, "teardown", e.vm, "--yes").want(t, 0, "web-1: done")
		if left := e.Snapshot().Resources; len(left) != 1 || !strings.HasSuffix(e.volume, left[0].ID) {
			t.Errorf("it left %q", e.Snapshot().Names())
		}
		time.Sleep(time.Second) // Listings lag.
		e.endpoint.run(t, "inspect", e.vm).wantOneLine(t, 1, "found nothing")
	})
}

func TestAPastedIDMeansOneTwinAndNoLivingMachine(t *testing.T) {
	t.Parallel()
	e := awsEstate().served(t)
	sim, _ := e.Cloud.(*awssim.Sim)
	first, _ := e.Snapshot().Find(cloudsim.VM, "web-1")
	twin := must(sim.AddInstance(awssim.Instance{Tags: first.Tags, Age: time.Hour}))
	loose := must(sim.AddNetworkInterface(awssim.NetworkInterface{Tags: first.Tags}))
	e.place.run(t, "audit").want(t, 0, "Duplicate VMs:", "--provider-id aws:///eu-west-1/"+twin.ID)
	e.place.run(t, "teardown", loose.ID, "--yes").want(t, 2)
	e.wantNoWrite(t)
	e.place.run(t, "teardown", twin.ID, "--yes").want(t, 0)
	if left, _ := e.Snapshot().Find(cloudsim.VM, "web-1"); left.ID != first.ID || slices.ContainsFunc(e.Snapshot().Resources, func(r cloudsim.Resource) bool { return r.ID == twin.ID }) {
		t.Errorf("it left %+v", e.Snapshot().Resources)
	}
}

type finding struct {
	Problem, Machine, ID, Command string
	SizeGiB                       int
}

func (e estate) audit(t *testing.T) (findings []finding) {
	t.Helper()
	var report struct {
		Clusters []struct{ Findings []finding }
	}
	if err := json.Unmarshal([]byte(e.place.run(t, "audit", "--output", "json").want(t, 0).stdout), &report); err != nil {
		t.Fatal(err)
	}
	for _, cluster := range report.Clusters {
		findings = append(findings, cluster.Findings...)
	}
	return findings
}

// inShell runs a line as a person who has pasted it would, and agreed.
func inShell(t *testing.T, line string) outcome {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(line, " teardown ", " teardown --yes ", 1))
	cmd.Env, cmd.Dir = []string{"PATH=" + filepath.Dir(binary), "GORACE=atexit_sleep_ms=0"}, t.TempDir()
	return finish(t, cmd)
}

func TestAudit(t *testing.T) {
	estates(t, func(t *testing.T, e estate) {
		e.place.run(t, "audit").want(t, 0, "1 cluster, 2 findings. Disks with no VM hold 50 GiB", "Cluster shop (mcm): 2 machines", "of machine web-2: 3 days old, 50 GiB")
		findings := e.audit(t)
		e.wantNoWrite(t)
		if len(findings) != 2 || findings[0].Problem != "VolumeAtRisk" || findings[0].Machine != "web-1" || findings[1].Problem != "NoVM" {
			t.Fatalf("got %+v", findings)
		}
		if inShell(t, findings[1].Command).want(t, 0); e.has("web-2") || !e.has("web-1") {
			t.Errorf("%s left %q", findings[1].Command, e.Snapshot().Names())
		}
	})
}

func TestAuditsCommandsAreSafeToPaste(t *testing.T) {
	t.Parallel()
	sim, tags := awssim.New(awssim.Config{Config: fast()}), map[string]string{"kubernetes.io/cluster/a'b $(c)": "1", "kubernetes.io/role/node": "1"}
	for _, name := range []string{"it's; `odd` $HOME", "--help", "reborn"} {
		must(sim.AddVolume(awssim.Volume{Name: name, Tags: tags, Age: threeDays}))
	}
	e := estate{Cloud: sim, place: cloud{"--cloud", "aws", "--region", "eu-west-1"}}.served(t)
	findings := e.audit(t)
	must(sim.AddInstance(awssim.Instance{Name: "reborn", Tags: tags}))
	for _, f := range findings {
		inShell(t, f.Command).want(t, 0)
	}
	if got := e.Snapshot().Names(); !slices.Equal(got, []string{"disk/reborn", "disk/reborn", "nic/reborn", "vm/reborn"}) {
		t.Errorf("it left %q", got)
	}
}

func TestAuditOfManyClustersListsOnce(t *testing.T) {
	t.Parallel()
	resources := 20_000
	if testing.Short() {
		resources = 1000
	}
	sim := awssim.New(awssim.Config{Config: fast()})
	for i := range resources {
		tags := map[string]string{fmt.Sprint("kubernetes.io/cluster/c", i/10): "1", "kubernetes.io/role/node": "1"}
		must(sim.AddVolume(awssim.Volume{Name: fmt.Sprint("m", i), Tags: tags, Age: threeDays}))
	}
	e := estate{Cloud: sim, place: cloud{"--cloud", "aws", "--region", "eu-west-1"}}.served(t)
	if findings := e.audit(t); len(findings) != resources || len(e.Calls()) > 10+resources/100 {
		t.Errorf("it found %d in %d calls", len(findings), len(e.Calls()))
	}
}

func TestDoctor(t *testing.T) {
	estates(t, func(t *testing.T, e estate) {
		before := e.Snapshot().Names()
		if o := e.place.run(t, "doctor").want(t, 0, " 0 missing", "granted", "Needed:", "Optional:"); e.place[1] == "openstack" {
			e.Inject(cloudsim.Fault{When: cloudsim.Reads(cloudsim.Disk), Refuse: cloudsim.Denied()})
			e.place.run(t, "doctor").want(t, 4, "missing  list volumes", "unknown  delete servers", "openstack role add")
			return
		} else if strings.Contains(o.stdout, "missing  ") {
			t.Errorf("it says:\n%s", o.stdout)
		}
		readOnly := []string{"ec2:Describe*", "*/read", "compute.*.get", "compute.*.list"}
		lift := e.Inject(cloudsim.Role(readOnly...))
		var report struct{ Policy string }
		var policy struct {
			Statement                    []struct{ Action []string }
			Actions, IncludedPermissions []string
		}
		if err := json.Unmarshal([]byte(e.place.run(t, "doctor", "--output", "json").want(t, 4).stdout), &report); err != nil || json.Unmarshal([]byte(report.Policy), &policy) != nil {
			t.Fatalf("%v in %+v", err, report)
		}
		if !slices.Equal(e.Snapshot().Names(), before) {
			t.Errorf("it left %q of %q", e.Snapshot().Names(), before)
		}
		granted := slices.Concat(readOnly, policy.Actions, policy.IncludedPermissions)
		for _, statement := range policy.Statement {
			granted = append(granted, statement.Action...)
		}
		lift()
		e.Inject(cloudsim.Role(granted...))
		e.place.run(t, "doctor").want(t, 0, " 0 missing")
		e.endpoint.run(t, "teardown", e.vm, "--yes").want(t, 0, "web-1: done")
	})
}
