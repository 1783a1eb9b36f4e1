package aws

import (
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// CAPIOwner returns the owner of a Cluster API cluster's machines. CAPA's tags
// are equal for clusters of one name in two namespaces; with the namespace
// given, the other's machines are told apart.
func CAPIOwner(cluster, namespace string) cleanup.Owner {
	owner := cleanup.Owner{Convention: cleanup.CAPI, Namespace: namespace}
	if cluster != "" {
		owner.Tags = map[string]string{capiClusterPrefix + cluster: "owned"}
	}
	return owner
}

// EKSOwner is like [CAPIOwner] for a cluster with an AWSManagedControlPlane. CAPA
// tags its Elastic IPs with the Cluster's name, and all else with spec.eksClusterName.
// If that is empty or the same, there is only one name.
func EKSOwner(cluster, eksCluster, namespace string) cleanup.Owner {
	owner := CAPIOwner(cluster, namespace)
	if eksCluster != "" && eksCluster != cluster {
		owner.Aliases = []map[string]string{CAPIOwner(eksCluster, namespace).Tags}
	}
	return owner
}

// CAPISpec is the part of an AWSMachine that says what is whose.
type CAPISpec struct {
	// MachineName is the name of the Machine, which finds the instance even if
	// a user has overridden its Name tag. It needs the owner's namespace.
	MachineName string
	// NetworkInterfaces holds the IDs of the user's own interfaces.
	NetworkInterfaces []string
	// DedicatedHost is the ID in status.dedicatedHost, if spec.dynamicHostAllocation had CAPA
	// allocate one. It is released whatever its tags, so never give spec.hostID, which is the user's.
	DedicatedHost string
}

// CAPIMachine returns a machine as Cluster API Provider AWS tags it, given the
// AWSMachine's name. spec may be nil. CAPA never retains a volume, but one that no
// teardown saw attached may be a restored backup, and is only reported.
func CAPIMachine(owner cleanup.Owner, name string, spec *CAPISpec) cleanup.Machine {
	m := facts.NewMachine(owner, name)
	if spec == nil {
		return m
	}
	m.Keep, m.NothingRetained, m.SpareUnmarkedDisks = append(m.Keep, spec.NetworkInterfaces...), true, true
	if spec.MachineName != "" && owner.Namespace != "" {
		m.Expect = []cleanup.Expected{{Kind: graph.VM, Name: owner.Namespace + "/" + spec.MachineName}}
	}
	if spec.DedicatedHost != "" {
		host := cleanup.Expected{Kind: DedicatedHost, Name: spec.DedicatedHost}
		m.Expect, m.Reuse = append(m.Expect, host), append(m.Reuse, host)
	}
	return m
}

type capi struct{ plain }

func (capi) qualifiesNames() bool      { return true }
func (capi) tagsUsersInterfaces() bool { return true }

func (capi) madeFor(instance string) []lookup {
	return []lookup{{graph.IP, byTagValue, capiAddressRole + instance}}
}

func (capi) partOfAMachine(r *record) bool {
	role := r.Tags[tagCAPIRole]
	return role == "node" || role == "control-plane" || r.Kind == graph.IP && r.madeFor != ""
}
