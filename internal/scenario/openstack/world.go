// Package openstack holds the OpenStack scenarios.
package openstack

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// Cluster owns the machine in every scenario.
const Cluster = "shoot--dev--demo"

// All returns the scenarios.
func All() []scenario.Scenario { return slices.Concat(incidents(), ownership(), obstacles()) }

// Switches names the simulator's switches.
func Switches() []string { return scenario.SwitchNames[openstacksim.Switches]() }

// Config returns the provider's configuration for a simulator that is in process.
func Config(sim http.RoundTripper) openstack.Config {
	provider := &gophercloud.ProviderClient{HTTPClient: http.Client{Transport: sim}, TokenID: "dummy"}
	client := func(kind, path string) *gophercloud.ServiceClient {
		return &gophercloud.ServiceClient{ProviderClient: provider, Type: kind, Endpoint: openstacksim.Endpoint + path}
	}
	config := openstack.Config{
		Compute: client("compute", openstacksim.ComputePath), Network: client("network", openstacksim.NetworkPath), Volume: client("block-storage", openstacksim.VolumePath),
		ProjectID: openstacksim.Project, Region: openstacksim.Region,
	}
	config.Network.ResourceBase = config.Network.Endpoint + "v2.0/"
	return config
}

// world is a scenario being staged. Its machine is named m1.
type world struct {
	*openstacksim.Sim
	scenario.Errors
	scenario.Stage
}

// story makes a scenario of a function that stages it. tune may adjust the simulator first.
func story(name, text string, stage func(*world), tune ...func(*openstacksim.Config)) scenario.Scenario {
	return scenario.Scenario{Name: name, Story: text, Build: func(setup scenario.Setup) (scenario.Stage, error) {
		w := &world{}
		config := openstacksim.Config{Config: setup.Config}
		w.Check(scenario.SwitchOn(&config.Switches, setup.Switches))
		for _, f := range tune {
			f(&config)
		}
		w.Sim = openstacksim.New(config)
		w.Stage = scenario.Stage{Cloud: w.Sim, Outsider: Outsider(w.Sim), Machine: openstack.MCMMachine(openstack.MCMOwner(Cluster), "m1")}
		w.connect(func(*openstack.Config) {})
		stage(w)
		return w.Stage, w.Err()
	}}
}

func (w *world) connect(edit func(*openstack.Config)) {
	config := Config(w.Sim)
	edit(&config)
	provider, err := openstack.New(config)
	w.Provider = provider
	w.Check(err)
}

type reasons = map[string]cleanup.Reason

const (
	day = 24 * time.Hour
	// address is the machine's floating IP.
	address = "198.18.0.1"
	// goneServer is the UUID of a server that no longer exists.
	goneServer = "00000000-0000-4000-8000-000000000001"
)

// MCMMetadata is what MCM's driver writes on a cluster's servers and volumes.
func MCMMetadata(cluster string) map[string]string {
	return map[string]string{"kubernetes.io-cluster-" + cluster: "1", "kubernetes.io-role-node": "1"}
}

// MCMTags is what it writes on their ports.
func MCMTags(cluster string) []string {
	return []string{"kubernetes.io-cluster-" + cluster, "kubernetes.io-role-node"}
}

// CAPIDescription is what CAPO writes on a cluster's ports and trunks.
func CAPIDescription(cluster string) string {
	return "Created by cluster-api-provider-openstack cluster " + cluster
}

// CSIMetadata is what the Cinder CSI driver writes on a volume.
func CSIMetadata(cluster string) map[string]string {
	return map[string]string{"cinder.csi.openstack.org/cluster": cluster}
}

// MCMServer is a machine as MCM makes it for a class with a subnet and a volume type:
// the port and the root volume have its name, and neither goes with it.
func MCMServer(cluster, name string) openstacksim.Server {
	return openstacksim.Server{
		Name: name, Metadata: MCMMetadata(cluster), Age: day,
		Ports:   []openstacksim.PortAttachment{{New: openstacksim.Port{Name: name, Tags: MCMTags(cluster)}}},
		Volumes: []openstacksim.VolumeAttachment{{New: openstacksim.Volume{Name: name, Metadata: MCMMetadata(cluster), Bootable: true}}},
	}
}

// CAPIServer is a machine as CAPO makes it, with a root volume and one more. Only its port names the cluster.
func CAPIServer(cluster, name string) openstacksim.Server {
	return openstacksim.Server{
		Name: name, Age: day,
		Ports: []openstacksim.PortAttachment{{New: openstacksim.Port{Name: name + "-0", Description: CAPIDescription(cluster), Age: day + 2*time.Minute}}},
		Volumes: []openstacksim.VolumeAttachment{
			{New: openstacksim.Volume{Name: name + "-root", Description: "Root volume for " + name, Bootable: true}, DeleteOnTermination: true},
			{New: openstacksim.Volume{Name: name + "-etcd", Description: "Additional block device for " + name}, DeleteOnTermination: true},
		},
	}
}

// NovasParts gives a server a port and a root volume of Nova's making, as MCM's simplest class does.
func NovasParts(s *openstacksim.Server) {
	s.Ports = []openstacksim.PortAttachment{{ByNova: true}}
	s.Volumes = []openstacksim.VolumeAttachment{{New: openstacksim.Volume{Bootable: true}, ByNova: true, DeleteOnTermination: true}}
}

// mcmVM seeds a machine of MCM's. edit may change the server first.
func (w *world) mcmVM(name string, edit ...func(*openstacksim.Server)) cloudsim.Resource {
	return w.addVM(MCMServer(Cluster, name), edit)
}

// capiVM seeds m1 as CAPO makes it, and makes it the machine.
func (w *world) capiVM(edit ...func(*openstacksim.Server)) cloudsim.Resource {
	w.useCAPI()
	return w.addVM(CAPIServer(Cluster, "m1"), edit)
}

func (w *world) useCAPI() {
	w.Machine = openstack.CAPIMachine(openstack.CAPIOwner(Cluster, ""), "m1", &openstack.CAPISpec{BlockDevices: []string{"etcd"}})
}

func (w *world) addVM(spec openstacksim.Server, edit []func(*openstacksim.Server)) cloudsim.Resource {
	for _, f := range edit {
		f(&spec)
	}
	return w.Made(w.AddServer(spec))
}

// fullMachine seeds m1 with one of each thing that goes only by a call of its own:
// a port, a trunk, a subport, a floating IP and a volume.
func (w *world) fullMachine(edit ...func(*openstacksim.Server)) cloudsim.Resource {
	vm := w.mcmVM("m1", edit...)
	w.Made(w.AddPort(openstacksim.Port{Name: "vlan-100", Tags: MCMTags(Cluster), Age: day}))
	w.Made(w.AddTrunk(openstacksim.Trunk{Name: "m1", Port: "m1", Subports: []string{"vlan-100"}, Age: day}))
	w.Made(w.AddFloatingIP(openstacksim.FloatingIP{Address: address, Description: "m1", Tags: MCMTags(Cluster), Port: "m1", Age: day}))
	return vm
}

// attach gives m1 a volume that was made long before it.
func (w *world) attach(volume openstacksim.Volume, cascade bool) cloudsim.Resource {
	volume.Age = 2 * day
	return w.Made(w.AttachVolume("m1", openstacksim.VolumeAttachment{New: volume, DeleteOnTermination: cascade}))
}

func parts(name string) []string { return []string{"vm/" + name, "nic/" + name, "disk/" + name} }

func (w *world) now() time.Time { return w.Snapshot().Time }

func (w *world) named(vm cloudsim.Resource) {
	w.Machine.ProviderID = "openstack:///" + openstacksim.Region + "/" + vm.ID
}

// removed checks that a resource was there once.
func removed(kind cloudsim.Kind, name string) func(cloudsim.Snapshot) error {
	return func(s cloudsim.Snapshot) error {
		if !slices.ContainsFunc(s.Removed, func(r cloudsim.Removal) bool { return r.Kind == kind && r.Name == name }) {
			return fmt.Errorf("%s %s was never there", kind, name)
		}
		return nil
	}
}

// allStay checks that the very resources which exist now will stay, where names alone cannot tell.
func (w *world) allStay() func(cloudsim.Snapshot) error {
	before := w.Snapshot().Resources
	return func(s cloudsim.Snapshot) error {
		for _, r := range before {
			if _, exists := s.Find(r.Kind, r.ID); !exists {
				return fmt.Errorf("the neighbour's %s %s has gone", r.Kind, r.Name)
			}
		}
		return nil
	}
}
