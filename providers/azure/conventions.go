package azure

import (
	"fmt"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// The names and tags below are those of gardener/machine-controller-manager-provider-azure
// (pkg/azure/utils) and kubernetes-sigs/cluster-api-provider-azure (azure/defaults.go).
const (
	mcmClusterPrefix  = "kubernetes.io-cluster-"
	capiClusterPrefix = "sigs.k8s.io_cluster-api-provider-azure_cluster_"
)

// MCMOwner returns the owner of a Gardener cluster's machines.
func MCMOwner(cluster string) cleanup.Owner {
	return MCMOwnerFromTags(map[string]string{mcmClusterPrefix + cluster: ""})
}

// MCMOwnerFromTags returns the owner that a MachineClass's tags name.
func MCMOwnerFromTags(classTags map[string]string) cleanup.Owner {
	owner := cleanup.Owner{Convention: cleanup.MCM, Tags: map[string]string{}}
	for key := range classTags {
		if cluster, ok := strings.CutPrefix(strings.ToLower(key), mcmClusterPrefix); ok && cluster != "" {
			owner.Tags[mcmClusterPrefix+cluster] = ""
		}
	}
	return owner
}

// MCMSpec is the part of a MachineClass that names resources.
type MCMSpec struct {
	DataDisks []MCMDataDisk
}

// MCMDataDisk is a data disk of a MachineClass. Its name may be empty.
type MCMDataDisk struct {
	Name string
	LUN  int
}

// MCMMachine returns a machine as MCM's Azure driver names it. With a nil spec,
// a data disk is deleted only if it is attached at the LUN in its name: the name
// of an unattached one can be read as another machine's, so it is only reported.
func MCMMachine(owner cleanup.Owner, name string, spec *MCMSpec) cleanup.Machine {
	m := facts.NewMachine(owner, name)
	if spec == nil {
		return m
	}
	m.Expect = usualNames(cleanup.MCM, name)
	for _, disk := range spec.DataDisks {
		infix := ""
		if disk.Name != "" {
			infix = "-" + disk.Name
		}
		m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.Disk, Name: fmt.Sprintf("%s%s-%d-data-disk", name, infix, disk.LUN)})
	}
	return m
}

// CAPIOwner returns the owner of a Cluster API cluster's machines.
func CAPIOwner(cluster string) cleanup.Owner {
	owner := cleanup.Owner{Convention: cleanup.CAPI}
	if cluster != "" {
		owner.Tags = map[string]string{capiClusterPrefix + cluster: "owned"}
	}
	return owner
}

// CAPISpec is the part of an AzureMachine that names resources.
type CAPISpec struct {
	// NICs counts the network interfaces. Zero means one.
	NICs int
	// DataDisks holds each data disk's nameSuffix.
	DataDisks []string
	// PublicIP is allocatePublicIP.
	PublicIP bool
	// Windows shortens a name of over 15 characters, as CAPZ does.
	Windows bool
}

// CAPIMachine returns a machine as Cluster API Provider Azure names it, given
// the AzureMachine's name. spec may be nil.
func CAPIMachine(owner cleanup.Owner, name string, spec *CAPISpec) cleanup.Machine {
	if spec == nil {
		return facts.NewMachine(owner, name)
	}
	if spec.Windows {
		name = windowsName(name)
	}
	m := facts.NewMachine(owner, name)
	expect := func(kind graph.Kind, name string) {
		m.Expect = append(m.Expect, cleanup.Expected{Kind: kind, Name: name})
	}
	expect(graph.Disk, name+"_OSDisk")
	for _, suffix := range spec.DataDisks {
		expect(graph.Disk, name+"_"+suffix)
	}
	if spec.NICs <= 1 {
		expect(graph.NIC, name+"-nic")
	} else {
		for i := range spec.NICs {
			expect(graph.NIC, fmt.Sprintf("%s-nic-%d", name, i))
		}
	}
	if spec.PublicIP {
		expect(graph.IP, "pip-"+name)
	}
	return m
}
