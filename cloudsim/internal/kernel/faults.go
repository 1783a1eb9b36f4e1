package kernel

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/machinegraph/machinegraph/cloudsim"
)

type injected struct {
	cloudsim.Fault
	salt string
}

func (f front) Inject(faults ...cloudsim.Fault) (remove func()) {
	var added []*injected
	f.k.Do(func() {
		for _, fault := range faults {
			f.k.injected++
			added = append(added, &injected{Fault: fault, salt: strconv.Itoa(f.k.injected)})
		}
		f.k.faults = append(f.k.faults, added...)
	})
	return func() {
		f.k.Do(func() {
			f.k.faults = slices.DeleteFunc(f.k.faults, func(i *injected) bool { return slices.Contains(added, i) })
		})
	}
}

// Denies reports whether the faults would deny a call for want of this permission. It serves a cloud's permission query.
func (k *Kernel) Denies(permission string) bool {
	sum, _ := k.effects(cloudsim.Call{Time: k.now, Operation: permission})
	return sum.Refuse != nil && sum.Refuse.Cause == cloudsim.CauseDenied
}

// effects merges the faults that match a call.
func (k *Kernel) effects(call cloudsim.Call) (sum cloudsim.Fault, matched bool) {
	for _, fault := range k.faults {
		salted := call
		salted.Dice = mix(call.Dice, fault.salt)
		if fault.When != nil && !fault.When(salted) {
			continue
		}
		matched = true
		sum.Refuse = cmp.Or(sum.Refuse, fault.Refuse)
		sum.FailOperation = cmp.Or(sum.FailOperation, fault.FailOperation)
		sum.Takes = cmp.Or(sum.Takes, fault.Takes)
		sum.LandAfter = cmp.Or(sum.LandAfter, fault.LandAfter)
		sum.NoEffect = sum.NoEffect || fault.NoEffect
		sum.DropRequest = sum.DropRequest || fault.DropRequest
		sum.LoseReply = sum.LoseReply || fault.LoseReply
		sum.Before = chain(sum.Before, fault.Before)
		sum.After = chain(sum.After, fault.After)
	}
	return sum, matched
}

func chain(first, second func()) func() {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return func() { first(); second() }
}

// Worded fills the fields that a failure leaves empty from a cloud's wording
// for its cause.
func Worded(f cloudsim.Failure, wording func(cloudsim.Cause) cloudsim.Failure) cloudsim.Failure {
	f.Cause = cmp.Or(f.Cause, cloudsim.CauseInternal)
	usual := wording(f.Cause)
	f.Status = cmp.Or(f.Status, usual.Status)
	f.Code = cmp.Or(f.Code, usual.Code)
	f.Message = cmp.Or(f.Message, usual.Message)
	f.RetryAfter = cmp.Or(f.RetryAfter, usual.RetryAfter)
	return f
}
