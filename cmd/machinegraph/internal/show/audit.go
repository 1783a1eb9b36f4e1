package show

import (
	"cmp"
	"fmt"
	"time"

	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/audit"
	"github.com/machinegraph/machinegraph/graph"
)

// Audit writes each cluster's findings, by problem.
func (p Printer) Audit(resources int, clusters []audit.Cluster, now time.Time) {
	findings, leaked := 0, int64(0)
	for _, cluster := range clusters {
		for _, f := range cluster.Findings {
			if findings++; f.Problem == audit.NoVM {
				leaked += f.SizeGiB
			}
		}
	}
	p.Line(Plain, "%s, %s, %s. Disks with no VM hold %d GiB.", Count(resources, "resource"), Count(len(clusters), "cluster"), Count(findings, "finding"), leaked)
	for _, cluster := range clusters {
		name := cluster.Name
		if cluster.Namespace != "" {
			name = cluster.Namespace + "/" + name
		}
		p.Line(Plain, "")
		p.Line(Plain, "Cluster %s (%s): %s, %s", name, cluster.Convention, Count(cluster.Machines, "machine"), Count(len(cluster.Findings), "finding"))
		p.findings(cluster, now, audit.VolumeAtRisk, Red, "Persistent volumes that a plain delete of their VM would destroy:")
		p.findings(cluster, now, audit.NoVM, Yellow, "Parts with no VM:")
		p.findings(cluster, now, audit.FailedVM, Yellow, "Failed VMs:")
		p.findings(cluster, now, audit.DuplicateVM, Yellow, "Duplicate VMs:")
	}
}

// Unplaced writes the resources whose cluster an audit could not name.
func (p Printer) Unplaced(refs []graph.Ref) {
	if len(refs) > 0 {
		p.Line(Plain, "")
		p.Line(Yellow, "These bear a machine's mark, but nothing here names their cluster. Give list the cluster to see whose they are.")
	}
	for _, ref := range refs {
		p.Line(Plain, "  %s %s", ref.Kind, ref.ID)
	}
}

func (p Printer) findings(cluster audit.Cluster, now time.Time, problem audit.Problem, colour Colour, heading string) {
	for _, f := range cluster.Findings {
		if f.Problem != problem {
			continue
		}
		if heading != "" {
			p.Line(colour, "  %s", heading)
			heading = ""
		}
		details := age(f.Created, now)
		if f.SizeGiB > 0 {
			details += fmt.Sprintf(", %d GiB", f.SizeGiB)
		}
		if f.Caution != "" {
			details += "; " + f.Caution
		}
		p.Line(Plain, "    %s %s of machine %s: %s", f.Kind, cmp.Or(f.Name, f.ID), f.Machine, details)
		if f.Command != "" {
			p.Line(Dim, "      %s", f.Command)
		}
	}
}

func age(created, now time.Time) string {
	const day = 24 * time.Hour
	switch d := max(now.Sub(created), 0); {
	case created.IsZero():
		return "age unknown"
	case d >= 2*day:
		return Count(int(d/day), "day") + " old"
	case d >= time.Hour:
		return Count(int(d/time.Hour), "hour") + " old"
	default:
		return Count(int(d/time.Minute), "minute") + " old"
	}
}
