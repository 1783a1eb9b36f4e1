package importers

import (
	"net/http"
	"path/filepath"
	"time"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/option"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-gcp/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-gcp/controllers"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // The provider uses it.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
)

const capgRegion = "europe-west1"

func capg() provider {
	return provider{
		name: "CAPG", roleFile: filepath.Join(moduleDir(capgModule), "config/rbac/role.yaml"), setUp: setUpCAPG,
		stories: append(commonStories(""),
			story{name: "control plane", stage: capgControlPlane},
			story{name: "insert fails", stage: capgInsertFails},
			story{name: "insert lands late", stage: capgInsertLandsLate},
			story{name: "user's disks", stage: capgUsersOwn},
			story{name: "first zone changes", stage: capgOtherZone},
		),
	}
}

func computeService(w *world) *compute.Service {
	return must(compute.NewService(w.Context(),
		option.WithEndpoint(gcpsim.Endpoint+"/compute/v1/"), option.WithHTTPClient(&http.Client{Transport: w.cloud}), option.WithoutAuthentication()))
}

func setUpCAPG(w *world) {
	w.cloud = gcpsim.New(gcpsim.Config{Config: cloudsim.Config{Seed: 1, Clock: w.clock}})
	w.cloud.Inject(cloudsim.Role("compute.*")) // Editor's part in Compute Engine.
	cluster := &infrav1.GCPCluster{ObjectMeta: w.meta(clusterName), Spec: infrav1.GCPClusterSpec{Project: gcpsim.DefaultProject, Region: capgRegion}}
	cluster.Status.FailureDomains = clusterv1beta1.FailureDomains{capgRegion + "-c": {}}
	w.add(cluster)
	w.addCluster(clusterv1.ClusterSpec{InfrastructureRef: w.reference(cluster)})
	w.object = &infrav1.GCPMachine{ObjectMeta: w.meta("worker-a"), Spec: infrav1.GCPMachineSpec{
		InstanceType: "n2-standard-2", Image: ptr.To("projects/images/global/images/node"),
		AdditionalDisks: []infrav1.AttachedDiskSpec{{DeviceType: ptr.To(infrav1.PdStandardDiskType), Size: ptr.To[int64](50)}},
	}}
	w.start = func(c client.Client, lifecycle *capi.Lifecycle) reconcile.Reconciler {
		r := &GCPMachineReconciler{GCPMachineReconciler: &controllers.GCPMachineReconciler{Client: c}, Compute: computeService(w)}
		if w.ours {
			r.Lifecycle, r.Recorder, r.Options = lifecycle, w.manager.recorder, scenarios.Config(w.cloud).Options
		}
		return r
	}
}

func capgControlPlane(w *world) func() {
	w.controlPlane = true
	members := func() int {
		const zone = capgRegion + "-c"
		list := computeService(w).InstanceGroups.ListInstances(gcpsim.DefaultProject, zone, clusterName+"-apiserver-"+zone, &compute.InstanceGroupsListInstancesRequest{})
		return len(must(list.Do()).Items)
	}
	if w.create(); members() != 1 {
		w.Fatal("it has not joined the instance group")
	}
	w.cloud.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM), Before: func() {
		if members() != 0 {
			w.Error("it is deleted while the instance group has it")
		}
	}})
	return nil
}

func capgInsertFails(w *world) func() {
	create := cloudsim.On(cloudsim.Create, cloudsim.VM)
	w.cloud.Inject(cloudsim.Fault{When: create, FailOperation: cloudsim.NoCapacity()})
	w.createUntil(create)
	return nil
}

// capgInsertLandsLate breaks the connection of an insert that the cloud still gets.
func capgInsertLandsLate(w *world) func() {
	w.cloud.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Create, cloudsim.VM), LandAfter: 20 * time.Second})
	w.catchUp()
	w.addMachine()
	w.work(w.Context(), time.Minute, func() bool { return len(w.cloud.Snapshot().InTransit) > 0 })
	return nil
}

// capgUsersOwn has a disk that was attached by hand, and a persistent volume that is set to go with the instance.
func capgUsersOwn(w *world) func() {
	w.create()
	sim, _ := w.cloud.(*gcpsim.Sim)
	for _, disk := range []gcpsim.Disk{{Name: "users"}, {Name: "pvc-0f3c9a52-7b1e-4c58-9d2a-6e8f1b4c7d30"}} {
		disk.Zone, disk.Age = capgRegion+"-c", 24*time.Hour
		must(sim.AttachDisk(w.vm().ID, gcpsim.DiskAttachment{ID: w.keep(sim.AddDisk(disk)).ID, AutoDelete: disk.Name != "users"}))
	}
	return nil
}

// capgOtherZone gives the cluster a zone that sorts before the machine's.
func capgOtherZone(w *world) func() {
	w.create()
	cluster := &infrav1.GCPCluster{}
	check(w.T, w.admin.Get(w.Context(), client.ObjectKey{Namespace: w.namespace, Name: clusterName}, cluster))
	cluster.Status.FailureDomains[capgRegion+"-b"] = clusterv1beta1.FailureDomainSpec{}
	check(w.T, w.admin.Status().Update(w.Context(), cluster))
	return nil
}
