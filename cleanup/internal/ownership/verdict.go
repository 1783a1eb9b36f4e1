package ownership

// The answers to "whose is it?".
const (
	Undecided = "undecided"
	Owned     = "owned"
	Kept      = "kept"
)

// The rules, which package cleanup documents as reasons.
const (
	OwnedByMark          = "MachineMark"
	OwnedByName          = "ExpectedName"
	OwnedByTag           = "MachineTag"
	OwnedByProviderID    = "ProviderID"
	OwnedByRecord        = "RecordedID"
	OwnedByTie           = "TiedToInstance"
	OwnedBySpec          = "AttachedAsNamed"
	OwnedByCascade       = "Cascades"
	OwnedEarlier         = "SeenOwned"
	KeptByCaller         = "KeptByCaller"
	KeptByMark           = "KeepMark"
	KeptPersistentVolume = "PersistentVolume"
	KeptManaged          = "ManagedByService"
	KeptHeldByOther      = "HeldByOther"
	KeptOtherOwner       = "OtherOwner"
	KeptOtherMachine     = "OtherMachine"
	KeptOtherInstance    = "OtherInstance"
	KeptRetained         = "Retained"
	KeptMaybeRetained    = "MaybeRetained"
	KeptUnproven         = "Unproven"
	WaitDependency       = "Dependency"
)

// Verdict says whose a resource is, and by which rule.
type Verdict struct{ Ownership, Reason, Detail string }

func owned(reason, detail string) Verdict { return Verdict{Owned, reason, detail} }
func kept(reason, detail string) Verdict  { return Verdict{Kept, reason, detail} }
