package capi

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/machinegraph/machinegraph/cleanup"
)

const (
	tracerName = "github.com/machinegraph/machinegraph/adapters/capi"

	machineAttribute  attribute.Key = "machinegraph.machine"
	doneAttribute     attribute.Key = "machinegraph.done"
	reasonAttribute   attribute.Key = "machinegraph.reason"
	stepAttribute     attribute.Key = "machinegraph.step"
	verbAttribute     attribute.Key = "machinegraph.verb"
	resourceAttribute attribute.Key = "machinegraph.resources"
)

func (l *Lifecycle) tracer(ctx context.Context) trace.Tracer {
	if l.traces != nil {
		return l.traces.Tracer(tracerName)
	}
	return trace.SpanFromContext(ctx).TracerProvider().Tracer(tracerName)
}

func outcomeAttributes(o Outcome) []attribute.KeyValue {
	return []attribute.KeyValue{doneAttribute.Bool(o.Done), reasonAttribute.String(o.Reason)}
}

func endSpan(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}

// traced gives each call to a provider a span, under which those of its SDK fall.
type traced struct {
	cleanup.Provider
	tracer trace.Tracer
}

func (p traced) Unwrap() cleanup.Provider { return p.Provider }

func (p traced) Observe(ctx context.Context, queries []cleanup.Query) []cleanup.Observation {
	ctx, span := p.tracer.Start(ctx, "machinegraph.Observe")
	var err error
	defer func() { endSpan(span, err) }()
	all := p.Provider.Observe(ctx, queries)
	for _, seen := range all {
		err = errors.Join(err, seen.Err)
		for _, gap := range seen.Gaps {
			err = errors.Join(err, gap.Err)
		}
	}
	return all
}

func (p traced) Apply(ctx context.Context, actions []cleanup.Action) []cleanup.Outcome {
	var verb cleanup.Verb
	var resources []string
	for _, action := range actions {
		verb, resources = action.Verb, append(resources, action.Resource.Label())
	}
	ctx, span := p.tracer.Start(ctx, "machinegraph.Apply",
		trace.WithAttributes(verbAttribute.String(string(verb)), resourceAttribute.StringSlice(resources)))
	var err error
	defer func() { endSpan(span, err) }()
	outcomes := p.Provider.Apply(ctx, actions)
	for _, outcome := range outcomes {
		err = errors.Join(err, outcome.Err)
	}
	return outcomes
}
