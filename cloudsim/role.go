package cloudsim

import (
	"path"
	"slices"
	"strings"
)

// Role returns the fault that denies every call for which the caller lacks a
// permission: its [Call.Operation], or any of [Call.AlsoNeeds]. Letter case is
// ignored, and * stands for any text, as in ec2:Describe* or Microsoft.Compute/*.
// A call with no Operation needs none.
func Role(permissions ...string) Fault {
	// A slash is an ordinary character here.
	fold := func(text string) string { return strings.ToLower(strings.ReplaceAll(text, "/", " ")) }
	lacks := func(needed string) bool {
		return needed != "" && !slices.ContainsFunc(permissions, func(granted string) bool {
			matches, _ := path.Match(fold(granted), fold(needed)) // A malformed pattern grants nothing.
			return matches
		})
	}
	return Fault{Refuse: Denied(), When: func(c Call) bool { return lacks(c.Operation) || slices.ContainsFunc(c.AlsoNeeds, lacks) }}
}
