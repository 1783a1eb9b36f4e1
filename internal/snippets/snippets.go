// Package snippets finds the Go code in the documentation, for the tests that hold it to the API.
package snippets

import "strings"

// Snippet is one fenced block of Go.
type Snippet struct {
	// Line is that of its first line of code.
	Line int
	Code string
}

// In returns the snippets of a Markdown page.
func In(page string) (all []Snippet) {
	number, inside := 0, false
	for line := range strings.Lines(page) {
		number++
		text := strings.TrimSpace(line)
		switch language, _, _ := strings.Cut(strings.TrimLeft(text, "`~ "), " "); {
		case strings.HasPrefix(text, "```"), strings.HasPrefix(text, "~~~"):
			if inside = strings.EqualFold(language, "go") || strings.EqualFold(language, "golang"); inside {
				all = append(all, Snippet{Line: number + 1})
			}
		case inside:
			all[len(all)-1].Code += line
		}
	}
	return all
}
