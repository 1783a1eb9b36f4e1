package azuresim

import (
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// envelope is the top level of every resource's body.
type envelope struct {
	Name     string            `json:"name,omitempty"`
	ID       string            `json:"id,omitempty"`
	Type     string            `json:"type,omitempty"`
	Location string            `json:"location,omitempty"`
	Tags     map[string]string `json:"tags,omitempty"`
	Etag     string            `json:"etag,omitempty"`
}

func (c *cloud) envelope(r *record) envelope {
	return envelope{Name: r.id.name, ID: c.spell(r, r.id), Type: armType(r.id.kind), Location: r.location, Tags: r.tags, Etag: r.etag()}
}

type reference struct {
	ID string `json:"id"`
}

// refer returns a reference, or nil for no ID.
func refer(id string) *reference {
	if id == "" {
		return nil
	}
	return &reference{ID: id}
}

type sku struct {
	Name string `json:"name,omitempty"`
	Tier string `json:"tier,omitempty"`
}

// deleteOption is the cascade flag. It lives on the holder's reference: delete.md.
type deleteOption string

const (
	optionDelete deleteOption = "Delete"
	optionDetach deleteOption = "Detach"
)

func optionFor(cascade bool) deleteOption {
	if cascade {
		return optionDelete
	}
	return optionDetach
}

// or returns the option in Azure's spelling, or fallback if none was sent.
func (o deleteOption) or(fallback deleteOption) (deleteOption, *problem) {
	switch {
	case o == "":
		return fallback, nil
	case strings.EqualFold(string(o), string(optionDelete)):
		return optionDelete, nil
	case strings.EqualFold(string(o), string(optionDetach)):
		return optionDetach, nil
	}
	return "", invalid("deleteOption", "The value '%s' of parameter 'deleteOption' is invalid.", o)
}

// timestamp writes a time as Compute does, to a tenth of a microsecond.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.0000000-07:00")
}

func decode[T any](data []byte) (T, *problem) {
	var body T
	if err := json.Unmarshal(data, &body); err != nil {
		return body, gatewayProblem(http.StatusBadRequest, "InvalidRequestContent",
			"The request content was invalid and could not be deserialized: '%v'.", err)
	}
	return body, nil
}

// reply encodes an answer. A nil body means none.
func reply(status int, body any) kernel.Response {
	response := kernel.Response{Status: status, Header: http.Header{}}
	if body == nil {
		return response
	}
	data, err := json.Marshal(body)
	if err != nil {
		response.Status, data = http.StatusInternalServerError, []byte(err.Error())
	}
	response.Header.Set("Content-Type", "application/json; charset=utf-8")
	response.Body = data
	return response
}

// setRetryAfter asks the client to wait for d of the clock. Whole seconds are
// too coarse for a cloud that is sped up, so that one also sends milliseconds,
// which the SDKs prefer.
func (c *cloud) setRetryAfter(header http.Header, d time.Duration) {
	if d <= 0 {
		return
	}
	header.Set("Retry-After", strconv.Itoa(int(math.Ceil(d.Seconds()))))
	if c.config.Speed > 1 {
		header.Set("Retry-After-Ms", strconv.Itoa(int(math.Ceil(d.Seconds()*1000))))
	}
}
