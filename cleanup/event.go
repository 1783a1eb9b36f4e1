package cleanup

import (
	"context"
	"log/slog"
	"time"
)

// EventType says what an [Event] reports. Later releases may add types.
type EventType string

// The event types.
const (
	// EventObserved follows the reads of a pass. Err is one that failed, the VM's if it did.
	EventObserved EventType = "observed"
	// EventAction follows each action. Err is nil if the cloud accepted it.
	EventAction EventType = "action"
	// EventPass ends a pass of a teardown, with its Result.
	EventPass EventType = "pass"
)

// Event is a step in a teardown, for progress displays and metrics.
type Event struct {
	Type    EventType
	Time    time.Time
	Machine Machine
	Action  Action
	Result  Result
	Err     error
	// Elapsed is the time since this engine's first pass over the machine.
	Elapsed time.Duration
}

func (e *Engine) emit(ctx context.Context, event Event) {
	for _, hook := range e.hooks {
		hook(ctx, event)
	}
	if e.logger == nil {
		return
	}
	level := slog.LevelDebug
	attrs := []slog.Attr{slog.String("machine", event.Machine.Name)}
	switch event.Type {
	case EventAction:
		level = slog.LevelInfo
		attrs = append(attrs, slog.String("verb", string(event.Action.Verb)),
			slog.String("resource", event.Action.Resource.Label()), slog.Bool("force", event.Action.Force))
	case EventPass:
		if event.Result.Done {
			level = slog.LevelInfo
		} else if len(event.Result.Blocked) > 0 {
			level = slog.LevelWarn
		}
		attrs = append(attrs, slog.String("result", event.Result.String()), slog.Duration("retryAfter", event.Result.RetryAfter))
	}
	if event.Err != nil {
		attrs = append(attrs, slog.String("error", event.Err.Error()))
	}
	e.logger.LogAttrs(ctx, level, "teardown "+string(event.Type), attrs...)
}
