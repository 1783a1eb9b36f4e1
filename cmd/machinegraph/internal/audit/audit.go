// Package audit finds in a survey what is costing money or is about to cost data.
package audit

import (
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Problem is a kind of finding.
type Problem string

// The problems.
const (
	NoVM         Problem = "NoVM"         // a part of a machine that has no VM
	FailedVM     Problem = "FailedVM"     // a VM whose last operation failed
	DuplicateVM  Problem = "DuplicateVM"  // one of several VMs of a machine
	VolumeAtRisk Problem = "VolumeAtRisk" // a persistent volume that is set to go with a VM
)

// Finding is one resource with a problem.
type Finding struct {
	Problem Problem `json:"problem"`
	Machine string  `json:"machine"`
	graph.Ref
	Name    string    `json:"name,omitempty"`
	Created time.Time `json:"created,omitzero"`
	SizeGiB int64     `json:"sizeGiB,omitempty"`
	// Caution says what to make sure of before the command is run.
	Caution string `json:"caution,omitempty"`
	Command string `json:"command,omitempty"`
}

// Cluster is one cluster's findings.
type Cluster struct {
	Name       string             `json:"name"`
	Convention cleanup.Convention `json:"convention"`
	Namespace  string             `json:"namespace,omitempty"`
	Machines   int                `json:"machines"`
	Findings   []Finding          `json:"findings"`
}

// Commands spell what clears a finding.
type Commands struct {
	// Teardown gets a machine, and further arguments.
	Teardown func(cluster cleanup.Cluster, machine cleanup.Machine, arguments ...string) string
	// SaveVolume switches a volume's cascade off.
	SaveVolume func(vm, volume graph.Resource, slot string) string
}

// Of takes time and memory in proportion to the survey. twins says that a name can have several VMs.
func Of(survey cleanup.Survey, twins bool, commands Commands) []Cluster {
	atRisk := map[graph.Ref][]graph.Resource{}
	for _, r := range survey.Resources {
		for _, hold := range r.Holds {
			if hold.Cascade && r.Kind == graph.Disk && r.Evidence.PersistentVolume != "" {
				r.Holds = []graph.Hold{hold}
				atRisk[hold.Holder] = append(atRisk[hold.Holder], r)
			}
		}
	}
	clusters := []Cluster{}
	for _, c := range survey.Clusters {
		cluster := Cluster{Name: c.Name, Convention: c.Owner.Convention, Namespace: c.Owner.Namespace, Machines: len(c.Machines), Findings: []Finding{}}
		for _, l := range c.Machines {
			add := func(problem Problem, r graph.Resource, caution, command string) {
				cluster.Findings = append(cluster.Findings, Finding{problem, l.Machine.Name, r.Ref, r.Name, r.Created, r.SizeGiB, caution, command})
			}
			addVM := func(problem Problem, vm graph.Resource, caution string) {
				switch id, singled := ProviderIDFor(l, vm, twins); {
				case !singled:
					add(problem, vm, "it bears another cluster's tag too, so no command is given", "")
				case id == "":
					add(problem, vm, caution, commands.Teardown(c, l.Machine))
				default:
					add(problem, vm, caution, commands.Teardown(c, l.Machine, "--provider-id", id))
				}
			}
			standing := 0
			for _, vm := range l.VMs {
				if vm.State != graph.Deleting {
					standing++
				}
			}
			for _, vm := range l.VMs {
				switch {
				case standing > 1 && vm.State != graph.Deleting:
					addVM(DuplicateVM, vm, "keep the one whose provider ID the Machine has")
				case vm.State == graph.Failed:
					addVM(FailedVM, vm, "it may still be serving; if it has a Machine, delete that instead")
				}
				for _, volume := range atRisk[vm.Ref] {
					add(VolumeAtRisk, volume, "", commands.SaveVolume(vm, volume, volume.Holds[0].Slot))
				}
			}
			for _, part := range l.Parts {
				if len(l.VMs) == 0 && part.State != graph.Deleting {
					add(NoVM, part, Caution(part), commands.Teardown(c, l.Machine, "--leftovers-only", "--expect", string(part.Kind)+":"+part.ID))
				}
			}
		}
		clusters = append(clusters, cluster)
	}
	return clusters
}

// ProviderIDFor returns the ID that confines a teardown to one VM of a listing, or "" if the machine's name does.
// It is not ok if nothing does: a listing withholds the ID of a VM that may be another cluster's.
func ProviderIDFor(l cleanup.Listing, vm graph.Resource, twins bool) (id string, ok bool) {
	if !twins && len(l.VMs) == 1 && strings.EqualFold(vm.Name, l.Machine.Name) {
		return "", true
	}
	return vm.ProviderID, vm.ProviderID != ""
}

// Unplaced returns the resources that bear a machine mark, and that no cluster in the survey claims.
func Unplaced(survey cleanup.Survey) (refs []graph.Ref) {
	placed := map[graph.Ref]bool{}
	for _, c := range survey.Clusters {
		for _, s := range c.Sightings {
			placed[s.Resource.Ref] = true
		}
	}
	for _, r := range survey.Resources {
		if r.State.Exists() && len(r.Holds) == 0 && r.Tags[cleanup.TagMachine] != "" && !placed[r.Ref] {
			refs = append(refs, r.Ref)
		}
	}
	return refs
}

// recent is a sweep's usual minimum age.
const recent = 30 * time.Minute

// Caution says what to make sure of before a part with no VM is deleted.
func Caution(part graph.Resource) string {
	switch e := part.Evidence; {
	case e.CopyOf != "":
		return "it is a copy, and may be a restored backup"
	case e.Retainable:
		return "a spec may have retained it, or it may be a restored backup"
	case e.Borrowable:
		return "it may be the cluster's or a user's own"
	case part.Created.IsZero():
		return "its VM may be on its way"
	case time.Since(part.Created) < recent:
		return "it is new, so its VM may be on its way"
	}
	return ""
}
