package gcpsim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// request is a call that is being routed. It remembers which parameters were
// read, so that none is dropped in silence.
type request struct {
	// at is what the path names. For an insert, the name comes from the body.
	at    ref
	call  cloudsim.Call
	query url.Values
	body  []byte
	err   error
}

func (r *request) text(name string) string {
	value := r.query.Get(name)
	r.query.Del(name)
	return value
}

func (r *request) flag(name string, unset bool) bool {
	if !r.query.Has(name) {
		return unset
	}
	text := r.text(name)
	value, err := strconv.ParseBool(text)
	if err != nil {
		r.unmodelled("%s=%q", name, text)
	}
	return value
}

// decode reads the body into a struct that has every field that is modelled or harmless.
func (r *request) decode(into any) {
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		r.unmodelled("this body: %w", err)
	}
}

// harmless is a field with no bearing on what exists or on what goes with what.
type harmless = json.RawMessage

// creates names the resource of an insert.
func (r *request) creates(name string) {
	r.at.name, r.call.Targets = name, []string{name}
}

func (r *request) alsoNeeds(permission string, applies bool) {
	if applies && !slices.Contains(r.call.AlsoNeeds, permission) {
		r.call.AlsoNeeds = append(r.call.AlsoNeeds, permission)
	}
}

func (r *request) unmodelled(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// finish reports what the simulator does not model.
func (r *request) finish() error {
	r.query.Del("prettyPrint")
	if alt := r.text("alt"); alt != "" && alt != "json" {
		r.unmodelled("alt=%s", alt)
	}
	if len(r.query) > 0 {
		r.unmodelled("the parameters %v", slices.Sorted(maps.Keys(r.query)))
	}
	return r.err
}
