package gcpsim

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

// filter is a parsed list filter: a comparison, or a group of filters. The zero
// filter accepts everything.
type filter struct {
	*comparison
	group []filter
	// any makes the group an OR.
	any bool
}

type comparison struct {
	field, operator, value string
	// pattern is set for eq and ne, and for a bare value that ends in a star.
	pattern *regexp.Regexp
}

func (f filter) terms() []*comparison {
	if f.comparison != nil {
		return []*comparison{f.comparison}
	}
	var all []*comparison
	for _, member := range f.group {
		all = append(all, member.terms()...)
	}
	return all
}

func (f filter) matches(fields map[string]string) bool {
	if f.comparison != nil {
		return f.holds(fields)
	}
	for _, member := range f.group {
		if member.matches(fields) == f.any {
			return f.any
		}
	}
	return !f.any
}

// holds is false for a label that the resource lacks, under != as well.
func (c *comparison) holds(fields map[string]string) bool {
	actual, present := fields[c.field]
	switch {
	case !present:
		return false
	case c.testsPresence():
		return actual != "" || strings.HasPrefix(c.field, labelPrefix)
	case c.pattern != nil:
		return c.pattern.MatchString(actual) != c.negated()
	}
	switch c.operator {
	case "<":
		return order(actual, c.value) < 0
	case "<=":
		return order(actual, c.value) <= 0
	case ">":
		return order(actual, c.value) > 0
	case ">=":
		return order(actual, c.value) >= 0
	}
	return (actual == c.value) != c.negated()
}

func (c *comparison) negated() bool       { return c.operator == "!=" || c.operator == "ne" }
func (c *comparison) testsPresence() bool { return c.operator == ":" && c.value == "*" }

// order compares numbers and times as such, and anything else as text.
func order(a, b string) int {
	if numeric(a) && numeric(b) {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}
	first, firstErr := time.Parse(time.RFC3339, a)
	second, secondErr := time.Parse(time.RFC3339, b)
	if firstErr == nil && secondErr == nil {
		return first.Compare(second)
	}
	return cmp.Compare(a, b)
}
