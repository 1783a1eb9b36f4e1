package gcp

import (
	"strconv"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// These are the tags of gardener/machine-controller-manager-provider-gcp (pkg/gcp),
// gardener/gardener-extension-provider-gcp (pkg/controller/worker/machines.go) and
// kubernetes-sigs/cluster-api-provider-gcp (api/v1beta1/labels.go).
const (
	mcmClusterPrefix  = "kubernetes-io-cluster-"
	mcmClusterLabel   = "k8s-cluster-name"
	capiClusterPrefix = "capg-cluster-"
)

// MCMOwner returns the owner of a Gardener cluster's machines. Its instances
// bear the network tag kubernetes-io-cluster-<cluster>, and its disks and
// addresses the label k8s-cluster-name=<cluster>.
func MCMOwner(cluster string) cleanup.Owner {
	return MCMOwnerFromTags([]string{mcmClusterPrefix + cluster})
}

// MCMOwnerFromTags returns the owner that a MachineClass's network tags name.
func MCMOwnerFromTags(networkTags []string) cleanup.Owner {
	owner := cleanup.Owner{Convention: cleanup.MCM, Tags: map[string]string{}}
	for _, tag := range networkTags {
		if facts.After(tag, mcmClusterPrefix) != "" {
			owner.Tags[tag] = ""
		}
	}
	return owner
}

// MCMSpec is the part of a MachineClass that retains resources.
type MCMSpec struct {
	// Disks are all of the class's, local SSDs too, in its order. The first is the boot disk.
	Disks []MCMDisk
}

// MCMDisk is a disk of a MachineClass.
type MCMDisk struct {
	// AutoDelete set to false retains the disk. Nil means true, as it does to MCM.
	AutoDelete *bool
}

// MCMMachine returns a machine as MCM's GCP driver names it. With a nil spec, a
// disk that has outlived its instance is only reported, as it may be retained.
func MCMMachine(owner cleanup.Owner, name string, spec *MCMSpec) cleanup.Machine {
	if spec == nil {
		return facts.NewMachine(owner, name)
	}
	var retained []string
	for i, disk := range spec.Disks {
		if disk.AutoDelete == nil || *disk.AutoDelete {
			continue
		}
		if i == 0 {
			retained = append(retained, name)
		}
		// MCM names no device, so each has the default name of its position.
		retained = append(retained, "persistent-disk-"+strconv.Itoa(i))
	}
	return specified(owner, name, retained)
}

// CAPIOwner returns the owner of a Cluster API cluster's machines.
func CAPIOwner(cluster string) cleanup.Owner {
	owner := cleanup.Owner{Convention: cleanup.CAPI}
	if cluster != "" {
		owner.Tags = map[string]string{capiClusterPrefix + cluster: "owned"}
	}
	return owner
}

// CAPISpec is the part of a GCPMachine that retains resources. CAPG sets
// autoDelete on every disk, so the zero value describes its machines.
type CAPISpec struct {
	// RetainedDisks holds the name or the device name of each disk that has autoDelete off.
	RetainedDisks []string
}

// CAPIMachine returns a machine as Cluster API Provider GCP names it, given the
// GCPMachine's name. spec may be nil.
func CAPIMachine(owner cleanup.Owner, name string, spec *CAPISpec) cleanup.Machine {
	if spec == nil {
		return facts.NewMachine(owner, name)
	}
	return specified(owner, name, spec.RetainedDisks)
}

// specified claims the boot disk alone: the name of a further disk, m-1, is also
// that of machine m-1's boot disk. Keep outranks the claim.
func specified(owner cleanup.Owner, name string, retained []string) cleanup.Machine {
	m := facts.NewMachine(owner, name)
	m.Expect, m.NothingRetained = []cleanup.Expected{{Kind: graph.Disk, Name: name}}, len(retained) == 0
	for _, disk := range retained {
		if disk == name {
			disk = disks + "/" + name // The bare name would keep the instance too.
		}
		m.Keep = append(m.Keep, disk)
	}
	return m
}
