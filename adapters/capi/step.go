package capi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/machinegraph/machinegraph/cleanup"
)

// Step is work of the provider's own around a teardown, such as leaving a load balancer.
type Step struct {
	// Name is for messages, events and spans.
	Name string
	// Run returns nil once the work is finished, and [NotYet] rather than wait. The
	// provider ID is empty if the machine is not known to have had a VM.
	//
	// Nothing is stored about a step. After a restart it runs again, perhaps when the
	// VM has gone, so it must succeed when there is nothing left for it to do.
	Run func(ctx context.Context, providerID string) error
	// Optional makes a failure a warning event that holds nothing up.
	Optional bool
}

// NotYet returns the error by which a [Step] or a create function says that its work
// goes on, and when to call it again. Any error with a method RequeueAfter that
// gives a positive time.Duration says the same, as CAPZ's transient ones do.
func NotYet(after time.Duration) error { return notYetError(max(after, time.Second)) }

type notYetError time.Duration

func (notYetError) Error() string                 { return "not done yet" }
func (e notYetError) RequeueAfter() time.Duration { return time.Duration(e) }

// delayOf returns zero unless err means "not done yet".
func delayOf(err error) time.Duration {
	var waiting interface{ RequeueAfter() time.Duration }
	if errors.As(err, &waiting) {
		return max(waiting.RequeueAfter(), 0)
	}
	return 0
}

func checkSteps(steps []Step) error {
	for i, step := range steps {
		if step.Name == "" || step.Run == nil {
			return fmt.Errorf("%w: capi: step %d (%q) needs both a name and a function", cleanup.ErrBadInput, i+1, step.Name)
		}
	}
	return nil
}

// runSteps goes on after the steps that have finished. The outcome has no reason if all have.
func (p *pass) runSteps(ctx context.Context, steps []Step, finished *int) (o Outcome, _ error) {
	for ; *finished < len(steps); *finished++ {
		step := steps[*finished]
		stepCtx, span := p.tracer.Start(ctx, "machinegraph.Step", trace.WithAttributes(stepAttribute.String(step.Name)))
		err := step.Run(stepCtx, p.machine.ProviderID)
		if delay := delayOf(err); delay > 0 {
			span.End()
			o.RetryAfter, o.Reason, o.Severity, o.Message = delay, ReasonDeleting, SeverityInfo, "Waiting: "+step.Name
			o.note = o.Message + ": " + err.Error()
			return o, nil
		}
		if endSpan(span, err); err == nil {
			continue
		}
		err = fmt.Errorf("%s: %w", step.Name, err)
		if !step.Optional || ctx.Err() != nil {
			o.Reason, o.Severity, o.Message, o.note = ReasonStepFailed, SeverityWarning, "Failed: "+step.Name+"; the events say why", err.Error()
			return o, err
		}
		o.Events = append(o.Events, newEvent(true, ReasonStepFailed, err.Error()))
	}
	return o, nil
}
