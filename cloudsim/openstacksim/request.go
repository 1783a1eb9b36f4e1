package openstacksim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// request is one that is being parsed. What no method takes from it is not modelled.
type request struct {
	*kernel.Request
	call cloudsim.Call
	// id is the resource that the path names, and item the tag, key or volume under that.
	id, item string
	// version is the microversion, by the number after the dot.
	version int
	// async is set by a method whose work goes on after the call, and can fail then.
	async bool

	query    url.Values
	problems []error
}

// values takes a parameter that may be repeated.
func (r *request) values(name string) []string {
	values := r.query[name]
	delete(r.query, name)
	return values
}

// value takes a parameter, of which Nova and Cinder heed the last.
func (r *request) value(name string) (value string, given bool) {
	values := r.values(name)
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

// filter is value for what a list is narrowed by, which is the call's target.
func (r *request) filter(name string) (value string, given bool) {
	if value, given = r.value(name); given {
		r.call.Targets = append(r.call.Targets, value)
	}
	return value, given
}

func (r *request) unmodelled(format string, args ...any) {
	r.problems = append(r.problems, fmt.Errorf(format, args...))
}

// body decodes what the body has under its one key.
func body[V any](r *request, key string) V {
	var wrapped map[string]V
	decoder := json.NewDecoder(bytes.NewReader(r.Body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&wrapped); err != nil {
		r.unmodelled("the body: %w", err)
	} else if _, ok := wrapped[key]; !ok || len(wrapped) != 1 {
		r.unmodelled("a body with other keys than %q", key)
	}
	return wrapped[key]
}

// dropped is the type of a field that has no bearing on teardown.
type dropped = json.RawMessage

func (r *request) finish() error {
	if len(r.query) > 0 {
		r.unmodelled("the parameters %q", slices.Sorted(maps.Keys(r.query)))
	}
	return errors.Join(r.problems...)
}
