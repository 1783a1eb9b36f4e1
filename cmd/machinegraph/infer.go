package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/audit"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/pasted"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
	"github.com/machinegraph/machinegraph/graph"
)

// target is the machine that a command is about.
type target struct {
	session
	machine cleanup.Machine
	// pasted is set if an ID led to it.
	pasted *pasted.Location
}

// unplacedError says that an ID leads to no machine.
type unplacedError struct{ error }

func (r *request) ownerGiven() bool {
	return r.convention != "" || r.cluster != "" || len(r.ownerTags)+len(r.clusterAliases) > 0
}

// openFor takes a machine's name, or the ID of any of its resources.
func (r *request) openFor(ctx context.Context, argument string) (t target, err error) {
	// A bare ID is a name if the other flags are those that go with one.
	if id, ok := pasted.Parse(argument); ok && (!id.Bare || len(r.ownerTags) == 0 && r.providerID == "" && cmp.Or(r.cloud, id.Cloud) == id.Cloud) {
		return r.infer(ctx, id)
	}
	if pasted.Several(argument) {
		return t, usage("%q holds several IDs; give one at a time", argument)
	}
	if strings.Contains(argument, "/") && !r.ownerGiven() {
		return t, usage("%q is not the ID of one VM, disk, NIC or address; give an ARM ID, an ARN, a self link or a provider ID", argument)
	}
	if t.machine, err = r.machine(argument); err != nil {
		return t, err
	}
	t.session, err = r.open(ctx)
	return t, err
}

// infer works out from an ID all that the flags would say.
func (r *request) infer(ctx context.Context, id pasted.ID) (t target, err error) {
	if err := r.adoptPlace(id); err != nil {
		return t, err
	}
	if len(r.ownerTags) > 0 || r.providerID != "" {
		return t, usage("--owner-tag and --provider-id go with a machine's name, and not with an ID")
	}
	var location pasted.Location
	for _, zone := range r.zonesFor(id) {
		*r.scope["zone"] = zone
		if t.session, location, err = r.locate(ctx, id); !errors.As(err, &unplacedError{}) && !errors.Is(err, cleanup.ErrNoPlace) {
			break
		}
	}
	if err != nil {
		return t, err
	}
	match := location.Matches[0]
	r.convention, r.cluster = string(match.Cluster.Owner.Convention), match.Cluster.Name
	if r.namespaceGiven() {
		match.Cluster.Owner.Namespace = r.namespace
	}
	r.namespace = match.Cluster.Owner.Namespace
	if t.machine, err = r.machine(match.Listing.Machine.Name); err != nil {
		return t, err
	}
	t.machine.ProviderID, t.pasted = id.ProviderID, &location
	flags, listing := r.asFlags(match.Cluster), match.Listing
	// A twin, or a clone with the machine's mark, is listed with it. The ID means one of them.
	if i := slices.IndexFunc(listing.VMs, func(vm graph.Resource) bool { return vm.Ref == match.VM }); i >= 0 && id.ProviderID == "" {
		var singled bool
		if t.machine.ProviderID, singled = audit.ProviderIDFor(listing, listing.VMs[i], t.provider.Scope().Twins); !singled {
			return t, usage("%s may be another cluster's too; to mean it, give the name %s, its owner and --provider-id", listing.VMs[i].Label(), quoted(t.machine.Name))
		} else if t.machine.ProviderID != "" {
			flags += " --provider-id " + quoted(t.machine.ProviderID)
		}
	}
	printer(os.Stderr).Line(show.Plain, "That is of machine %s: %s", t.machine.Name, flags)
	if len(listing.VMs) == 0 {
		// A teardown with no spec might not look for these.
		t.machine.Expect = append(t.machine.Expect, listing.Machine.Expect...)
		if i := slices.IndexFunc(listing.Parts, func(r graph.Resource) bool { return r.Ref == location.Resource.Ref }); i >= 0 {
			part := listing.Parts[i]
			t.machine.Expect = append(t.machine.Expect, cleanup.Expected{Kind: part.Kind, Name: part.ID})
			if caution := audit.Caution(part); caution != "" {
				printer(os.Stderr).Line(show.Yellow, "Take care with %s: %s.", part.Label(), caution)
			}
		}
	}
	return t, nil
}

// adoptPlace lets the ID outrank the environment, and refuses a flag that contradicts it.
func (r *request) adoptPlace(id pasted.ID) error {
	if r.cloud = cmp.Or(r.cloud, id.Cloud); r.cloud != id.Cloud {
		return usage("the ID is one of %s, and --cloud is %s", id.Cloud, r.cloud)
	}
	for _, name := range slices.Sorted(maps.Keys(id.Place)) {
		given, implied := r.scope[name], id.Place[name]
		if *given != "" && implied != "" && !strings.EqualFold(*given, implied) {
			return usage("the ID has the %s %s, and --%[1]s is %[3]s", name, implied, *given)
		}
		*given = cmp.Or(implied, *given)
	}
	return nil
}

// zonesFor returns the values of --zone to try: a regional resource's ID names none.
func (r *request) zonesFor(id pasted.ID) (zones []string) {
	if id.Region == "" || *r.scope["zone"] != "" {
		return []string{*r.scope["zone"]}
	}
	for _, letter := range "abcdf" {
		zones = append(zones, id.Region+"-"+string(letter))
	}
	return zones
}

// locate returns a location with exactly one match.
func (r *request) locate(ctx context.Context, id pasted.ID) (s session, l pasted.Location, err error) {
	if s, err = r.open(ctx); err != nil {
		return s, l, err
	}
	survey, err := r.survey(ctx, s)
	if err != nil {
		return s, l, err
	}
	l = id.Locate(survey)
	all := l.Matches
	l.Matches = slices.DeleteFunc(slices.Clone(all), func(m pasted.Match) bool {
		return r.cluster != "" && m.Cluster.Name != r.cluster || r.convention != "" && string(m.Cluster.Owner.Convention) != r.convention ||
			r.namespaceGiven() && cmp.Or(m.Cluster.Owner.Namespace, r.namespace) != r.namespace
	})
	var owners []string
	for _, m := range all {
		owners = append(owners, r.ownerAsFlags(m.Cluster))
	}
	switch label := l.Resource.Label(); {
	case len(l.Matches) == 1:
		return s, l, nil
	case len(all) > 0:
		return s, l, usage("%s bears the tags of %s; give one of these", label, inWords(owners, "and of"))
	case !l.Resource.State.Exists():
		err = fmt.Errorf("found nothing: %s does not exist in %s, and nothing there is known to be its leftover", id.Name, r.where())
	case l.Top != l.Resource.Ref:
		err = fmt.Errorf("%s is attached to %s, which is no machine of a cluster in %s; try that ID", label, l.Top.ID, r.where())
	case l.Resource.Tags[cleanup.TagMachine] != "" && l.Resource.Kind == graph.VM:
		err = fmt.Errorf("%s bears the mark of machine %s but no cluster's tag, so it may be a copy; a teardown of %[2]s would take the original", label, l.Resource.Tags[cleanup.TagMachine])
	case l.Resource.Tags[cleanup.TagMachine] != "":
		err = fmt.Errorf("%s bears the mark of machine %s, but nothing here names its cluster; give that machine's name and its owner", label, l.Resource.Tags[cleanup.TagMachine])
	case l.Resource.Evidence.PersistentVolume != "":
		err = fmt.Errorf("%s is a persistent volume, and no machine has it attached", label)
	default:
		err = fmt.Errorf("nothing ties %s to a machine of MCM or Cluster API; give the machine's name and its owner, with --expect %s:%s",
			label, l.Resource.Kind, l.Resource.ID)
	}
	return s, l, unplacedError{err}
}

// checkPastedPart refuses to take a VM for the sake of something that would not go with it.
func (t target) checkPastedPart(inspection cleanup.Inspection) error {
	if t.pasted == nil || !t.pasted.Resource.State.Exists() {
		return nil
	}
	part, match := t.pasted.Resource, t.pasted.Matches[0]
	// This holds however the machine was inferred.
	for _, vm := range inspection.Graph.Resources() {
		if vm.Kind == graph.VM && vm.State.Exists() && match.VM != (graph.Ref{}) && vm.Ref != match.VM && !t.machine.AllInstances && inspection.Verdicts[vm.Ref].Ownership == cleanup.Owned {
			return usage("nothing was changed: the teardown would take %s, which is not the VM that the ID leads to", vm.Label())
		}
	}
	switch verdict := inspection.Verdicts[part.Ref]; {
	case part.Kind == graph.VM:
	case verdict.Ownership == cleanup.Kept:
		return usage("nothing was changed: %s would stay, as %s; to tear down machine %s, give its VM's ID", part.Label(), verdict.Detail, t.machine.Name)
	case len(match.Listing.VMs) == 0:
	case match.VM == graph.Ref{}:
		return usage("nothing was changed: %s is not attached, but machine %s has a VM, which would go too; to mean that, give the ID %s",
			part.Label(), t.machine.Name, match.Listing.VMs[0].ID)
	case verdict.Ownership != cleanup.Owned:
		return fmt.Errorf("nothing was changed: it could not be read whether %s goes with machine %s; try again, or give its VM's ID", part.Label(), t.machine.Name)
	}
	return nil
}
