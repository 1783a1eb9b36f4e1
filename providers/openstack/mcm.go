package openstack

import (
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// The names and tags here are those of gardener/machine-controller-manager-provider-openstack (pkg/driver/executor).
const (
	mcmClusterPrefix = "kubernetes.io-cluster-"
	mcmRolePrefix    = "kubernetes.io-role-"
)

// MCMOwner returns the owner of a Gardener cluster's machines.
func MCMOwner(cluster string) cleanup.Owner {
	return MCMOwnerFromTags(map[string]string{mcmClusterPrefix + cluster: ""})
}

// MCMOwnerFromTags returns the owner that a MachineClass's tags name.
func MCMOwnerFromTags(classTags map[string]string) cleanup.Owner {
	owner := cleanup.Owner{Convention: cleanup.MCM, Tags: map[string]string{}}
	for key := range classTags {
		if facts.After(key, mcmClusterPrefix) != "" {
			owner.Tags[key] = ""
		}
	}
	return owner
}

// MCMMachine returns a machine as MCM's OpenStack driver names it. It takes no
// spec: a class cannot retain anything, and its port and root volume have the machine's name.
func MCMMachine(owner cleanup.Owner, name string) cleanup.Machine {
	m := facts.NewMachine(owner, name)
	m.Reuse, m.NothingRetained = append(m.Reuse, cleanup.Expected{Kind: Trunk}, cleanup.Expected{Kind: graph.Disk, Name: name}), true
	return m
}

// MCMClass is what a MachineClass says about its machines.
type MCMClass struct {
	Owner cleanup.Owner
	// Region is for [Config].
	Region string
}

// Machine returns the class's machine of a given name.
func (c MCMClass) Machine(name string) cleanup.Machine { return MCMMachine(c.Owner, name) }

// ParseMCMClass reads a MachineClass's providerSpec. It leaves the checking of all else to the driver.
func ParseMCMClass(providerSpec []byte) (MCMClass, error) {
	config, err := facts.ParseClass[struct {
		Spec struct {
			Region string
			Tags   map[string]string
		}
	}](providerSpec)
	if err != nil {
		return MCMClass{}, err
	}
	class := MCMClass{Owner: MCMOwnerFromTags(config.Spec.Tags), Region: config.Spec.Region}
	return class, facts.CheckClassOwner(class.Owner, mcmClusterPrefix)
}

type mcm struct{ plain }

func (mcm) partNames(machine string, kind graph.Kind) []string {
	if kind != graph.NIC && kind != graph.Disk {
		return nil
	}
	return []string{machine}
}

// machineOf asks for the role's tag, as the cluster's other resources may bear the cluster's.
func (mcm) machineOf(r record) string {
	if r.Kind == graph.IP || !tagRules().HasKeyPrefix(r.Tags, mcmRolePrefix) {
		return ""
	}
	return r.Name
}

func (mcm) providerID(region, server string) string {
	if region == "" {
		return plain{}.providerID(region, server)
	}
	return providerIDScheme + "/" + region + "/" + server
}
