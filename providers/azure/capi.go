package azure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// The names and tags here are those of kubernetes-sigs/cluster-api-provider-azure (azure/defaults.go).
const capiClusterPrefix = "sigs.k8s.io_cluster-api-provider-azure_cluster_"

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
	// LoadBalancer is, for a control-plane machine, the name of the API server's load
	// balancer. CAPZ gives that an inbound NAT rule with the VM's name.
	LoadBalancer string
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
	if spec.LoadBalancer != "" {
		expect(NATRule, spec.LoadBalancer+"/"+name)
		m.Reuse = append(m.Reuse, cleanup.Expected{Kind: NATRule})
	}
	return m
}

type capi struct{ plain }

func (capi) usualNames(vm string) []cleanup.Expected {
	return []cleanup.Expected{{Kind: graph.NIC, Name: vm + "-nic"}, {Kind: graph.Disk, Name: vm + "_OSDisk"}, {Kind: graph.IP, Name: "pip-" + vm}}
}

func (capi) hasPatterns() bool { return true }

func (capi) numberedNIC(vm string, id resourceID) bool {
	index, ok := strings.CutPrefix(strings.ToLower(id.name), vm+"-nic-")
	return ok && id.kind == graph.NIC && isNumber(index)
}

func (capi) mayBeDataDisk(vm string, id resourceID) bool {
	return id.kind == graph.Disk && strings.HasPrefix(strings.ToLower(id.name), vm+"_")
}

func (c capi) fitsSlot(vm string, id resourceID, _ int32, createdWith, _ bool) bool {
	return createdWith && c.mayBeDataDisk(vm, id)
}

// hasMachineTag goes by the name that CAPZ tags a VM with: the disks made with it copy its tags.
func (c capi) hasMachineTag(vm string, r record) bool {
	name, _ := tagRules().Get(r.Tags, "Name")
	return strings.EqualFold(name, vm) && c.mayBeDataDisk(vm, r.id)
}

func (c capi) machineNames(r record) []string {
	if r.Kind == graph.VM && r.inScaleSet {
		return nil // A machine pool's, and so in no list of Machines.
	}
	if vm := c.machineOfPart(r, strings.ToLower(r.Name)); vm != "" {
		return []string{vm}
	}
	return c.plain.machineNames(r)
}

func (c capi) machineOfPart(r record, name string) string {
	switch r.Kind {
	case graph.NIC:
		if i := strings.LastIndex(name, "-nic"); i > 0 && (name[i:] == "-nic" || c.numberedNIC(name[:i], r.id)) {
			return name[:i]
		}
	case graph.Disk:
		tagged, _ := tagRules().Get(r.Tags, "Name")
		if vm, suffix, ok := strings.Cut(name, "_"); ok && (suffix == "osdisk" || strings.EqualFold(tagged, vm)) {
			return vm
		}
	case graph.IP:
		return facts.After(name, "pip-")
	}
	return ""
}

// mayHaveMade looks for more than the cluster's tag, which CAPZ puts on the resource
// group too, and which a policy can copy from there to everything in it. Where nothing
// has a role, CAPZ's names are all that there is to go by.
func (capi) mayHaveMade(r record, hasRoles bool) bool {
	tagged, _ := tagRules().Get(r.Tags, "Name")
	switch vm, _, _ := strings.Cut(r.Name, "_"); {
	case hasCAPZRole(r):
		return true
	case r.Kind != graph.VM:
		return !hasRoles || strings.EqualFold(tagged, vm)
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(r.holds, func(l link) bool { return strings.EqualFold(l.id.name, r.Name+name) })
	}
	return !hasRoles && (holds("-nic") || holds("-nic-0")) && (strings.EqualFold(tagged, r.Name) || holds("_OSDisk"))
}

func hasCAPZRole(r record) bool {
	role, _ := tagRules().Get(r.Tags, "sigs.k8s.io_cluster-api-provider-azure_role")
	return role == "node" || role == "control-plane"
}

func (capi) otherNames(live cleanup.Live) []string {
	return []string{windowsName(live.Name), windowsName(live.CloudName)}
}

func (capi) shortName(vm string) string { return windowsName(vm) }

// windowsName is what CAPZ calls a Windows VM, whose name may have only 15 characters.
func windowsName(name string) string {
	if len(name) <= 15 {
		return name
	}
	return strings.TrimSuffix(name[:9], "-") + "-" + name[len(name)-5:]
}
