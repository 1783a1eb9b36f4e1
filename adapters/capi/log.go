package capi

import (
	"context"
	"log/slog"

	"github.com/go-logr/logr"
)

// contextLog sends the engine's records to the logr logger of their context.
type contextLog struct{}

func (contextLog) Enabled(ctx context.Context, level slog.Level) bool {
	return logr.ToSlogHandler(logr.FromContextOrDiscard(ctx)).Enabled(ctx, level)
}

func (contextLog) Handle(ctx context.Context, record slog.Record) error {
	return logr.ToSlogHandler(logr.FromContextOrDiscard(ctx)).Handle(ctx, record)
}

// The engine puts all attributes into its records.

func (l contextLog) WithAttrs([]slog.Attr) slog.Handler { return l }
func (l contextLog) WithGroup(string) slog.Handler      { return l }
