package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func takesEscapes(f *os.File) bool { return isTerminal(f) && os.Getenv("TERM") != "dumb" }

// printer honours https://no-color.org.
func printer(f *os.File) show.Printer {
	return show.Printer{Out: checked{f}, Colour: takesEscapes(f) && os.Getenv("NO_COLOR") == ""}
}

// lostOutput holds a failure to write to standard output, which belongs to the
// whole process. A plan that was cut short by a full disk must not exit with 0.
var lostOutput atomic.Pointer[error]

type checked struct{ file *os.File }

func (c checked) Write(p []byte) (int, error) {
	n, err := c.file.Write(p)
	if err != nil && c.file == os.Stdout {
		lostOutput.Store(&err)
	}
	return n, err
}

func startProgress() *show.Progress {
	if !takesEscapes(os.Stderr) {
		return show.NewProgress(printer(os.Stderr), nil)
	}
	return show.NewProgress(printer(os.Stderr), func() (columns, rows int) {
		if columns, rows, err := term.GetSize(int(os.Stderr.Fd())); err == nil && columns > 0 {
			return columns, rows
		}
		return 80, 24
	})
}

func canAsk() bool { return isTerminal(os.Stdin) && isTerminal(os.Stderr) }

func unconfirmed() error { return usage("nothing was changed; add --yes to go ahead") }

// ask returns nil if the operator agrees.
func ask(ctx context.Context, question string) error {
	fmt.Fprintf(os.Stderr, "%s [y/N] ", show.Harmless(question))
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
	}
	return errors.New("nothing was changed")
}

// open opens a file, or standard input for "-".
func open(path string) (*os.File, io.Closer, error) {
	if path == "-" {
		return os.Stdin, io.NopCloser(nil), nil
	}
	f, err := os.Open(path)
	return f, f, err
}
