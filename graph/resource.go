package graph

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Kind is a kind of resource. Any non-empty string is one: a driver adds its
// own, such as a NAT rule or a trunk.
type Kind string

// The kinds that most clouds have.
const (
	VM   Kind = "vm"
	NIC  Kind = "nic"
	Disk Kind = "disk"
	IP   Kind = "ip"
)

// Ref identifies a resource. Refs are compared with ==, so a provider gives
// each resource one spelling.
type Ref struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
}

// String returns the kind and the ID.
func (r Ref) String() string { return string(r.Kind) + " " + r.ID }

// Compare orders refs by kind, then by ID.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.ID, other.ID))
}

// State says whether a resource exists and what it is doing.
type State string

// The states of a resource that was read and exists.
const (
	Creating State = "creating"
	Present  State = "present" // running, stopped or being updated
	Failed   State = "failed"  // its last operation failed
	Deleting State = "deleting"
)

// The states of a resource that is in the graph because something refers to it.
const (
	Gone    State = "gone"    // read, and found not to exist
	Unread  State = "unread"  // the read failed
	Skipped State = "skipped" // its kind is switched off; only its holder's record is known
	Outside State = "outside" // a holder that is no part of this machine, and was not read
)

// Exists reports whether the resource was read and found.
func (s State) Exists() bool { return s == Creating || s == Present || s == Failed || s == Deleting }

func (s State) valid() bool {
	return s.Exists() || s == Gone || s == Unread || s == Skipped || s == Outside
}

// Resource is what a provider saw of one resource: facts, and no verdict.
type Resource struct {
	Ref
	// Name is what people call it.
	Name string `json:"name,omitempty"`
	// UID tells it from an earlier or later resource with the same ID.
	UID   string `json:"uid,omitempty"`
	State State  `json:"state"`
	// CloudState is the cloud's own word for the state. On a Gone resource it
	// shows that the cloud still lists it as deleted.
	CloudState string `json:"cloudState,omitempty"`
	// Created is zero where the cloud does not tell.
	Created time.Time         `json:"created,omitzero"`
	Tags    map[string]string `json:"tags,omitempty"`
	// SizeGiB is a disk's.
	SizeGiB int64 `json:"sizeGiB,omitempty"`

	// Holds are its attachments. Each holder goes before it does.
	Holds []Hold `json:"holds,omitempty"`
	// After lists resources that must go first although they do not hold it,
	// such as a spot request that would bring a VM back.
	After []Ref `json:"after,omitempty"`

	Evidence Evidence `json:"evidence,omitzero"`

	// Protected is set when deletion protection is on.
	Protected bool `json:"protected,omitempty"`
	// Obstacle, if set, says what a person must do before it can be deleted.
	Obstacle string `json:"obstacle,omitempty"`
	// Locked is set if the obstacle is a lock, which is never the engine's to remove.
	Locked bool `json:"locked,omitempty"`
	// ClearingCascade is set while an update that clears its cascade flags is
	// unfinished: the flags that a read shows may yet be taken back.
	ClearingCascade bool `json:"clearingCascade,omitempty"`
	// Updating is set while some other update is unfinished that could be clearing them.
	Updating bool `json:"updating,omitempty"`
	// DeleteStarted is when its delete began, where the cloud tells.
	DeleteStarted time.Time `json:"deleteStarted,omitzero"`
	// DeleteFailure is why its last delete failed, where the cloud tells.
	DeleteFailure string `json:"deleteFailure,omitempty"`

	// ProviderID is a VM's Kubernetes provider ID, in the machine's convention.
	ProviderID string `json:"providerID,omitempty"`
	// CreateFailed is set on a Failed VM that never came up.
	CreateFailed bool `json:"createFailed,omitempty"`
	// GraceSeconds is how long a VM is configured to take over shutting down.
	GraceSeconds int64 `json:"graceSeconds,omitempty"`
}

// Hold is an attachment, seen from the resource that is attached.
type Hold struct {
	Holder Ref `json:"holder"`
	// Slot is the place of the attachment: a device name or a LUN.
	Slot string `json:"slot,omitempty"`
	// Cascade is set if the cloud deletes the resource with its holder.
	Cascade bool `json:"cascade,omitempty"`
	// MayCascade is set if the flag is on a holder that was not read.
	MayCascade bool `json:"mayCascade,omitempty"`
	// CreatedWith is set if the call that made the holder made the resource too.
	CreatedWith bool `json:"createdWith,omitempty"`
	// NameFits is set if the machine's convention gives a resource in this slot
	// this name. Unlike [Evidence.ExpectedName], that holds only while it is attached.
	NameFits bool `json:"nameFits,omitempty"`
}

// Evidence is what speaks for and against a resource being the machine's.
// Each string, if set, names what was seen, for the explanation.
type Evidence struct {
	// OwnerTags: it bears all of the owner's tags.
	OwnerTags bool `json:"ownerTags,omitempty"`
	// ExpectedName: its name is exactly one that the spec or the convention implies.
	ExpectedName bool `json:"expectedName,omitempty"`
	// Claimed: the caller's spec itself names it.
	Claimed bool `json:"claimed,omitempty"`
	// Recorded: the driver stored its unique id when it made it for this machine.
	Recorded bool `json:"recorded,omitempty"`
	// MachineTag: a tag of the convention holds this machine's name.
	MachineTag bool `json:"machineTag,omitempty"`
	// NamedByProviderID: it is the VM that the machine's provider ID names.
	NamedByProviderID bool `json:"namedByProviderID,omitempty"`
	// TiedTo is a resource whose unique id this one bears, in a tag or a field.
	TiedTo Ref `json:"tiedTo,omitzero"`
	// Findable: the provider found it without following an attachment, so it
	// will find it again once its holders have gone.
	Findable bool `json:"findable,omitempty"`

	// PersistentVolume: it bears a mark of a Kubernetes volume.
	PersistentVolume string `json:"persistentVolume,omitempty"`
	// ManagedBy: a cloud service manages it.
	ManagedBy string `json:"managedBy,omitempty"`
	// OtherOwner: it bears the tags of other clusters, each as key=value, joined by ", ".
	OtherOwner string `json:"otherOwner,omitempty"`
	// Doubt: it is a VM that may be the machine's, although nothing proves it. This says why.
	Doubt string `json:"doubt,omitempty"`
	// CopyOf: it is a disk made from a snapshot, a backup or another disk, whose tags it may have inherited.
	CopyOf string `json:"copyOf,omitempty"`
	// Retainable: on this cloud a spec retains such a resource by switching its cascade off.
	Retainable bool `json:"retainable,omitempty"`
	// Borrowable: the convention puts its tags on users' own resources of this
	// kind too, so only a cascade flag or a claim tells them apart.
	Borrowable bool `json:"borrowable,omitempty"`
}

// Label returns the kind and the name, or the ID if there is no name.
func (r Resource) Label() string { return string(r.Kind) + " " + cmp.Or(r.Name, r.ID) }

// Predecessors returns what must go before r: its holders, then After.
func (r Resource) Predecessors() []Ref {
	refs := make([]Ref, 0, len(r.Holds)+len(r.After))
	for _, hold := range r.Holds {
		refs = append(refs, hold.Holder)
	}
	return append(refs, r.After...)
}

func (r Resource) clone() Resource {
	r.Tags = maps.Clone(r.Tags)
	r.Holds = slices.Clone(r.Holds)
	r.After = slices.Clone(r.After)
	return r
}
