package facts

import (
	"context"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/internal/ratelimit"
)

const (
	// pageTries lets nine in ten listings of a thousand pages through where one call in ten fails.
	pageTries = 4
	// longestPause is the longest throttle that a listing waits out. A later one does as well after that.
	longestPause = 2 * time.Minute
)

// Page reads one page, and tries again if its failure would void others. The
// engine itself repeats a read that has lost nothing. read classifies its errors.
func Page[Answer any](ctx context.Context, first bool, read func() (Answer, error)) (answer Answer, err error) {
	call := ratelimit.CallOf(ctx)
	listing := call != nil && call.Listing
	for try := 1; ; try++ {
		answer, err = read()
		refusal, _ := compat.AsType[*cleanup.Error](err)
		switch {
		case refusal == nil, try == pageTries, ctx.Err() != nil, first && !listing:
			return answer, err
		case refusal.Class == cleanup.Throttled && listing && refusal.RetryAfter <= longestPause:
			call.Throttled()
			if call.Clock.Sleep(ctx, max(refusal.RetryAfter, time.Second<<try)) != nil {
				return answer, err
			}
		case refusal.Class != cleanup.Unavailable || refusal.RetryAfter > 0:
			return answer, err
		}
	}
}

// Pages reads a listing to its end. read gets the token that the page before gave, and at first "".
func Pages[Item any](ctx context.Context, read func(token string) (items []Item, next string, err error)) (all []Item, _ error) {
	token := ""
	for n := range MaxPages {
		var next string
		items, err := Page(ctx, n == 0, func() (items []Item, err error) {
			items, next, err = read(token)
			return items, err
		})
		if err != nil {
			return nil, err
		}
		NoteListed(ctx, len(items))
		// A page may be empty and still have a successor.
		if all, token = append(all, items...), next; token == "" {
			return all, nil
		}
	}
	return nil, TooManyPages()
}
