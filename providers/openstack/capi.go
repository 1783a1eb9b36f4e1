package openstack

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// The names and descriptions here are those of kubernetes-sigs/cluster-api-provider-openstack
// (pkg/utils/names, pkg/cloud/services).
const (
	capiDescription     = "Created by cluster-api-provider-openstack cluster "
	capiPoolDescription = "Created by cluster-api-provider-openstack OpenStackFloatingIPPool "
	capiRootVolume      = "Root volume for "
	capiFurtherVolume   = "Additional block device for "

	// capiClusterKey is the owner tag that stands for capiDescription. CAPO writes no tag of its own.
	capiClusterKey = "capo-cluster"
	// capiPorts is how many numbered ports are searched for.
	capiPorts = 8
)

// CAPIOwner returns the owner of a Cluster API cluster's machines, which CAPO
// names in the description of their ports. Some of its releases put the namespace
// before the name there. A teardown by provider ID knows that form too; all else needs it as an alias.
func CAPIOwner(cluster, namespace string) cleanup.Owner {
	owner := cleanup.Owner{Convention: cleanup.CAPI, Namespace: namespace}
	if cluster != "" {
		owner.Tags = map[string]string{capiClusterKey: cluster}
	}
	return owner
}

// CAPISpec is the part of an OpenStackMachine that names its parts. They are
// found without it for as long as they are attached.
type CAPISpec struct {
	// PortSuffixes holds the nameSuffix of each port, in order, and "" for one that has none.
	PortSuffixes []string
	// PortIDs holds the IDs in the OpenStackServer's status.resources.ports. These
	// are deleted whatever a user has described them as, unless that names another cluster.
	PortIDs []string
	// BlockDevices holds the name of each additional block device that is a volume.
	BlockDevices []string
}

// CAPIMachine returns a machine as Cluster API Provider OpenStack names it, given
// the OpenStackMachine's name. spec may be nil.
func CAPIMachine(owner cleanup.Owner, name string, spec *CAPISpec) cleanup.Machine {
	m := facts.NewMachine(owner, name)
	m.Reuse, m.NothingRetained = append(m.Reuse, cleanup.Expected{Kind: Trunk}, cleanup.Expected{Kind: graph.Disk}), true
	for i, suffix := range facts.Value(spec).PortSuffixes {
		m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.NIC, Name: name + "-" + cmp.Or(suffix, strconv.Itoa(i))})
	}
	for _, id := range facts.Value(spec).PortIDs {
		m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.NIC, Name: id})
	}
	for _, device := range facts.Value(spec).BlockDevices {
		m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.Disk, Name: name + "-" + device})
	}
	return m
}

type capi struct{ plain }

func (capi) partNames(machine string, kind graph.Kind) (names []string) {
	switch kind {
	case graph.Disk:
		names = []string{machine + "-root"}
	case graph.NIC:
		for i := range capiPorts {
			names = append(names, machine+"-"+strconv.Itoa(i))
		}
	}
	return names
}

var numberedPort = regexp.MustCompile(`^(.+)-[0-9]$`)

func (capi) machineOf(r record) (machine string) {
	switch r.Kind {
	case graph.VM:
		machine = r.Name
	case graph.NIC, Trunk:
		if parts := numberedPort.FindStringSubmatch(r.Name); parts != nil {
			machine = parts[1]
		}
	case graph.Disk:
		if machine = facts.After(r.description, capiRootVolume, capiFurtherVolume); !strings.HasPrefix(r.Name, machine+"-") {
			return ""
		}
	}
	return machine
}

// lists leaves out a cluster's bastion, which is made like a machine and is in no live set.
func (capi) lists(machine string) bool { return !strings.HasSuffix(machine, "-bastion") }

func (capi) ownerEvidence(owner cleanup.Owner, r record) graph.Evidence {
	tags := map[string]string{}
	maps.Copy(tags, r.Tags)
	if cluster := facts.After(r.description, capiDescription); cluster != "" {
		tags[capiClusterKey] = cluster
	}
	return tagRules().Evidence(owner, tags)
}

// fitsAttached takes every subport, as CAPO deletes them all with their trunk.
func (c capi) fitsAttached(machine string, part graph.Resource, r record, holder graph.Kind) bool {
	if r.Kind == graph.NIC {
		return holder == Trunk || part.Evidence.OwnerTags && strings.HasPrefix(r.Name, machine+"-")
	}
	return c.machineOf(r) == machine
}

// ownerOfNamed adds NAMESPACE-NAME. That could be another cluster's name, so it is only for a machine whose server the caller names.
func (capi) ownerOfNamed(owner cleanup.Owner) cleanup.Owner {
	if cluster := owner.Tags[capiClusterKey]; cluster != "" && owner.Namespace != "" {
		owner.Aliases = append(slices.Clip(owner.Aliases), map[string]string{capiClusterKey: owner.Namespace + "-" + cluster})
	}
	return owner
}

func (capi) otherMachinesOf(r record, machine string) []string {
	if len(r.Holds) > 0 {
		return nil
	}
	return machinesOfPort(r.Kind, machine)
}

// machinesOfPort returns the machines that could have a port of some name, the longest first. A port's
// name is its machine's, a hyphen, and a suffix that may have hyphens too. Any other kind has none.
func machinesOfPort(kind graph.Kind, name string) (machines []string) {
	for i := len(name) - 1; i > 0 && kind == graph.NIC; i-- {
		if name[i] == '-' {
			machines = append(machines, name[:i])
		}
	}
	return machines
}

// judgePart knows that CAPO makes every port itself, and sets every volume to go with its server.
func (capi) judgePart(e *graph.Evidence, kind graph.Kind, claimedByID, preserved bool) {
	if kind == graph.NIC && claimedByID && e.OtherOwner == "" {
		e.Recorded, e.OwnerTags = true, true // So it shows whose its server is, as a description would.
	}
	if preserved {
		e.Retainable, e.Claimed = true, claimedByID
	}
}

func (capi) portsVouch() bool { return true }
