package providertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func creates(g group) {
	for _, effect := range []Effect{RefuseCreate, FailCreate} {
		g.try("leftovers-of/"+string(effect)+"/do-not-block-the-retry", func(t *trial) { retries(t, effect) })
		g.try("leftovers-of/"+string(effect)+"/are-torn-down", func(t *trial) {
			b := t.birth("alpha", "worker")
			b.abort(effect)
			t.finish(t.engine(), b.machine)
			t.wantEmpty("when the result is Done")
		})
	}
	g.try("machine-that-exists-is-returned", returnsExisting)
	g.try("own-error-comes-back-untouched", func(t *trial) {
		own := errors.New("the driver's own")
		_, err := t.engine().Create(t.Context(), t.birth("alpha", "worker").machine, func(context.Context, cleanup.Attempt) (string, error) { return "", own })
		if err != own { //nolint:errorlint // It must not even be wrapped.
			t.Errorf("Create returns %v", err)
		}
	})
	g.try("nothing-is-cleared-once-an-id-is-recorded", clearsNothingOnceRecorded)
	g.try("provider-id-is-known-before-the-vm-is-ready", earlyProviderID)
	g.try("lost-reply-makes-no-twin", lostReply)
	g.try("failed-read-is-no-reason-to-create", func(t *trial) {
		b := t.birth("alpha", "worker")
		defer t.fail(Fault{Effect: Deny, Kind: graph.VM})()
		if creation, _ := t.engine().Create(t.Context(), b.machine, b.create); creation.Called || len(creation.Clearing.Blocked) == 0 {
			t.Errorf("not safe: Create gives %+v", creation)
		}
	})
	g.try("teardown-meets-create", teardownMeetsCreate)
	g.try("equal-names-of-two-owners", twoOwners)
	for _, after := range []time.Duration{100 * time.Millisecond, time.Second, 3 * time.Second, 7 * time.Second, 12 * time.Second} {
		g.try(fmt.Sprint("crash-after-", after), func(t *trial) { crashesInCreate(t, after) })
	}
	for _, late := range []time.Duration{time.Second, 45 * time.Second} {
		g.try(fmt.Sprint("vm-lands-after-", late), func(t *trial) {
			defer t.fail(Fault{Effect: LandLate, Takes: late})()
			crashesInCreate(t, t.Patience)
		})
	}
}

func retries(t *trial, effect Effect) {
	b := t.birth("alpha", "worker")
	left := slices.Concat(b.abort(effect), b.abort(effect))
	if status := t.inspect(b.machine).Status; status != cleanup.Leftovers && status != cleanup.Failed && status != cleanup.Deleting {
		t.Errorf("after a failed create the status is %s", status)
	}
	b.succeed()
	t.wantVMs(1)
	last := b.attempts[len(b.attempts)-1]
	for _, uid := range t.existing(left) {
		if !slices.ContainsFunc(last.Reusable, func(r graph.Resource) bool { return r.UID == uid }) {
			t.Errorf("not complete: %s was neither cleared nor offered for reuse", t.label(uid))
		}
	}
	t.finish(t.engine(), b.machine)
	t.wantEmpty("when the result is Done")
}

func returnsExisting(t *trial) {
	b := t.birth("alpha", "worker")
	providerID, made := b.succeed()
	calls := t.record()
	again, err := t.engine().Create(t.Context(), b.machine, b.create)
	if err != nil || again.Called || again.Status != cleanup.Present || again.ProviderID != providerID || again.RetryAfter != 0 {
		t.Errorf("Create gives %+v, %v; want %s, present", again, err, providerID)
	}
	if slices.ContainsFunc(calls(), func(call Call) bool { return call.Writes }) {
		t.Error("not safe: it wrote to the cloud")
	}
	t.wantUntouched(made)
}

func clearsNothingOnceRecorded(t *trial) {
	b := t.birth("alpha", "worker")
	providerID, _ := b.succeed()
	t.finish(t.engine(), b.machine)
	left := b.abort(RefuseCreate)
	b.machine.ProviderID, b.attempts = providerID, nil
	if _, err := b.try(t.restarted); !errors.Is(err, cleanup.ErrVanished) || len(b.attempts) > 0 {
		t.Errorf("Create returns %v, after %d calls of the function", err, len(b.attempts))
	}
	t.wantUntouched(left)
}

// inBackground starts a create, and returns a function that waits for it.
func (b *birth) inBackground(ctx context.Context, engine *cleanup.Engine) (wait func() (cleanup.Creation, error)) {
	var creation cleanup.Creation
	var err error
	started, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		creation, err = engine.Create(ctx, b.machine, func(ctx context.Context, attempt cleanup.Attempt) (string, error) {
			if len(b.attempts) == 0 {
				close(started)
			}
			return b.create(ctx, attempt)
		})
	}()
	select {
	case <-started:
	case <-done:
	}
	return func() (cleanup.Creation, error) { <-done; return creation, err }
}

// earlyProviderID is kubernetes-sigs/cluster-api#11985: nobody has recorded the ID of a VM that is not ready.
func earlyProviderID(t *trial) {
	b := t.birth("alpha", "worker")
	defer t.fail(Fault{Effect: Slow, Writes: true, Kind: graph.VM, Takes: t.Slow * 4 / 3})()
	wait := b.inBackground(t.Context(), t.engine())
	time.Sleep(t.Slow)
	early := t.inspect(b.machine)
	other, otherErr := t.engine().Create(t.Context(), b.machine, func(context.Context, cleanup.Attempt) (string, error) { return "", errors.New("called") })
	creation, err := wait()
	if err != nil || early.Status != cleanup.Creating || early.ProviderID != creation.ProviderID {
		t.Errorf("Inspect gave %s and %q; the create gave %q, %v", early.Status, early.ProviderID, creation.ProviderID, err)
	}
	if otherErr != nil || other.RetryAfter == 0 || other.ProviderID != creation.ProviderID {
		t.Errorf("another process's Create gave %+v, %v", other, otherErr)
	}
}

func lostReply(t *trial) {
	b := t.birth("alpha", "worker")
	repair := t.fail(Fault{Effect: LoseReply, Writes: true, Kind: graph.VM})
	if _, err := b.try(t.restarted); err == nil {
		t.Fatal("the create's reply was not lost")
	}
	repair()
	b.succeed() // At once, before searches show the first VM.
	t.wantVMs(1)
}

// teardownMeetsCreate is gardener/machine-controller-manager#1036, with a view of the engine for each request.
func teardownMeetsCreate(t *trial) {
	b, engine := t.birth("alpha", "worker"), t.engine()
	view := func() *cleanup.Engine {
		view, err := engine.With(t.provider())
		t.must("Engine.With", err)
		return view
	}
	wait := b.inBackground(t.Context(), view())
	if cause, _ := t.step(view(), Made{Machine: b.machine}).Cause(); cause.Reason != cleanup.WaitCreate {
		t.Errorf("a teardown in mid-create waits for %q", cause.Reason)
	}
	created, err := wait()
	if err != nil {
		t.Errorf("the create was disturbed: %v", err)
	}
	if creation, err := view().Create(t.Context(), b.machine, b.create); !errors.Is(err, cleanup.ErrTearingDown) || creation.Called {
		t.Errorf("a create in mid-teardown gives %+v, %v", creation, err)
	}
	recovered := b.machine
	recovered.ProviderID, recovered.AllInstances = created.ProviderID, true
	t.finish(view(), recovered)
	t.wantEmpty("when the result is Done")

	// The name is free again, and its token is spent.
	if creation, err := b.try(view); err != nil || !creation.Called {
		t.Errorf("a create after the teardown gives %+v, %v", creation, err)
	}
	t.wantVMs(1)
}

func twoOwners(t *trial) {
	b, other, engine := t.birth("alpha", "worker"), t.birth("beta", "worker"), t.engine()
	wait := b.inBackground(t.Context(), engine)
	if cause, _ := t.step(engine, Made{Machine: other.machine}).Cause(); strings.Contains(cause.Detail, "this process") {
		t.Errorf("another owner's teardown waits for this process's create: %v", cause)
	}
	if _, err := wait(); err != nil {
		t.Errorf("the create was disturbed: %v", err)
	}
	t.finish(engine, other.machine)
	time.Sleep(t.Quiet)
	if status := t.inspect(b.machine).Status; status != cleanup.Present {
		t.Errorf("not safe: the machine is %s", status)
	}
}

// crashesInCreate abandons an engine in mid-create. The next knows only when the machine was deleted.
func crashesInCreate(t *trial, after time.Duration) {
	b := t.birth("alpha", "worker")
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	wait := b.inBackground(ctx, t.engine())
	defer time.AfterFunc(after, crash).Stop()
	_, _ = wait()

	b.machine.LastCreate = time.Now()
	t.finish(t.engine(), b.machine)
	t.wantEmpty("when the result is Done")
	time.Sleep(t.Quiet)
	t.wantEmpty("afterwards")
}
