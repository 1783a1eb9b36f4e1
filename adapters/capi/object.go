package capi

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinegraph/machinegraph/cleanup"
)

// fieldOwner is a manager of its own, so that managedFields dates the provider ID.
const fieldOwner = client.FieldOwner("machinegraph")

// object is an InfraMachine as the API server has it. Every write is conditional
// on that version, and is repeated on the caller's copy.
type object struct {
	InfraMachine
	callers InfraMachine
	config  Config
}

// load returns nil if the object has gone, or another has taken its name.
func (a *Adapter) load(ctx context.Context, target Target) (*object, error) {
	if a == nil || a.lifecycle == nil {
		return nil, fmt.Errorf("%w: capi: the adapter was not made by New", cleanup.ErrBadInput)
	}
	value := reflect.ValueOf(target.Object)
	if value.Kind() != reflect.Pointer || value.IsNil() || target.Provider == nil {
		return nil, fmt.Errorf("%w: capi: a target needs a pointer to its object, and a provider", cleanup.ErrBadInput)
	}
	fresh, _ := reflect.New(value.Type().Elem()).Interface().(InfraMachine) // It has the caller's type.
	if err := a.config.Reader.Get(ctx, client.ObjectKeyFromObject(target.Object), fresh); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if fresh.GetUID() != target.Object.GetUID() {
		return nil, nil
	}
	return &object{InfraMachine: fresh, callers: target.Object, config: a.config}, nil
}

// write applies a change, and sends it with patch.
func (o *object) write(change func(InfraMachine) error, patch func(client.Patch) error) error {
	before, _ := o.DeepCopyObject().(client.Object)
	if err := change(o.InfraMachine); err != nil {
		return err
	}
	if !reflect.DeepEqual(before, o.InfraMachine) {
		if err := patch(client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
		// A stale copy keeps its version, so that an update of it still conflicts.
		if o.callers.GetResourceVersion() == before.GetResourceVersion() {
			o.callers.SetResourceVersion(o.GetResourceVersion())
		}
	}
	return change(o.callers)
}

func (o *object) patch(ctx context.Context, change func(InfraMachine) error) error {
	return o.write(change, func(p client.Patch) error { return o.config.Client.Patch(ctx, o.InfraMachine, p, fieldOwner) })
}

// setConditions reports whether anything was new.
func (o *object) setConditions(ctx context.Context, wanted ...metav1.Condition) (changed bool, err error) {
	err = o.write(func(m InfraMachine) error {
		conditions := slices.Clone(m.GetConditions())
		for _, condition := range wanted {
			condition.ObservedGeneration = o.GetGeneration()
			meta.SetStatusCondition(&conditions, condition)
		}
		m.SetConditions(conditions)
		return nil
	}, func(p client.Patch) error {
		changed = true
		return o.config.Client.Status().Patch(ctx, o.InfraMachine, p, fieldOwner)
	})
	return changed && err == nil, err
}

// saveProviderID fails unless the API server has stored the ID.
func (o *object) saveProviderID(ctx context.Context, id string) error {
	field, err := json.Marshal(map[string]map[string]string{"spec": {"providerID": id}})
	if err != nil {
		return err
	}
	if err := o.patch(ctx, func(m InfraMachine) error { return json.Unmarshal(field, m) }); err != nil {
		return fmt.Errorf("save the provider ID: %w", err)
	}
	if stored, err := viewOf(o.InfraMachine); err != nil || stored.providerID != id {
		return fmt.Errorf("%w: capi: %T does not store spec.providerID", cleanup.ErrBadInput, o.InfraMachine)
	}
	return nil
}

// request leaves all that the object can tell to the object.
func (o *object) request(target Target) Request {
	m := target.Machine
	m.ProviderID, m.UID, m.LastCreate = "", "", time.Time{}
	return Request{Object: o.InfraMachine, Provider: target.Provider, Machine: m, untilSaved: true}
}

func (o *object) record(events []Event) {
	if o.config.Recorder == nil {
		return
	}
	action := "Create"
	if o.GetDeletionTimestamp() != nil {
		action = "Delete"
	}
	for _, event := range events {
		o.config.Recorder.Eventf(o.InfraMachine, nil, event.Type, event.Reason, action, "%s", event.Message)
	}
}
