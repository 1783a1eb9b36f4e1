package capi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/machinegraph/machinegraph/cleanup"
)

// The reasons of outcomes and events. The Deleting condition of an [Adapter]
// has the [cleanup.Reason] of the main cause.
const (
	ReasonCreating        = "Creating"
	ReasonWaitingToCreate = "WaitingToCreate" // leftovers are being cleared, or the cloud could not be read
	ReasonCreateBlocked   = "CreateBlocked"
	ReasonCreateFailed    = "CreateFailed"
	ReasonVMFailed        = "VMFailed"
	ReasonVMGone          = "VMGone"
	ReasonDuplicateVMs    = "DuplicateVMs"

	ReasonDeleting          = "Deleting"
	ReasonDeletionBlocked   = "DeletionBlocked"
	ReasonDeletionCompleted = "DeletionCompleted"
	ReasonStepFailed        = "StepFailed"

	// These say nothing about a VM that may be serving, so they go into no condition of its own.
	ReasonPaused      = "Paused"
	ReasonCloudUnread = "CloudUnread"

	// These are only events'.
	ReasonProviderIDRecovered = "ProviderIDRecovered"
	ReasonKept                = "Kept"
)

const (
	maxItems = 5
	// maxNote is below the 1,024 bytes that the API server takes in an event.
	maxNote = 1000
)

// Severity has the values of Cluster API's v1beta1 conditions.
type Severity string

// The severities.
const (
	SeverityInfo    Severity = "Info"    // time will cure it
	SeverityWarning Severity = "Warning" // something failed, and is tried again
	SeverityError   Severity = "Error"   // it needs a person
)

// Outcome is what a reconciler needs to know after a pass.
type Outcome struct {
	// Done says of a delete that all of the machine was read to be gone and every step
	// has finished, and of a create that the machine is up.
	Done bool
	// RetryAfter is for RequeueAfter. It is zero if Done is set or an error comes with it.
	RetryAfter time.Duration

	// Reason, Severity and Message are for a condition that is False. They change only
	// when the situation does. They are empty for a machine that is up.
	Reason   string
	Severity Severity
	Message  string
	// Events are new with this pass.
	Events []Event
	// ProviderID is set if the request lacked it. Store it in spec.providerID.
	ProviderID string
	// Result has the details of the teardown, or of the clearing before a create.
	Result cleanup.Result

	// note, if set, is the event's message, which may quote the cloud.
	note string
	// oneCall is set if the pass read only the VM, and so is cheap to repeat.
	needsPerson, oneCall bool
	generation           int64
}

// Event is for a Kubernetes event.
type Event struct {
	// Type is Normal or Warning.
	Type, Reason, Message string
}

func newEvent(warning bool, reason, message string) Event {
	if len(message) > maxNote {
		message = strings.ToValidUTF8(message[:maxNote], "") + "..."
	}
	if warning {
		return Event{corev1.EventTypeWarning, reason, message}
	}
	return Event{corev1.EventTypeNormal, reason, message}
}

// StoreProviderID puts the outcome's provider ID, if it has one, into a spec's field.
func (o Outcome) StoreProviderID(field **string) {
	if o.ProviderID != "" {
		*field = &o.ProviderID
	}
}

// Recorder is the part of client-go's record.EventRecorder that [Outcome.Record] uses.
type Recorder interface {
	Event(object runtime.Object, eventType, reason, message string)
}

// Record gives the events to a recorder.
func (o Outcome) Record(recorder Recorder, object runtime.Object) {
	for _, event := range o.Events {
		recorder.Event(object, event.Type, event.Reason, event.Message)
	}
}

// news returns the events that announce the outcome.
func (o Outcome) news() []Event {
	events := []Event{newEvent(o.Severity != SeverityInfo, o.Reason, cmp.Or(o.note, o.Message))}
	if o.Done && len(o.Result.Kept) > 0 {
		events = append(events, newEvent(false, ReasonKept, list(o.Result.Kept)))
	}
	return events
}

// summary says what holds a machine up. A changed condition sets off another
// reconcile, so it leaves out what differs from pass to pass: times, and the
// cloud's messages with their request IDs. Events carry those.
func summary(result cleanup.Result) string {
	var sentences []string
	if len(result.Blocked) > 0 {
		sentences = append(sentences, "Blocked: "+list(result.Blocked))
	}
	waits := slices.DeleteFunc(slices.Clone(result.Remaining), func(i cleanup.Item) bool { return i.Reason == cleanup.WaitDependency })
	if len(waits) > 0 {
		sentences = append(sentences, "Waiting: "+list(waits))
	}
	return strings.Join(sentences, ". ")
}

func list(items []cleanup.Item) string {
	var entries []string
	for _, item := range items {
		why := string(item.Reason)
		var cloud *cleanup.Error
		if errors.As(item.Err, &cloud) && cloud != nil && cloud.Code != "" {
			why += ", " + cloud.Code
		}
		entries = append(entries, fmt.Sprintf("%s (%s)", item.Label(), why))
	}
	slices.Sort(entries)
	if more := len(entries) - maxItems; more > 0 {
		entries = append(entries[:maxItems], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(entries, ", ")
}
