package livelist

import (
	"errors"
	"fmt"
	"strings"
)

var errJoined = errors.New("several rows seem to be joined on this line")

// checkWhole looks at what follows a name for signs of lost machines: rows that
// a shell has joined, or the place where a table was cut.
func checkWhole(rest []string, cluster string, unended bool) error {
	for _, oncePerRow := range []func(string) bool{
		age.MatchString, isProviderID,
		func(f string) bool { return strings.EqualFold(f, cluster) },
		// Cluster API's conditions can each be Unknown.
		func(f string) bool { return phase.MatchString(f) && !strings.EqualFold(f, "Unknown") },
	} {
		count := 0
		for _, field := range rest {
			if oncePerRow(field) {
				count++
			}
		}
		if count > 1 {
			return errJoined
		}
	}
	if unended && len(rest) > 0 && !age.MatchString(rest[len(rest)-1]) {
		return errors.New("the table stops with no line end; is it cut off? If it is whole, add one")
	}
	return nil
}

// checkGuess refuses a table with no header unless the column taken for its names behaves like them.
func checkGuess(rows []row, name int, cluster string) error {
	names, firsts := map[string]int{}, map[string]bool{}
	for _, r := range rows {
		key := strings.ToLower(r.fields[name])
		if first, twice := names[key]; twice {
			return fmt.Errorf("line %d: %q is on line %d too, so that column may not be the names; keep the table's header", r.line, r.fields[name], first)
		}
		names[key], firsts[strings.ToLower(r.fields[0])] = r.line, true
	}
	if name == 0 || len(firsts) < len(rows) {
		return nil
	}
	// A first column that never repeats could be the names, with a node or a cluster after it.
	for _, r := range rows {
		first := strings.ToLower(r.fields[0])
		if first == "default" || strings.EqualFold(first, cluster) || strings.EqualFold(r.fields[2], cluster) {
			return nil
		}
	}
	return fmt.Errorf("line %d: %.80q may be a namespace or a name; keep the table's header", rows[0].line, rows[0].fields[0])
}
