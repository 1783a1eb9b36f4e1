package openstack

import (
	"cmp"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// convention is a controller's way of naming and tagging a machine's resources.
type convention interface {
	// partNames returns the names to search for among the parts of one kind.
	partNames(machine string, kind graph.Kind) []string
	// machineOf returns the machine that it would have made r for, or "".
	machineOf(r record) string
	// otherMachinesOf returns those that it could also have made r for.
	otherMachinesOf(r record, machine string) []string
	// ownerOfNamed returns the owner as it is matched for a machine whose server the caller names.
	ownerOfNamed(owner cleanup.Owner) cleanup.Owner
	// judgePart adjusts a part's evidence. preserved says that a server has it, and is read not to take it along.
	judgePart(e *graph.Evidence, kind graph.Kind, claimedByID, preserved bool)
	// lists reports whether what it makes under a name is one of the cluster's machines.
	lists(machine string) bool
	// ownerEvidence returns what r itself shows about an owner.
	ownerEvidence(owner cleanup.Owner, r record) graph.Evidence
	// fitsAttached reports whether a part is the machine's for as long as the machine holds it.
	fitsAttached(machine string, part graph.Resource, r record, holder graph.Kind) bool
	// portsVouch reports whether only their ports show whose servers and volumes are.
	portsVouch() bool
	providerID(region, server string) string
}

// conventionOf is the one place that tells conventions apart. Resolve has refused unknown ones.
func conventionOf(name cleanup.Convention) convention {
	switch name {
	case cleanup.MCM:
		return mcm{}
	case cleanup.CAPI:
		return capi{}
	}
	return plain{}
}

// plain implies only that the server has the machine's name. The other conventions start from it.
type plain struct{}

func (plain) partNames(string, graph.Kind) []string { return nil }

func (plain) machineOf(r record) string {
	if r.Kind != graph.VM {
		return ""
	}
	return r.Name
}

func (plain) otherMachinesOf(record, string) []string { return nil }

func (plain) ownerOfNamed(owner cleanup.Owner) cleanup.Owner { return owner }

func (plain) judgePart(*graph.Evidence, graph.Kind, bool, bool) {}

func (plain) lists(string) bool { return true }

func (plain) ownerEvidence(owner cleanup.Owner, r record) graph.Evidence {
	return tagRules().Evidence(owner, r.Tags)
}

// fitsAttached takes a subport with the owner's tags to be made for its trunk.
func (plain) fitsAttached(_ string, part graph.Resource, _ record, holder graph.Kind) bool {
	return holder == Trunk && part.Evidence.OwnerTags
}

func (plain) portsVouch() bool { return false }

// providerID is the cloud controller's form.
func (plain) providerID(_, server string) string { return providerIDScheme + "/" + server }

// described returns a record's resource with what it shows about an owner, whichever machine is meant.
func (p *Provider) described(owner cleanup.Owner, r record) graph.Resource {
	convention, resource := conventionOf(owner.Convention), r.Resource
	if !r.State.Exists() {
		return resource
	}
	e := convention.ownerEvidence(owner, r)
	e.PersistentVolume = cmp.Or(e.PersistentVolume, r.Evidence.PersistentVolume)
	e.ManagedBy, e.CopyOf = r.Evidence.ManagedBy, r.Evidence.CopyOf
	if p.elsewhere(r) {
		e.OwnerTags, e.ManagedBy = false, "project "+r.project
	}
	if resource.Evidence, resource.Holds = e, append([]graph.Hold(nil), r.Holds...); r.Kind == graph.VM {
		resource.ProviderID = convention.providerID(p.region, r.ID)
	}
	return resource
}
