// Package show writes the command's output for people.
package show

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// Colour is an ANSI colour.
type Colour int

// The colours.
const (
	Plain  Colour = 0
	Dim    Colour = 2
	Red    Colour = 31
	Green  Colour = 32
	Yellow Colour = 33
)

// Printer writes lines. Names and messages come from the cloud, so every line
// is made harmless before the printer's own colour is added.
type Printer struct {
	Out    io.Writer
	Colour bool
}

// Line writes one line.
func (p Printer) Line(colour Colour, format string, args ...any) {
	text := Harmless(fmt.Sprintf(format, args...))
	if p.Colour && colour != Plain {
		text = fmt.Sprintf("\x1b[%dm%s\x1b[0m", colour, text)
	}
	fmt.Fprintln(p.Out, text)
}

// Harmless spells out each character that a terminal would act on.
func Harmless(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Count returns a number and its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
