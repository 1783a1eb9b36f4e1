package livelist

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// header is a table's first line.
type header struct {
	layout
	titles []string
}

var (
	// Nodes often have their machines' names, but a machine that has not joined has none.
	otherKindsTitle = regexp.MustCompile(`^(?i)(ROLES|DESIRED|REPLICAS|RESTARTS)$`)
	otherColumn     = regexp.MustCompile(`^(NAMESPACE|CLUSTER|NODE|NODENAME|STATUS|PHASE|AGE)$`)
)

// headerOf returns nil for a line that is not a header.
func headerOf(fields []string) (*header, error) {
	h := header{titles: fields}
	if strings.EqualFold(fields[0], "NAMESPACE") && len(fields) > 1 {
		h.name = 1
	}
	h.wide = len(fields) > h.name+1
	// Alone and in another case, the word could be a machine's name.
	isHeader := fields[h.name] == "NAME" || strings.EqualFold(fields[h.name], "NAME") && len(fields) > 1 && !slices.ContainsFunc(fields, age.MatchString)
	switch {
	case !isHeader && otherColumn.MatchString(fields[0]):
		return nil, errors.New("this header does not begin with NAME, or with NAMESPACE and NAME")
	case !isHeader:
		return nil, nil
	case slices.ContainsFunc(fields, otherKindsTitle.MatchString):
		return nil, errors.New("this is the header of another kind than Machine")
	case fields[h.name] == "NAME" && slices.ContainsFunc(fields, isValue):
		return nil, errJoined
	}
	return &h, nil
}

// fits refuses a row that belongs to another table than the header's.
func (h header) fits(fields []string, cluster string) error {
	if !h.wide || len(fields) <= h.name+1 {
		return nil // Reading it tells.
	}
	has := func(title string) func(string) bool {
		return func(t string) bool { return strings.EqualFold(t, title) }
	}
	// Only these columns say what must follow a name.
	next := h.titles[h.name+1]
	own, err := guess(fields, cluster, nil)
	shifted := err == nil && own.name != h.name && (has("STATUS")(next) || has("AGE")(next) || has("CLUSTER")(next) && has(cluster)(fields[own.name+1]))
	switch {
	case len(fields) > len(h.titles):
		return errors.New("it has more columns than the header")
	case shifted:
		return errors.New("its columns differ from the header's")
	case slices.ContainsFunc(h.titles, has("AGE")) && !slices.ContainsFunc(fields[h.name+1:], isTime):
		return fmt.Errorf("%.80q has no age; is it cut off?", strings.Join(fields, " "))
	}
	return nil
}

var timestamp = regexp.MustCompile(`^(?i)(\d{4}-\d\d-\d\dT[\d:]{8}Z|<invalid>|<unknown>)$`)

// isTime also takes what custom columns give for an age, and what kubectl prints when clocks differ.
func isTime(field string) bool { return age.MatchString(field) || timestamp.MatchString(field) }

// isValue reports whether a field is more like a name or an age than a title.
func isValue(field string) bool {
	return field != strings.ToUpper(field) && validName.MatchString(field) && strings.ContainsAny(field, "-0123456789")
}
