package show

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
)

// Progress follows the engine's events. It logs each call. In a pipe it also
// logs each wait as it begins; on a terminal it keeps the waits below the log,
// with a countdown.
type Progress struct {
	printer Printer
	// size gives the terminal's, and is nil in a pipe.
	size func() (columns, rows int)

	mu      sync.Mutex
	waits   map[string][]cleanup.Item
	drawn   int
	stopped chan struct{}
	ticking sync.WaitGroup
}

// NewProgress starts a display. size is nil unless the printer writes to a terminal.
func NewProgress(printer Printer, size func() (columns, rows int)) *Progress {
	p := &Progress{printer: printer, size: size, waits: map[string][]cleanup.Item{}, stopped: make(chan struct{})}
	if size != nil {
		p.ticking.Go(p.tick)
	}
	return p
}

func (p *Progress) tick() {
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-p.stopped:
			return
		case <-ticker.C:
			p.redraw(func() {})
		}
	}
}

// Stop takes the waits off the screen.
func (p *Progress) Stop() {
	close(p.stopped)
	p.ticking.Wait()
	p.redraw(func() { clear(p.waits) })
}

// Hook is for [cleanup.WithHook].
func (p *Progress) Hook(event cleanup.Event) {
	p.redraw(func() {
		at, key := event.Elapsed.Round(time.Second), event.Machine.Name+event.Machine.ProviderID
		switch action := event.Action; {
		case event.Type == cleanup.EventAction && event.Err == nil:
			p.printer.Line(Plain, "%6v  %s %s", at, verb(action.Verb, action.Force), action.Resource.Label())
		case event.Type == cleanup.EventPass:
			items := slices.Concat(event.Result.Blocked, event.Result.Remaining)
			for _, item := range items {
				known := slices.ContainsFunc(p.waits[key], func(old cleanup.Item) bool {
					return old.ID == item.ID && old.Label() == item.Label() && old.Reason == item.Reason
				})
				if p.size == nil && !known {
					p.printer.Line(Dim, "%6v    %s", at, describe(item, event.Time))
				}
			}
			if p.waits[key] = items; len(items) == 0 {
				delete(p.waits, key)
			}
		}
	})
}

// describe counts down only where the end of the wait is known, not merely the next look.
func describe(item cleanup.Item, now time.Time) string {
	reason := string(item.Reason)
	known := item.Reason == cleanup.WaitReserved || item.Reason == cleanup.WaitSettling || item.Reason == cleanup.WaitThrottled
	if left := item.Until.Sub(now).Round(time.Second); known && left > 0 {
		reason += fmt.Sprintf(", up to %v", left)
	}
	return fmt.Sprintf("%s (%s): %s", item.Label(), reason, item.Detail)
}

// redraw runs change with the waits off the screen.
func (p *Progress) redraw(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn > 0 {
		fmt.Fprintf(p.printer.Out, "\r\x1b[%dA\x1b[J", p.drawn)
	}
	change()
	if p.size == nil {
		return
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(p.waits)) {
		for _, item := range p.waits[key] {
			lines = append(lines, "  … "+describe(item, time.Now()))
		}
	}
	columns, rows := p.size()
	if most := max(rows-3, 1); len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("  … and %d more", len(lines)-most))
	}
	// A line that wrapped would throw off the count of lines to erase.
	fmt.Fprint(p.printer.Out, "\x1b[?7l")
	for _, line := range lines {
		p.printer.Line(Yellow, "%.*s", max(columns-1, 10), Harmless(line))
	}
	fmt.Fprint(p.printer.Out, "\x1b[?7h")
	p.drawn = len(lines)
}
