// Package parallel runs functions side by side, under a bound.
package parallel

import (
	"errors"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// ErrPanic is wrapped by the error that stands for a panic.
var ErrPanic = errors.New("panic")

// Each calls f for 0 to n-1, at most limit at a time, and returns each call's
// error once all have ended. One failure stops no other call. A panic, which
// on another goroutine would end the importer's process, comes back as an error.
func Each(n, limit int, f func(i int) error) []error {
	errs := make([]error, n)
	if n == 1 {
		errs[0] = Contain(func() error { return f(0) })
		return errs
	}
	var group errgroup.Group
	group.SetLimit(max(limit, 1))
	for i := range n {
		group.Go(func() error {
			// This stands if f calls runtime.Goexit, which must not read as success.
			errs[i] = fmt.Errorf("%w: the call ended its goroutine", ErrPanic)
			errs[i] = Contain(func() error { return f(i) })
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return errs
}

// Contain calls f, and turns a panic into an error that carries the stack.
func Contain(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, value, debug.Stack())
		}
	}()
	return f()
}
