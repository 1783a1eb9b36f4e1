package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
	"github.com/machinegraph/machinegraph/graph"
)

const (
	// nearTimeout bounds a search that only serves a hint.
	nearTimeout = 30 * time.Second
	maxNear     = 5
	maxTypos    = 2
)

// foundNothing is true if the reads were whole, and showed nothing that is or may be the machine's.
func foundNothing(inspection cleanup.Inspection, plan cleanup.Plan) bool {
	return inspection.Status == cleanup.Absent && len(plan.Steps)+len(plan.Blocked) == 0 &&
		!slices.ContainsFunc(plan.Kept, func(i cleanup.Item) bool {
			return i.Reason == cleanup.KeptByCaller || i.Reason == cleanup.KeptByMark || i.Reason == cleanup.KeptMaybeRetained || i.Reason == cleanup.KeptRetained
		})
}

// explainNothing says where the command looked, and what came near. name is empty for a whole cluster.
// It returns the error that --must-exist asks for.
func (r *request) explainNothing(ctx context.Context, s session, name string) error {
	out := printer(os.Stdout)
	if r.output != "text" {
		out = printer(os.Stderr)
	}
	ctx, cancel := context.WithTimeout(ctx, nearTimeout)
	defer cancel()
	survey, err := r.survey(ctx, s)
	sought, owner := "no machine", "with the tags "+strings.Join(r.ownerTags, ", ")
	if name != "" {
		sought = "nothing of a machine " + name
	}
	if r.convention != "" {
		owner = fmt.Sprintf("of the %s cluster %s", strings.ToUpper(r.convention), r.cluster)
	}
	out.Line(show.Yellow, "Found %s %s in %s.", sought, owner, r.where())
	switch {
	case errors.Is(err, cleanup.ErrNoPlace):
		out.Line(show.Yellow, "  %s.", sentence(strings.TrimPrefix(err.Error(), "survey: ")))
	case err != nil:
		out.Line(show.Dim, "  Could not look for anything like it: %v", err)
	default:
		for _, line := range r.near(survey, name) {
			out.Line(show.Plain, "  %s", line)
		}
	}
	if r.mustExist {
		return statusError
	}
	return nil
}

func sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// near lists what a mistyped name, cluster or convention may have meant.
func (r *request) near(survey cleanup.Survey, name string) []string {
	var same, similar, clusters []string
	listed, ownerIsThere := map[graph.Ref]bool{}, false
	for _, cluster := range survey.Clusters {
		flags := r.ownerAsFlags(cluster)
		isOwner := r.convention == string(cluster.Owner.Convention) && r.cluster == cluster.Name &&
			(!strings.Contains(flags, " --namespace ") || r.namespace == cluster.Owner.Namespace)
		ownerIsThere, clusters = ownerIsThere || isOwner, append(clusters, fmt.Sprintf("A cluster with %s is here: %s", show.Count(len(cluster.Machines), "machine"), flags))
		for _, l := range cluster.Machines {
			for _, vm := range l.VMs {
				listed[vm.Ref] = true
			}
			switch other := l.Machine.Name; {
			case name == "" || other == name && isOwner: // A listing can show what has just gone.
			case other == name:
				same = append(same, "A machine of that name has another owner: "+flags)
			case resembles(other, name):
				similar = append(similar, fmt.Sprintf("A machine has a similar name: %s %s", quoted(other), flags))
			}
		}
	}
	for _, vm := range survey.Resources {
		if name != "" && vm.Kind == graph.VM && vm.State.Exists() && !listed[vm.Ref] && resembles(vm.Name, name) {
			similar = append(similar, fmt.Sprintf("The VM %s bears the tags of no cluster's machine; --owner-tag names any other owner.", vm.Name))
		}
	}
	lines := slices.Concat(firstFew(same), firstFew(similar))
	switch {
	case len(clusters) == 0 && len(lines) == 0:
		return []string{fmt.Sprintf("It has %s, and no machine of any cluster.", show.Count(len(survey.Resources), "resource"))}
	case !ownerIsThere && len(same) == 0:
		return append(lines, firstFew(clusters)...)
	case len(lines) == 0:
		return []string{"The cluster has other machines here, and none has a similar name."}
	}
	return lines
}

func resembles(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	return a != "" && (len(b) > maxTypos && strings.Contains(a, b) || levenshtein.ComputeDistance(a, b) <= maxTypos)
}

func firstFew(lines []string) []string {
	if more := len(lines) - maxNear; more > 0 {
		return append(lines[:maxNear:maxNear], fmt.Sprintf("And %d more.", more))
	}
	return lines
}
