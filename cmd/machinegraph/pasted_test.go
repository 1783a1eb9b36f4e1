package main_test

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	"github.com/machinegraph/machinegraph/providers/azure"
)

func emptyEC2(t *testing.T) (*awssim.Sim, estate) {
	sim := awssim.New(awssim.Config{Config: fast()})
	return sim, estate{Cloud: sim, place: cloud{"--cloud", "aws", "--region", "eu-west-1"}}.served(t)
}

func nodeOf(cluster string) map[string]string {
	return map[string]string{"kubernetes.io/cluster/" + cluster: "1", "kubernetes.io/role/node": "1"}
}

func TestAClonesIDAndItsFindingSpareTheOriginal(t *testing.T) {
	for _, by := range []string{"ID", "audit", "ID, with only the mark"} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			sim, tags := azuresim.New(azuresim.Config{Config: fast()}), map[string]string{"kubernetes.io-cluster-shop": "1", "kubernetes.io-role-node": "1"}
			engine := must(cleanup.New(must(azure.New(scenarios.Config(sim)))))
			must(engine.Create(t.Context(), azure.MCMMachine(azure.MCMOwner("shop"), "web-1", nil), func(_ context.Context, a cleanup.Attempt) (string, error) {
				maps.Copy(tags, a.Tags)
				return "", nil
			}))
			var clone cloudsim.Resource
			for _, name := range []string{"web-1", "web-1-restored"} {
				if tags = maps.Clone(tags); name != "web-1" && by == "ID, with only the mark" {
					delete(tags, "kubernetes.io-cluster-shop")
				}
				must(sim.AddNIC(azuresim.NIC{Name: name + "-nic", Tags: tags, Age: threeDays}))
				clone = must(sim.AddVM(azuresim.VM{Name: name, Tags: tags, Age: threeDays, NICs: []azuresim.Ref{{Name: name + "-nic"}}, OSDisk: azuresim.VMDisk{Name: name + "-os-disk"}}))
			}
			e := estate{Cloud: sim, place: cloud{"--cloud", "azure", "--subscription", azuresim.DefaultSubscription, "--resource-group", azuresim.DefaultResourceGroup}}.served(t)
			switch by {
			case "ID":
				e.endpoint.run(t, "teardown", clone.ID, "--yes").want(t, 0)
			case "audit":
				inShell(t, e.audit(t)[1].Command).want(t, 0)
			default:
				e.endpoint.run(t, "teardown", clone.ID, "--yes").wantOneLine(t, 1, "may be a copy")
				e.wantNoWrite(t)
				return
			}
			if left := e.Snapshot().Names(); !slices.Equal(left, []string{"disk/web-1-os-disk", "nic/web-1-nic", "vm/web-1"}) {
				t.Errorf("it left %q", left)
			}
		})
	}
}

func TestAGoneInstancesIDLeadsIntoNoOtherCluster(t *testing.T) {
	t.Parallel()
	sim := awssim.New(awssim.Config{Config: cloudsim.Config{Speed: 100}}) // The terminated instance must still be listed.
	e := estate{Cloud: sim, place: cloud{"--cloud", "aws", "--region", "eu-west-1"}}.served(t)
	vm := must(sim.AddInstance(awssim.Instance{Name: "web-1", Tags: nodeOf("staging"), Age: threeDays}))
	must(sim.AddAddress(awssim.Address{Name: "web-1", Tags: nodeOf("prod")}))
	e.place.run(t, "teardown", vm.ID, "--yes").want(t, 0)
	if e.place.run(t, "teardown", vm.ID, "--yes").want(t, 1); !e.has("web-1") {
		t.Error("the other cluster's address has gone")
	}
}

func TestFlagsBesideAnID(t *testing.T) {
	t.Parallel()
	sim, e := emptyEC2(t)
	vm := must(sim.AddInstance(awssim.Instance{Name: "web-1", Age: threeDays, Tags: map[string]string{
		"sigs.k8s.io/cluster-api-provider-aws/cluster/shop": "owned", "sigs.k8s.io/cluster-api-provider-aws/role": "node", "MachineName": "prod/web-1",
	}}))
	e.place.run(t, "teardown", vm.ID, "--convention", "capi", "--cluster", "shop", "--namespace", "staging", "--yes").wantOneLine(t, 2, "--namespace prod")
	e.wantNoWrite(t)
	volume := must(sim.AddVolume(awssim.Volume{Name: "old", Tags: nodeOf("shop"), Age: threeDays}))
	if e.place.run(t, "teardown", volume.ID, "--convention", "mcm", "--cluster", "shop", "--yes").want(t, 0); e.has("old") {
		t.Error("a bare ID was taken for a name")
	}
}

func TestAPartWithOnlyAMarkIsFound(t *testing.T) {
	t.Parallel()
	sim, e := emptyEC2(t)
	vm := must(sim.AddInstance(awssim.Instance{Name: "web-1", Tags: nodeOf("shop"), Age: threeDays}))
	volume := must(sim.AttachVolume(vm.ID, awssim.VolumeAttachment{New: awssim.Volume{Name: "scratch"}, DeleteOnTermination: false}))
	allow := sim.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.Disk), Refuse: cloudsim.Denied()})
	e.place.run(t, "teardown", "web-1", "--convention", "mcm", "--cluster", "shop", "--expect", "disk:"+volume.ID, "--yes").want(t, 4)
	allow()
	e.place.run(t, "audit").want(t, 0, volume.ID)
	must(sim.AddInstance(awssim.Instance{Name: "web-2", Tags: nodeOf("shop"), Age: threeDays}))
	e.place.run(t, "audit").want(t, 0, "disk scratch of machine web-1")
	if e.place.run(t, "teardown", volume.ID, "--yes").want(t, 0); e.has("scratch") || !e.has("web-2") {
		t.Errorf("it left %q", e.Snapshot().Names())
	}
}

func TestAGoneServersUUIDLeadsToItsVolume(t *testing.T) {
	t.Parallel()
	sim, tags := openstacksim.New(openstacksim.Config{Config: fast()}), map[string]string{"kubernetes.io-cluster-shop": "1", "kubernetes.io-role-node": "1"}
	vm := must(sim.AddServer(openstacksim.Server{Name: "web-1", Metadata: tags, Age: threeDays, Volumes: []openstacksim.VolumeAttachment{{New: openstacksim.Volume{Name: "web-1", Metadata: tags}}}}))
	e := estate{Cloud: sim, place: cloud{"--cloud", "openstack"}}.served(t)
	allow := sim.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.Disk), Refuse: cloudsim.Denied()})
	e.place.run(t, "teardown", vm.ID, "--yes").want(t, 4)
	allow()
	if e.place.run(t, "teardown", vm.ID, "--yes").want(t, 0); e.has("web-1") {
		t.Errorf("it left %q", e.Snapshot().Names())
	}
}

func TestADoubtfulTwinsIDSparesTheOther(t *testing.T) {
	t.Parallel()
	sim, e := emptyEC2(t)
	tags := nodeOf("shop")
	first := must(sim.AddInstance(awssim.Instance{Name: "web-1", Tags: nodeOf("shop"), Age: threeDays}))
	maps.Copy(tags, nodeOf("other"))
	twin := must(sim.AddInstance(awssim.Instance{Name: "web-1", Tags: tags, Age: threeDays}))
	e.place.run(t, "teardown", twin.ID, "--convention", "mcm", "--cluster", "shop", "--yes").wantOneLine(t, 2, "--provider-id")
	e.place.run(t, "teardown", first.ID+" "+twin.ID, "--convention", "mcm", "--cluster", "shop", "--yes").wantOneLine(t, 2, "several IDs")
	e.wantNoWrite(t)
}

func TestAFailedReadOfAPastedPartCostsNoVM(t *testing.T) {
	sim := azureEstate().served(t)
	sim.Cloud.(*azuresim.Sim).Inject(cloudsim.Fault{When: cloudsim.All(cloudsim.On(cloudsim.Read, cloudsim.Disk), cloudsim.Attempt(1)), Refuse: cloudsim.Internal()})
	if o := sim.endpoint.run(t, "teardown", sim.volume, "--yes"); o.status == 0 {
		t.Errorf("it succeeds:\n%s%s", o.stderr, o.stdout)
	}
	sim.wantNoWrite(t)
}

func TestAnInstancesIDIsNoNameBesideAPartsID(t *testing.T) {
	sim, e := emptyEC2(t)
	team := map[string]string{"team": "a"}
	vm := must(sim.AddInstance(awssim.Instance{Name: "web-1", Tags: team, Age: threeDays}))
	part := must(sim.AddNetworkInterface(awssim.NetworkInterface{Tags: team, Age: threeDays}))
	e.place.run(t, "teardown", vm.ID, "--owner-tag", "team=a", "--expect", "nic:"+part.ID, "--yes").want(t, 2)
	e.wantNoWrite(t)
}

func TestAuditSparesThePortOfAServerWithNoHost(t *testing.T) {
	sim := openstacksim.New(openstacksim.Config{Config: fast()})
	port := openstacksim.Port{Name: "web-net-0", Description: "Created by cluster-api-provider-openstack cluster shop"}
	must(sim.AddServer(openstacksim.Server{Name: "web", Age: threeDays, Unscheduled: true, Ports: []openstacksim.PortAttachment{{New: port}}}))
	e := estate{Cloud: sim, place: cloud{"--cloud", "openstack"}}.served(t)
	inShell(t, e.audit(t)[0].Command)
	e.wantNoWrite(t)
}

func TestAuditShowsADoubtfulTwinWithNoCommand(t *testing.T) {
	sim, e := emptyEC2(t)
	both := nodeOf("shop")
	both["kubernetes.io/cluster/other"] = "1"
	must(sim.AddInstance(awssim.Instance{Name: "web-1", Tags: nodeOf("shop"), Age: threeDays}))
	twin := must(sim.AddInstance(awssim.Instance{Name: "web-1", Tags: both, Age: threeDays}))
	if findings := e.audit(t); len(findings) != 2 || !slices.ContainsFunc(findings, func(f finding) bool { return f.ID == twin.ID && f.Command == "" }) {
		t.Errorf("it finds %+v", findings)
	}
}
