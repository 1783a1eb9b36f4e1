package azure

import (
	"context"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// CAPZ shortens a Windows VM's name, and writes the long one nowhere. Several long names have one
// short name, and a Linux machine's is among them. So with neither a spec nor a provider ID, what
// has the short name cannot be shown to be the machine's, and is not passed over either.

// shortName is empty unless it is open whether the machine has one.
func (o *observer) shortName() string {
	m := o.query.Machine
	if short := o.convention.shortName(m.Name); short != m.Name && len(m.Expect) == 0 && m.ProviderID == "" && len(o.query.Listed) == 0 {
		return short
	}
	return ""
}

func (o *observer) isShortNamed(vm resourceID) bool {
	return o.shortName() != "" && vm.ref() == o.idOf(graph.VM, o.shortName()).ref()
}

// followShortName looks under that name once there is no VM under the long one, and nothing else that shows it to be in use.
func (o *observer) followShortName(ctx context.Context) {
	short := o.shortName()
	inUse := func(l *lead) bool {
		seen := slices.Contains(o.query.Known, l.ID.ref()) || l.Record.State.Exists() && l.Record.evidence(o.query.Machine.Owner).OwnerTags
		return seen && (l.Expected || l.ID.ref() == o.vm.ref())
	}
	if short == "" || o.Lead(o.vm).Record.State != graph.Gone || slices.ContainsFunc(o.Leads, inUse) {
		return
	}
	o.Follow(o.idOf(graph.VM, short))
	for _, usual := range o.convention.usualNames(short) {
		o.Follow(o.idOf(usual.Kind, usual.Name))
	}
	o.Run(ctx)
}

// doubt explains a resource of the owner's that is named after the machine's short name.
func (o *observer) doubt(l *lead, e graph.Evidence) string {
	isPart := o.shortName() != "" && slices.ContainsFunc(o.convention.usualNames(o.shortName()), func(usual cleanup.Expected) bool {
		return l.ID.ref() == o.idOf(usual.Kind, usual.Name).ref()
	})
	if !isPart && !o.isShortNamed(l.ID) || !e.OwnerTags || strings.EqualFold(l.Record.osType, "Linux") {
		return ""
	}
	return "it has the name that this machine would have under Windows; if it is the one, give that name or its provider ID"
}
