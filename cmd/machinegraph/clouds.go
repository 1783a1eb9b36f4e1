package main

import (
	"context"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/doctor"
	"github.com/machinegraph/machinegraph/graph"
)

// clouds is all that the command knows of each cloud.
func clouds() []cloudEntry {
	return []cloudEntry{awsCloud(), azureCloud(), gcpCloud(), openstackCloud()}
}

type cloudEntry struct {
	// name is the value of --cloud, and title is for prose.
	name, title string
	flags       []scopeFlag
	// connect gets a place that has passed its check.
	connect func(context.Context, *place) (cleanup.Provider, error)
	// examine finds out what the credentials may do there, and changes nothing.
	examine func(context.Context, *place) (doctor.Report, error)
	// saveVolume returns the cloud's own command that switches a volume's cascade off.
	saveVolume func(p *place, vm, volume graph.Resource, slot string) []string

	mcmOwner  func(cluster string) cleanup.Owner
	capiOwner func(cluster, namespace string) cleanup.Owner
	// namespaces is set if capiOwner uses the namespace, and retainsDisks if a spec can retain a disk.
	namespaces, retainsDisks bool
	// softDeletes is set if it can be set up to keep deleted VMs for a while.
	softDeletes bool
	// ownKinds are those that it has beside VMs, disks, NICs and addresses.
	ownKinds []graph.Kind

	simulator simulator
}

// scopeFlag is one part of a cloud's scope. Clouds may share one, by its name.
type scopeFlag struct {
	name string
	// variables stand in for it, the first that is set.
	variables []string
	// simulated is its value in the simulator. A flag that has none is optional.
	simulated string
}

func cloudNamed(name string) (cloudEntry, bool) {
	for _, c := range clouds() {
		if c.name == name {
			return c, true
		}
	}
	return cloudEntry{}, false
}

func (c cloudEntry) takes(flag string) bool {
	return slices.ContainsFunc(c.flags, func(f scopeFlag) bool { return f.name == flag })
}

func anyCloud(cloudEntry) bool { return true }

func cloudNames(wanted func(cloudEntry) bool) (names []string) {
	for _, c := range clouds() {
		if wanted(c) {
			names = append(names, c.name)
		}
	}
	return names
}

func cloudTitles(wanted func(cloudEntry) bool) (titles []string) {
	for _, c := range clouds() {
		if wanted(c) {
			titles = append(titles, c.title)
		}
	}
	return titles
}

func errNoCloud() error { return usage("--cloud is missing: %s", inWords(cloudNames(anyCloud), "or")) }

// optionalKinds are those that --without takes.
func optionalKinds() []string {
	kinds := []string{string(graph.Disk), string(graph.NIC), string(graph.IP)}
	for _, c := range clouds() {
		for _, kind := range c.ownKinds {
			kinds = append(kinds, string(kind))
		}
	}
	return kinds
}

// inWords gives "a, b or c".
func inWords(items []string, conjunction string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}
