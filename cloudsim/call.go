package cloudsim

import "time"

// Verb says what a call does, in words that fit every cloud.
type Verb string

// The verbs.
const (
	Create Verb = "create"
	Read   Verb = "read" // of resources that the call names
	List   Verb = "list" // of all resources, or of those that match a filter
	Update Verb = "update"
	Delete Verb = "delete"
	Poll   Verb = "poll" // a read of a long-running operation
)

// Writes reports whether calls with this verb can change the cloud.
func (v Verb) Writes() bool { return v == Create || v == Update || v == Delete }

// Kind is a kind of resource. A simulator may declare more.
type Kind string

// The kinds that several clouds have.
const (
	VM        Kind = "vm"
	NIC       Kind = "nic"
	Disk      Kind = "disk"
	IP        Kind = "ip"
	Operation Kind = "operation"
)

// Call is one request to a simulator.
type Call struct {
	Time time.Time
	Verb Verb
	Kind Kind
	// Operation is the call's name in its cloud's permission system, such as
	// Microsoft.Compute/disks/delete, ec2:DeleteVolume or compute.disks.delete.
	Operation string
	// AlsoNeeds lists further permissions that the cloud checks for this call.
	AlsoNeeds []string
	// Targets are the names or identifiers that the call is about. For a
	// filtered list they are the filter's values.
	Targets []string
	// Forced is set on a delete that asks to skip the orderly shutdown.
	Forced bool
	// Attempt counts the calls with this Operation and these Targets, from 1. Calls
	// for zonal and for regional disks, which have one Operation, are counted apart.
	Attempt int
	// Dice is a random number fixed by the seed, Operation, Targets and Attempt.
	Dice uint64

	// The rest is the outcome, which is not yet known when a [Match] runs.

	// Status is the HTTP status, or 0 if the request never arrived.
	Status int
	// Code is the cloud's error code, if the answer was an error.
	Code string
	// Throttled is set when a rate limit refused the call.
	Throttled bool
	// Faulted is set when an injected fault matched.
	Faulted bool
	// Unknown is set when the simulator does not model the request, which it
	// then answers with status 501.
	Unknown bool
}
