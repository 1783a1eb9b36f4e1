package importers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/internal/importers/capzshape"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
)

// capz has no delete of its own to compare with, and its create is a model.
func capz() provider {
	stories := append(commonStories(string(capzshape.VMRunningCondition)),
		story{name: "control plane", stage: capzControlPlane},
		story{name: "VM refused", stage: capzVMRefused},
		story{name: "user's disk", stage: capzUsersOwn},
		story{name: "Windows, restart before the ID is saved", stage: func(w *world) func() {
			azureMachine(w).Name, azureMachine(w).Spec.OSDisk.OSType = "demo-md-win-7c9f4-x2b8k", "Windows"
			return restartBeforeID(w)
		}},
	)
	for i := range stories {
		stories[i].oursOnly = true
	}
	return provider{name: "CAPZ", roleFile: "testdata/capz-role.yaml", setUp: setUpCAPZ, stories: stories}
}

func azureMachine(w *world) *capzshape.AzureMachine {
	m, _ := w.object.(*capzshape.AzureMachine)
	return m
}

func azureSim(w *world) *azuresim.Sim {
	sim, _ := w.cloud.(*azuresim.Sim)
	return sim
}

func capzTags(name string) map[string]string {
	return map[string]string{"sigs.k8s.io_cluster-api-provider-azure_cluster_" + clusterName: "owned", "Name": name}
}

func setUpCAPZ(w *world) {
	w.cloud = azuresim.New(azuresim.Config{Config: cloudsim.Config{Seed: 1, Clock: w.clock}})
	w.object = &capzshape.AzureMachine{ObjectMeta: w.meta("worker-a")}
	azureMachine(w).Spec.AllocatePublicIP, azureMachine(w).Spec.DataDisks = true, []capzshape.DataDisk{{NameSuffix: "etcddisk"}}
	w.addCluster(clusterv1.ClusterSpec{Paused: new(bool)})
	set := &availabilitySet{world: w}
	w.elsewhere = set.left
	w.start = func(c client.Client, lifecycle *capi.Lifecycle) reconcile.Reconciler {
		return &AzureMachineReconciler{
			Client: c, Lifecycle: lifecycle, Recorder: w.manager.recorder, Cloud: scenarios.Config(w.cloud),
			services: azureMachineService{availabilitySets: set, reconcile: func(ctx context.Context, s *capzshape.MachineScope) error {
				if got := w.condition("Ready"); got != "" && got != "Creating Info" {
					w.Errorf("Ready is %q while the create goes on", got)
				}
				return capzCreate(ctx, w, s)
			}},
		}
	}
}

// capzCreate makes one resource a call, with no delete options, and never waits.
func capzCreate(ctx context.Context, w *world, s *capzshape.MachineScope) error {
	name, sim, notDone := s.Name(), azureSim(w), capzshape.ReconcileError{After: 15 * time.Second}
	if _, ok := sim.Snapshot().Find(cloudsim.IP, "pip-"+name); !ok {
		must(sim.AddPublicIP(azuresim.PublicIP{Name: "pip-" + name, Tags: capzTags("pip-" + name)}))
		return notDone
	}
	nic, ok := sim.Snapshot().Find(cloudsim.NIC, name+"-nic")
	if !ok {
		spec := azuresim.NIC{Name: name + "-nic", Tags: capzTags(name + "-nic"), PublicIPs: []azuresim.Ref{{Name: "pip-" + name}}}
		if s.Role() == capzshape.ControlPlane {
			spec.LoadBalancer, spec.InboundNATRule = s.APIServerLBName(), name
		}
		must(sim.AddNIC(spec))
		return notDone
	}
	tags := map[string]*string{}
	for key, value := range capzTags(name) {
		tags[key] = &value
	}
	vms := must(armcompute.NewVirtualMachinesClient(s.SubscriptionID(), s.Token(), s.Cloud.ClientOptions))
	_, err := vms.BeginCreateOrUpdate(ctx, s.NodeResourceGroup(), name, armcompute.VirtualMachine{
		Location: ptr.To(azuresim.DefaultLocation), Tags: tags,
		Properties: &armcompute.VirtualMachineProperties{
			HardwareProfile: &armcompute.HardwareProfile{VMSize: ptr.To(armcompute.VirtualMachineSizeTypesStandardD2SV3)},
			OSProfile:       &armcompute.OSProfile{ComputerName: &name, AdminUsername: ptr.To("capi")},
			NetworkProfile:  &armcompute.NetworkProfile{NetworkInterfaces: []*armcompute.NetworkInterfaceReference{{ID: &nic.ID}}},
			StorageProfile: &armcompute.StorageProfile{
				ImageReference: &armcompute.ImageReference{ID: ptr.To("/images/node")},
				OSDisk:         &armcompute.OSDisk{Name: ptr.To(name + "_OSDisk"), CreateOption: ptr.To(armcompute.DiskCreateOptionTypesFromImage)},
				DataDisks: []*armcompute.DataDisk{{
					Name: ptr.To(name + "_etcddisk"), Lun: new(int32), DiskSizeGB: ptr.To[int32](50), CreateOption: ptr.To(armcompute.DiskCreateOptionTypesEmpty),
				}},
			},
		},
	}, nil)
	return cmp.Or[error](err, notDone)
}

// availabilitySet stands for CAPZ's service, whose delete takes a while, and leaves a set that has a VM.
type availabilitySet struct {
	*world
	goneAt time.Time
}

func (s *availabilitySet) Delete(context.Context) error {
	if slices.ContainsFunc(s.cloud.Snapshot().Resources, func(r cloudsim.Resource) bool { return r.Kind == cloudsim.VM }) {
		return errors.New("it was asked to go before the VM had")
	}
	if s.goneAt.IsZero() {
		s.goneAt = s.clock.Now().Add(time.Minute)
	}
	if s.left() != nil {
		return capzshape.ReconcileError{After: 15 * time.Second}
	}
	return nil
}

func (s *availabilitySet) left() []string {
	if s.goneAt.IsZero() || s.clock.Now().Before(s.goneAt) {
		return []string{"availability set"}
	}
	return nil
}

func capzControlPlane(w *world) func() {
	w.controlPlane = true
	rules := must(azureSim(w).AddLoadBalancer(azuresim.LoadBalancer{
		Name: clusterName + "-public-lb", Tags: capzTags("lb"), InboundNATRules: []string{"worker-a", "worker-b"},
	}))
	w.keep(rules[1], nil)
	return healthy(w)
}

// capzVMRefused leaves a NIC that Azure has reserved.
func capzVMRefused(w *world) func() {
	create := cloudsim.On(cloudsim.Create, cloudsim.VM)
	w.cloud.Inject(cloudsim.Fault{When: create, Refuse: cloudsim.NoCapacity()})
	if w.createUntil(create); w.condition("Ready") != "CreateFailed Error" {
		w.Errorf("Ready is %q", w.condition("Ready"))
	}
	return nil
}

func capzUsersOwn(w *world) func() {
	w.create()
	disk := w.keep(azureSim(w).AddDisk(azuresim.Disk{Name: "users", Age: 24 * time.Hour}))
	must(azureSim(w).AttachDisk(w.vm().ID, azuresim.DiskAttachment{ID: disk.Name, LUN: 5, Cascade: true}))
	return nil
}
