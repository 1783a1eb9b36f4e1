package azuresim

// Switches holds the rules that public sources leave open. False is the
// likelier reading. A client should be correct under both.
type Switches struct {
	// ForceJoinsRunningDelete makes a forced delete wait for a plain one that
	// is under way, instead of replacing it.
	ForceJoinsRunningDelete bool
	// ForceWaitsForGracePeriod makes a forced delete sit out the VM's
	// terminate notification.
	ForceWaitsForGracePeriod bool
	// ForceLeavesNIC makes a forced delete ignore the cascade flag of NICs.
	ForceLeavesNIC bool
	// FailedDeleteReadsDeleting keeps a VM in Deleting, not Failed, after its
	// delete has failed.
	FailedDeleteReadsDeleting bool
	// FailedDeleteClearsMark lets a VM be updated again after its delete has failed.
	FailedDeleteClearsMark bool

	// CascadeEndsWithHolder removes what cascades at the same instant as its holder.
	CascadeEndsWithHolder bool
	// CascadeIgnoresLocks lets a cascade delete a locked resource, instead of
	// leaving it behind.
	CascadeIgnoresLocks bool
	// SlowNICCascade keeps a cascading NIC in use for about three minutes
	// after its VM has gone.
	SlowNICCascade bool
	// IPSurvivesNICDelete honours a public IP's cascade flag only when the NIC
	// itself goes by cascade.
	IPSurvivesNICDelete bool
	// EvictionDeletesOwnDisks makes an eviction take the OS disk and the disks
	// made with the VM, whatever their flags.
	EvictionDeletesOwnDisks bool

	// FailedCreateMakesNoDisks leaves a VM whose create failed naming disks
	// that never existed.
	FailedCreateMakesNoDisks bool
	// ImplicitDisksPredateVM dates the disks made with a VM a moment before
	// it, not a moment after.
	ImplicitDisksPredateVM bool
	// ImplicitDataDisksLackTags copies a VM's tags to its OS disk only.
	ImplicitDataDisksLackTags bool

	// BusyVMRefusesUpdates refuses an update while another operation runs,
	// instead of preempting that operation.
	BusyVMRefusesUpdates bool
	// FailedVMRefusesUpdates refuses all but a PUT or a DELETE of a Failed VM.
	FailedVMRefusesUpdates bool
	// UnfinishedUpdateIsUndone puts back the cascade flags that a VM or NIC
	// update changed, if that update fails or is preempted.
	UnfinishedUpdateIsUndone bool
	// PatchMergesDataDisks keeps the data disks that a PATCH omits, instead of
	// detaching them.
	PatchMergesDataDisks bool
	// OmittedDeleteOptionResets gives the default to a disk or NIC that a VM
	// update lists without a deleteOption, instead of keeping its flag.
	OmittedDeleteOptionResets bool
	// UpdatesPassPendingDetach accepts an update during a detach, unless it
	// asks for the same disk back.
	UpdatesPassPendingDetach bool
	// ForceDetachBlocksUpdates refuses VM updates after a forced detach.
	ForceDetachBlocksUpdates bool
	// AttachingDiskReadsFree shows a disk as unattached, and lets it be
	// deleted, until its attach has finished.
	AttachingDiskReadsFree bool

	// ReservationIsNotRestarted counts a NIC's reservation from the first
	// refused VM PUT, not from the latest.
	ReservationIsNotRestarted bool
	// ReservationShowsOnNIC makes a reserved NIC name the VM, which does not exist.
	ReservationShowsOnNIC bool
	// VMDeleteReservesNIC reserves the NICs that a deleted VM leaves.
	VMDeleteReservesNIC bool
	// MarkBlocksNICTags refuses a tag write on the NIC of a VM that is marked
	// for deletion.
	MarkBlocksNICTags bool
	// BusyNetworkAnswers429 words a conflict with a running Network operation
	// as 429 RetryableError, not 409 AnotherOperationInProgress.
	BusyNetworkAnswers429 bool
	// RepeatedNetworkDeleteConflicts refuses the DELETE of a NIC or public IP
	// that is being deleted, instead of joining that operation.
	RepeatedNetworkDeleteConflicts bool

	// MissingCodeIsNotFound words a missing resource as NotFound, not ResourceNotFound.
	MissingCodeIsNotFound bool
	// DeleteInMissingGroupSucceeds answers such a DELETE with 204, not 404.
	DeleteInMissingGroupSucceeds bool
	// DeletingGroupAllowsDeletes accepts a DELETE in a group that is being deleted.
	DeletingGroupAllowsDeletes bool
	// NamesVaryInCase varies the letter case of the name in a reference, and
	// not only that of its group.
	NamesVaryInCase bool

	// MissingResourceCostsTokens charges the resource provider's buckets, and
	// not only ARM's, for a call about something that does not exist.
	MissingResourceCostsTokens bool
	// ARMThrottleIsTooManyRequests words ARM's own 429 as TooManyRequests, not
	// SubscriptionRequestsThrottled.
	ARMThrottleIsTooManyRequests bool
	// ComputeThrottleIsWrapped puts Compute's 429 body under "error".
	ComputeThrottleIsWrapped bool
	// ComputeThrottleAsksLongWait makes Compute's 429 ask for 20 minutes, not
	// for the time until the next token.
	ComputeThrottleAsksLongWait bool
}
