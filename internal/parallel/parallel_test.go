package parallel_test

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/machinegraph/machinegraph/internal/parallel"
)

func TestBound(t *testing.T) {
	for _, tc := range []struct{ n, limit, rounds int }{{0, 2, 0}, {1, 2, 1}, {7, 3, 3}, {3, 0, 3}, {3, -1, 3}, {3, 9, 1}} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			errs := parallel.Each(tc.n, tc.limit, func(int) error { time.Sleep(time.Second); return nil })
			if took := time.Since(began); len(errs) != tc.n || errors.Join(errs...) != nil || took != time.Duration(tc.rounds)*time.Second {
				t.Errorf("%+v: got %v in %v", tc, errs, took)
			}
		})
	}
}

func TestFailuresStayApart(t *testing.T) {
	errs := parallel.Each(4, 1, func(i int) error {
		switch i {
		case 0:
			panic("boom")
		case 1:
			return io.EOF
		case 2:
			runtime.Goexit()
		}
		return nil
	})
	if !errors.Is(errs[0], parallel.ErrPanic) || !errors.Is(errs[1], io.EOF) || !errors.Is(errs[2], parallel.ErrPanic) || errs[3] != nil {
		t.Errorf("got %v", errs)
	}
}

func TestLonePanicCarriesItsStack(t *testing.T) {
	err := parallel.Each(1, 1, func(int) error { panic("boom") })[0]
	if !errors.Is(err, parallel.ErrPanic) || !strings.Contains(err.Error(), "boom") || !strings.Contains(err.Error(), "parallel_test.go") {
		t.Errorf("got %v", err)
	}
}
