package cleanup

import (
	"github.com/machinegraph/machinegraph/cleanup/internal/ownership"
	"github.com/machinegraph/machinegraph/cleanup/internal/planner"
)

// Reason says why a resource is owned, kept, waiting or blocked. Reasons are
// CamelCase and stable, so they serve as condition reasons and metric labels.
type Reason string

// Why a resource is the machine's.
const (
	OwnedByMark       Reason = ownership.OwnedByMark       // it bears the machine mark
	OwnedByName       Reason = ownership.OwnedByName       // the owner's tags and an exact expected name
	OwnedByTag        Reason = ownership.OwnedByTag        // the owner's tags and a per-machine tag
	OwnedByProviderID Reason = ownership.OwnedByProviderID // the owner's tags, and the provider ID names it
	OwnedByRecord     Reason = ownership.OwnedByRecord     // the driver stored its unique id when it made it
	OwnedByTie        Reason = ownership.OwnedByTie        // it bears the unique id of something owned
	OwnedBySpec       Reason = ownership.OwnedBySpec       // attached to something owned, and the spec names it
	OwnedByCascade    Reason = ownership.OwnedByCascade    // something owned has it set to cascade
	OwnedEarlier      Reason = ownership.OwnedEarlier      // an earlier pass showed this very resource to be owned
)

// Why a resource is kept.
const (
	KeptByCaller         Reason = ownership.KeptByCaller
	KeptByMark           Reason = ownership.KeptByMark
	KeptPersistentVolume Reason = ownership.KeptPersistentVolume
	KeptManaged          Reason = ownership.KeptManaged
	KeptHeldByOther      Reason = ownership.KeptHeldByOther
	KeptOtherOwner       Reason = ownership.KeptOtherOwner
	KeptOtherMachine     Reason = ownership.KeptOtherMachine  // it bears another machine's mark
	KeptOtherInstance    Reason = ownership.KeptOtherInstance // it is not tied to the VM that the provider ID names
	KeptRetained         Reason = ownership.KeptRetained      // its cascade is off, which is how a spec retains it
	KeptMaybeRetained    Reason = ownership.KeptMaybeRetained // it outlived its VM, and a spec may have meant it to
	KeptKindOff          Reason = planner.KeptKindOff
	KeptHasVM            Reason = planner.KeptHasVM      // the machine has a VM, and only leftovers were asked for
	KeptUnproven         Reason = ownership.KeptUnproven // nothing shows it to be the machine's
)

// What a resource waits for. Time cures these.
const (
	WaitDeleting    Reason = planner.WaitDeleting
	WaitDependency  Reason = ownership.WaitDependency // something else must go, or be read, first
	WaitDetaching   Reason = planner.WaitDetaching    // its holder is gone, and the cloud has not let go of it yet
	WaitPreparing   Reason = planner.WaitPreparing    // a mark, a cascade flag or protection is being changed
	WaitBusy        Reason = planner.WaitBusy
	WaitReserved    Reason = planner.WaitReserved
	WaitThrottled   Reason = planner.WaitThrottled
	WaitUnavailable Reason = planner.WaitUnavailable
	WaitRetrying    Reason = planner.WaitRetrying // a call or an operation failed, and will be repeated
	WaitCreate      Reason = planner.WaitCreate
	WaitSettling    Reason = planner.WaitSettling // the cloud may not show a recent create yet
)

// Why a resource is blocked. These need a person.
const (
	BlockedDenied        Reason = planner.BlockedDenied
	BlockedLocked        Reason = planner.BlockedLocked
	BlockedProtected     Reason = planner.BlockedProtected
	BlockedRefused       Reason = planner.BlockedRefused
	BlockedNotOwned      Reason = planner.BlockedNotOwned      // the machine's VM may not be deleted
	BlockedWouldCascade  Reason = planner.BlockedWouldCascade  // deleting it would take a kept resource along
	BlockedKeepMark      Reason = planner.BlockedKeepMark      // a kept resource would look owned without it
	BlockedForceWithheld Reason = planner.BlockedForceWithheld // the VM is stuck, and the policy forbids force
	BlockedOverdue       Reason = planner.BlockedOverdue       // a wait has outlasted the limit
)

// Why a sweep spares a machine that is not live.
const (
	SparedTooYoung    Reason = planner.SparedTooYoung
	SparedNotAsListed Reason = planner.SparedNotAsListed // a direct read found more than the listing did
	SparedCreating    Reason = planner.SparedCreating    // this process is creating it
)

// What a note is about.
const (
	NoteMarkRefused    Reason = planner.NoteMarkRefused
	NoteForceRefused   Reason = planner.NoteForceRefused
	NoteNoSettleWindow Reason = planner.NoteNoSettleWindow
	NoteKeepUnmatched  Reason = planner.NoteKeepUnmatched // an entry of Keep names nothing that the VM has
	NoteUnchecked      Reason = planner.NoteUnchecked     // the provider could not check something
)
