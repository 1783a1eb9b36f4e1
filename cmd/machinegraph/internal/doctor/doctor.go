// Package doctor finds out what a cloud's credentials may do, and changes nothing.
package doctor

import (
	"encoding/json"
	"slices"
)

// State says whether the credentials have a permission.
type State string

// The states.
const (
	Granted State = "granted"
	Missing State = "missing"
	Unknown State = "unknown"
)

// Permission is one that a teardown uses.
type Permission struct {
	Name string `json:"name"`
	// Needed is false for one that an ordinary machine goes without.
	Needed bool   `json:"needed"`
	For    string `json:"for"`
	State  State  `json:"state"`
	// Detail says why the state is unknown.
	Detail string `json:"detail,omitempty"`
}

// Report is the result of an examination.
type Report struct {
	Permissions []Permission `json:"permissions"`
	// Method says how they were found, and what that cannot see.
	Method string `json:"method"`
	// Policy is a document in the cloud's own form that grants all that is not known to be granted.
	Policy     string `json:"policy,omitempty"`
	HowToApply string `json:"howToApply,omitempty"`
}

func needed(purpose string, names ...string) []Permission {
	all := optional(purpose, names...)
	for i := range all {
		all[i].Needed = true
	}
	return all
}

func optional(purpose string, names ...string) (all []Permission) {
	for _, name := range names {
		all = append(all, Permission{Name: name, For: purpose, State: Unknown})
	}
	return all
}

// LacksNeeded reports whether a needed permission is known to be missing.
func (r Report) LacksNeeded() bool {
	return slices.ContainsFunc(r.Permissions, func(p Permission) bool { return p.Needed && p.State == Missing })
}

// withPolicy adds the document that policy makes of the permissions that are not granted.
func withPolicy[Document any](r Report, howToApply string, policy func(names []string) Document) (Report, error) {
	var rest []string
	for _, p := range r.Permissions {
		if p.State != Granted {
			rest = append(rest, p.Name)
		}
	}
	if len(rest) == 0 {
		return r, nil
	}
	text, err := json.MarshalIndent(policy(rest), "", "  ")
	r.Policy, r.HowToApply = string(text), howToApply
	return r, err
}
