// Package ownership decides whose each resource is, now and once its holders
// have gone. It is pure.
package ownership

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup/internal/tags"
	"github.com/machinegraph/machinegraph/graph"
)

// Machine is what the rules need to know of a request.
type Machine struct {
	Name string
	// OwnerIDs are those of the owner's names, its own first.
	OwnerIDs                            []string
	Keep                                []string
	NothingRetained, SpareUnmarkedDisks bool
	// Narrowed confines ownership to the VM that the provider ID names.
	Narrowed bool
	// Twins is set where a name is only a tag.
	Twins bool
	// Reuses is set for a create, and tells what that picks up again.
	Reuses func(graph.Resource) bool
}

// Known is what earlier passes have shown of a resource.
type Known struct {
	UID string
	// Cascades is set if its holder was last seen set to take it along.
	Cascades bool
	// OtherOwner is the tags of other clusters that it shared with its VM.
	OtherOwner string
	// Through holds what its ownership depended on, if it did, and the unique id that each had.
	Through map[graph.Ref]string
	// RetainedUID is set, alone, on one whose cascade flag showed it to be retained. The flag goes with the VM.
	RetainedUID string
}

// Verdicts says whose each resource of a graph is. The first rule that fits
// decides, and every reason to keep comes before every reason to own.
type Verdicts struct {
	Machine Machine
	// Resources are in the graph's order.
	Resources []graph.Resource
	ByRef     map[graph.Ref]graph.Resource
	Of        map[graph.Ref]Verdict

	earlier func(graph.Ref) Known
	// vmsGone is set to foresee a pass in which no VM can be read any more.
	vmsGone bool
}

func nothingKnown(graph.Ref) Known { return Known{} }

// Decide applies the rules. earlier may be nil.
func Decide(m Machine, resources []graph.Resource, earlier func(graph.Ref) Known) *Verdicts {
	vs := &Verdicts{Machine: m, Resources: resources, ByRef: map[graph.Ref]graph.Resource{}, Of: map[graph.Ref]Verdict{}, earlier: earlier}
	if earlier == nil {
		vs.earlier = nothingKnown
	}
	for _, r := range vs.Resources {
		vs.ByRef[r.Ref] = r
	}
	// Ties run against the order of the graph, so one round is not enough.
	// Ownership only ever spreads, so the rounds end.
	for spread := true; spread; {
		spread = false
		for _, r := range vs.Resources {
			before := vs.Owns(r.Ref)
			vs.Of[r.Ref] = vs.verdict(r)
			spread = spread || !before && vs.Owns(r.Ref)
		}
	}
	return vs
}

// Owns reports whether a resource is the machine's.
func (vs *Verdicts) Owns(ref graph.Ref) bool { return vs.Of[ref].Ownership == Owned }

func (vs *Verdicts) verdict(r graph.Resource) Verdict {
	switch r.State {
	case graph.Outside:
		return kept(KeptUnproven, "it is no part of this machine")
	case graph.Unread:
		if r.Kind != graph.VM && vs.Machine.Keeps(r) {
			return kept(KeptByCaller, "the caller keeps it")
		}
		return Verdict{Undecided, WaitDependency, "it could not be read"}
	}
	if v, ok := vs.Veto(r); ok {
		return v
	}
	if v, ok := vs.holderVeto(r); ok {
		return v
	}
	if v, ok := vs.retained(r); ok {
		return v
	}
	v, ok := vs.proof(r)
	switch tie := vs.ByRef[r.Evidence.TiedTo]; {
	case tie.State == graph.Unread && (!ok || vs.Machine.Narrowed && !vs.tied(r)):
		return Verdict{Undecided, WaitDependency, "it bears the id of " + tie.Label() + ", which could not be read"}
	case !ok && vs.recallPending(r):
		return Verdict{Undecided, WaitDependency, "it was this machine's through a holder that could not be read"}
	case !ok:
		return kept(KeptUnproven, cmp.Or(r.Evidence.Doubt, unproven(r)))
	case onlyAwaited(r):
		// It is going whoever's it is, and to wait for it costs nothing.
		return v
	case vs.Machine.Narrowed && !vs.tied(r):
		return kept(KeptOtherInstance, "it is not tied to the VM that the provider ID names")
	case vs.MaybeRetained(r):
		return kept(KeptMaybeRetained, vs.whyMaybeRetained())
	}
	return v
}

// proof holds the reasons to own.
func (vs *Verdicts) proof(r graph.Resource) (Verdict, bool) {
	e := r.Evidence
	switch {
	case vs.Marked(r):
		return owned(OwnedByMark, "it bears this machine's mark"), true
	case e.OwnerTags && e.NamedByProviderID:
		return owned(OwnedByProviderID, "it bears the owner's tags, and the provider ID names it"), true
	case e.OwnerTags && e.ExpectedName:
		return owned(OwnedByName, "it bears the owner's tags and an expected name"), true
	case e.OwnerTags && e.MachineTag:
		return owned(OwnedByTag, "it bears the owner's tags and a tag with this machine's name"), true
	case e.Recorded:
		return owned(OwnedByRecord, "the driver recorded its id when it made it"), true
	case r.State == graph.Gone && e.NamedByProviderID:
		// A VM loses its tags with its life, and what bears its id is still its own.
		return owned(OwnedByProviderID, "the provider ID names it"), true
	case vs.Owns(e.TiedTo):
		return owned(OwnedByTie, "it bears the id of "+vs.ByRef[e.TiedTo].Label()), true
	}
	for _, hold := range r.Holds {
		holder := vs.ByRef[hold.Holder]
		switch {
		case !vs.Owns(holder.Ref) || holder.State == graph.Gone:
		case e.ExpectedName || hold.NameFits:
			return owned(OwnedBySpec, "it has an expected name and is attached to "+holder.Label()), true
		case hold.Cascade && (r.Kind != graph.Disk || hold.CreatedWith || e.OwnerTags || bearsID(r, holder)):
			return owned(OwnedByCascade, "it is set to go with "+holder.Label()), true
		}
	}
	if vs.Recalled(r) {
		return owned(OwnedEarlier, "an earlier pass showed it to be this machine's"), true
	}
	return Verdict{}, false
}

// bearsID reports whether some tag of r holds the unique id of its holder.
func bearsID(r, holder graph.Resource) bool {
	return holder.UID != "" && slices.Contains(slices.Collect(maps.Values(r.Tags)), holder.UID)
}

// Recalled reports whether memory may stand in for evidence that has gone with
// a resource. It never stands in for evidence that a person took away: what was
// untagged, or detached from a holder that still exists, is judged afresh.
func (vs *Verdicts) Recalled(r graph.Resource) bool {
	known := vs.earlier(r.Ref)
	if r.UID == "" || known.UID != r.UID {
		return false
	}
	return r.State == graph.Gone || len(known.Through) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(known.Through)), func(ref graph.Ref) bool {
		holder, listed := vs.ByRef[ref]
		return listed && holder.State != graph.Gone && (holder.UID == "" || holder.UID == known.Through[ref])
	})
}

// recallPending reports whether only a failed read keeps r from being recalled.
// To call it unproven would wipe out the memory that it was owned.
func (vs *Verdicts) recallPending(r graph.Resource) bool {
	known := vs.earlier(r.Ref)
	return r.UID != "" && known.UID == r.UID && slices.ContainsFunc(slices.Collect(maps.Keys(known.Through)), func(ref graph.Ref) bool { return vs.ByRef[ref].State == graph.Unread })
}

// Marked reports whether r bears a machine mark that was written on it for this machine.
func (vs *Verdicts) Marked(r graph.Resource) bool {
	mark := tags.Read(r.Tags)
	return mark.Machine == vs.Machine.Name && slices.Contains(vs.Machine.OwnerIDs, mark.Owner) && !tags.Inherited(r)
}

// confirmed reports whether a teardown marked r while a VM held it.
func (vs *Verdicts) confirmed(r graph.Resource) bool {
	return vs.Marked(r) && tags.Read(r.Tags).Instance != ""
}

// tied reports whether r belongs with the VM that the provider ID names.
func (vs *Verdicts) tied(r graph.Resource) bool {
	tie := vs.ByRef[r.Evidence.TiedTo]
	if r.Evidence.NamedByProviderID || vs.Owns(tie.Ref) && !onlyAwaited(tie) || vs.Recalled(r) {
		return true
	}
	instance := tags.Read(r.Tags).Instance
	return slices.ContainsFunc(r.Holds, func(h graph.Hold) bool {
		holder := vs.ByRef[h.Holder]
		return vs.Owns(holder.Ref) && (!onlyAwaited(holder) || vs.tied(holder))
	}) ||
		instance != "" && slices.ContainsFunc(vs.Resources, func(vm graph.Resource) bool {
			return vm.Evidence.NamedByProviderID && vm.UID == instance
		})
}

// onlyAwaited reports whether r counts as owned even if it is a twin's, so that
// owning it shows nothing about what it leads to.
func onlyAwaited(r graph.Resource) bool { return r.State == graph.Deleting && r.Kind != graph.VM }

// NotDeletable reports whether vm is, or looks like, the one that is to be torn down, and yet may not be.
func (vs *Verdicts) NotDeletable(vm graph.Resource) bool {
	if vm.Kind != graph.VM || !vm.State.Exists() || vs.Owns(vm.Ref) {
		return false
	}
	if vm.Evidence.NamedByProviderID {
		return true
	}
	_, proven := vs.proof(vm)
	_, anothers := vs.foreignMark(vm)
	// A neighbour may merely refer to the machine, which must not keep it from being made.
	doubted := vm.Evidence.Doubt != "" && (vs.Machine.Reuses == nil || goesBy(vm, vs.Machine.Name))
	// Where names repeat, a mark settles that it is another machine of this name.
	return (proven || doubted) && (!vs.Machine.Narrowed || vs.tied(vm)) && (!vs.Machine.Twins || !anothers)
}

// goesBy reports whether a tag of vm gives a name as its own, such as MachineName or nodeclaim.
func goesBy(vm graph.Resource, name string) bool {
	for key, value := range vm.Tags {
		if key = strings.ToLower(key); path.Base(value) == name && (strings.Contains(key, "name") || strings.Contains(key, "machine") || strings.Contains(key, "claim")) {
			return true
		}
	}
	return false
}

// LookAlike reports whether vm is not deletable because it may be another machine altogether.
func (vs *Verdicts) LookAlike(vm graph.Resource) bool {
	return vs.NotDeletable(vm) && !vm.Evidence.NamedByProviderID &&
		slices.Contains([]string{KeptOtherOwner, KeptOtherMachine, KeptUnproven}, vs.Of[vm.Ref].Reason)
}

func unproven(r graph.Resource) string {
	e := r.Evidence
	switch {
	case !e.OwnerTags && (e.ExpectedName || e.MachineTag || e.NamedByProviderID):
		return "its name fits, but it lacks the owner's tags"
	case e.OwnerTags:
		return "it bears the owner's tags, but nothing ties it to this machine"
	case len(r.Holds) > 0:
		return fmt.Sprintf("being attached does not make a %s this machine's", r.Kind)
	}
	return "nothing shows it to be this machine's"
}
