package awssim

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// form reads the parameters of a Query request and remembers which were read,
// so that none is dropped in silence.
type form struct {
	values url.Values
	// present holds each parameter and each of its dotted prefixes.
	present map[string]bool
	unread  map[string]bool
	err     error
}

func parseForm(encoded string) (*form, error) {
	values, err := url.ParseQuery(encoded)
	if err != nil {
		return nil, fmt.Errorf("a request that is not a form: %w", err)
	}
	f := &form{values: values, present: map[string]bool{}, unread: map[string]bool{}}
	for key := range values {
		f.unread[key], f.present[key] = true, true
		for i := range len(key) {
			if key[i] == '.' {
				f.present[key[:i]] = true
			}
		}
	}
	return f, nil
}

func (f *form) has(key string) bool { return f.present[key] }

func (f *form) text(key string) string {
	delete(f.unread, key)
	return f.values.Get(key)
}

func (f *form) flag(key string) bool { return f.flagOr(key, false) }

func (f *form) flagOr(key string, unset bool) bool {
	if !f.has(key) {
		return unset
	}
	value, err := strconv.ParseBool(f.text(key))
	if err != nil {
		f.unmodelled("%s=%q", key, f.text(key))
	}
	return value
}

func (f *form) number(key string) int {
	if !f.has(key) {
		return 0
	}
	value, err := strconv.Atoi(f.text(key))
	if err != nil {
		f.unmodelled("%s=%q", key, f.text(key))
	}
	return value
}

// members returns the keys of a list's members: key.1, key.2 and so on.
func (f *form) members(key string) []string {
	delete(f.unread, key) // An empty list may come as the bare key.
	var keys []string
	for n := 1; f.has(key + "." + strconv.Itoa(n)); n++ {
		keys = append(keys, key+"."+strconv.Itoa(n))
	}
	return keys
}

func (f *form) list(key string) []string {
	var values []string
	for _, member := range f.members(key) {
		values = append(values, f.text(member))
	}
	return values
}

// ignore accepts the parameters under prefix that have one of the names, or are
// part of one. It is for those with no bearing on what exists or what goes with what.
func (f *form) ignore(prefix string, names ...string) {
	for key := range f.unread {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			if name, _, _ := strings.Cut(rest, "."); slices.Contains(names, name) {
				delete(f.unread, key)
			}
		}
	}
}

func (f *form) unmodelled(format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf(format, args...)
	}
}

// finish reports what the simulator does not model.
func (f *form) finish() error {
	if len(f.unread) > 0 {
		f.unmodelled("the parameters %v", slices.Sorted(maps.Keys(f.unread)))
	}
	return f.err
}
