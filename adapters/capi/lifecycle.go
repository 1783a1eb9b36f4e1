package capi

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/metrics"
)

// Settings configure a [Lifecycle]. The zero value works.
type Settings struct {
	// Options configure the engine, which all reconciles share.
	Options []cleanup.Option
	// Metrics, if set, gets the series of package [metrics].
	Metrics prometheus.Registerer
	// TracerProvider makes the spans. If it is nil, that of the span in the reconcile's context does.
	TracerProvider trace.TracerProvider
	// Clock replaces the real one, for the engine too.
	Clock cleanup.Clock
}

// Lifecycle deletes and creates machines for a reconciler that does its own
// patching. It neither reads from Kubernetes nor writes to it. It is safe for
// concurrent use on different machines; a controller keeps one.
type Lifecycle struct {
	engine *cleanup.Engine
	traces trace.TracerProvider
	now    func() time.Time
	memory memory
}

// NewLifecycle returns a Lifecycle. It does no I/O.
func NewLifecycle(settings Settings) (*Lifecycle, error) {
	l := &Lifecycle{traces: settings.TracerProvider, now: time.Now}
	options := slices.Concat([]cleanup.Option{cleanup.WithLogger(slog.New(contextLog{}))}, settings.Options)
	if settings.Clock != nil {
		l.now, options = settings.Clock.Now, append(options, cleanup.WithClock(settings.Clock))
	}
	if settings.Metrics != nil {
		hook, err := metrics.Register(settings.Metrics)
		if err != nil {
			return nil, fmt.Errorf("capi: %w", err)
		}
		options = append(options, cleanup.WithHook(hook))
	}
	var err error
	if l.engine, err = cleanup.NewShared(options...); err != nil {
		return nil, fmt.Errorf("capi: %w", err)
	}
	return l, nil
}

// Request is the machine that a reconcile is about.
type Request struct {
	// Object is the InfraMachine, or nil. It is only read: for spec.providerID, its
	// UID, its annotations, when it was deleted, and whether it has changed.
	Object client.Object
	// Provider may be made anew for each reconcile.
	Provider cleanup.Provider
	// Machine is as the providers' CAPIMachine functions return it. Object fills in
	// the ProviderID, UID and LastCreate that it lacks.
	Machine cleanup.Machine

	// Before are run in order, and the teardown begins once all have finished. After
	// are run in order once the VM has gone. Only Delete runs them.
	Before, After []Step

	// untilSaved spares a VM for as long as the request lacks its provider ID.
	untilSaved bool
}

// pass is one call of Delete or Create.
type pass struct {
	Request
	*progress
	object view
	// machine is Machine, completed.
	machine cleanup.Machine
	engine  *cleanup.Engine
	tracer  trace.Tracer
	now     func() time.Time
}

// run does what Delete and Create share: pausing, backing off, tracing, and events only for news.
func (l *Lifecycle) run(ctx context.Context, verb string, request Request, work func(context.Context, *pass) (Outcome, error)) (outcome Outcome, err error) {
	p, err := l.newPass(ctx, request)
	if err != nil {
		return Outcome{}, err
	}
	if why := pausingAnnotation(p.object.annotations); why != "" {
		return Outcome{RetryAfter: pausedRetry, Reason: ReasonPaused, Severity: SeverityInfo, Message: why}, nil
	}
	key := fmt.Sprintf("%s %q %q %q %q", verb, request.Provider.Scope().Key, p.machine.Owner, p.machine.Name, p.machine.UID)
	p.progress = l.memory.load(key, p.now())
	version := fmt.Sprint(p.object.digest, request.Machine)
	if outcome, ok := p.backingOff(version, p.now()); ok {
		return outcome, nil
	}

	ctx, span := p.tracer.Start(ctx, "machinegraph."+verb, trace.WithAttributes(machineAttribute.String(p.machine.Name)))
	defer func() {
		span.SetAttributes(outcomeAttributes(outcome)...)
		endSpan(span, err)
	}()
	if outcome, err = work(ctx, p); outcome.Reason != "" {
		outcome = p.conclude(outcome, err != nil, version, p.now())
	}
	outcome.generation = p.object.generation
	if outcome.Done {
		l.memory.forget(key)
	} else {
		l.memory.store(key, p.progress, p.now())
	}
	return outcome, err
}

func (l *Lifecycle) newPass(ctx context.Context, request Request) (p *pass, err error) {
	if l == nil || l.engine == nil {
		return nil, fmt.Errorf("%w: capi: the Lifecycle was not made by NewLifecycle", cleanup.ErrBadInput)
	}
	if request.Provider == nil {
		return nil, fmt.Errorf("%w: capi: the request has no provider", cleanup.ErrBadInput)
	}
	if err := checkSteps(slices.Concat(request.Before, request.After)); err != nil {
		return nil, err
	}
	p = &pass{Request: request, machine: request.Machine, now: l.now, tracer: l.tracer(ctx)}
	if value := reflect.ValueOf(request.Object); value.Kind() == reflect.Pointer && value.IsNil() {
		return nil, fmt.Errorf("%w: capi: the object is a nil %T", cleanup.ErrBadInput, request.Object)
	}
	if p.object, err = viewOf(request.Object); err != nil {
		return nil, err
	}
	m := &p.machine
	m.ProviderID, m.UID, m.AllInstances = cmp.Or(m.ProviderID, p.object.providerID), cmp.Or(m.UID, p.object.uid), true
	if m.LastCreate.IsZero() {
		m.LastCreate = p.object.providerIDWritten
	}
	p.Provider = traced{request.Provider, p.tracer}
	p.engine, err = l.engine.With(p.Provider)
	return p, err
}
