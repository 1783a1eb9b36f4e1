package show

import (
	"strings"

	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/doctor"
)

// Doctor writes each permission's state, and the policy.
func (p Printer) Doctor(where string, report doctor.Report) {
	counts, width := map[doctor.State]int{}, 0
	for _, permission := range report.Permissions {
		counts[permission.State]++
		width = max(width, len(permission.Name))
	}
	p.Line(Plain, "%s: %d granted, %d missing, %d unknown.", where, counts[doctor.Granted], counts[doctor.Missing], counts[doctor.Unknown])
	for _, needed := range []bool{true, false} {
		heading := map[bool]string{true: "Needed:", false: "Optional:"}[needed]
		for _, permission := range report.Permissions {
			if permission.Needed != needed {
				continue
			}
			if heading != "" {
				p.Line(Plain, "%s", heading)
				heading = ""
			}
			about := permission.For
			if permission.Detail != "" {
				about += " (" + permission.Detail + ")"
			}
			p.Line(map[doctor.State]Colour{doctor.Missing: Red, doctor.Unknown: Yellow}[permission.State], "  %-7s  %-*s  %s", permission.State, width, permission.Name, about)
		}
	}
	p.Line(Dim, "%s", report.Method)
	if report.Policy != "" {
		p.Line(Plain, "")
		p.Line(Plain, "This grants what is missing or unknown. %s", report.HowToApply)
		for line := range strings.SplitSeq(report.Policy, "\n") {
			p.Line(Plain, "%s", line)
		}
	}
}
