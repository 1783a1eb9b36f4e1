package openstacksim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// refusal is an error of any of the three services.
type refusal struct {
	status int
	// code is Neutron's type. Nova and Cinder name an error by its status alone.
	code    string
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, code, format string, args ...any) error {
	return &refusal{status, code, fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "HTTPBadRequest", format, args...)
}

func conflict(code, format string, args ...any) error {
	return refuse(http.StatusConflict, code, format, args...)
}

func forbidden(rule string) error {
	return refuse(http.StatusForbidden, "PolicyNotAuthorized", "Policy doesn't allow %s to be performed.", rule)
}

// noRoute is the answer to a path that this deployment or this microversion lacks.
func noRoute() error {
	return refuse(http.StatusNotFound, "HTTPNotFound", "The resource could not be found.")
}

// notFound words a 404 for the type of r, which may be nil.
func notFound(r resource, id string) error {
	var code, noun string
	switch r.(type) {
	case *server:
		noun = "Instance"
	case *volume:
		noun = "Volume"
	case *port:
		code, noun = "PortNotFound", "Port"
	case *trunk:
		code, noun = "TrunkNotFound", "Trunk"
	case *floatingIP:
		code, noun = "FloatingIPNotFound", "Floating IP"
	}
	return refuse(http.StatusNotFound, code, "%s %s could not be found.", noun, id)
}

func inNeutron(kind cloudsim.Kind) bool {
	return kind == cloudsim.NIC || kind == cloudsim.IP || kind == KindTrunk
}

// Refuse implements kernel.Protocol.
func (c *cloud) Refuse(call cloudsim.Call, failure cloudsim.Failure) kernel.Response {
	failure = worded(call, failure)
	response := (&refusal{failure.Status, failure.Code, failure.Message}).response(call.Kind)
	if failure.RetryAfter > 0 {
		response.Header.Set("Retry-After", strconv.Itoa(int(math.Ceil(c.kernel.Scale(failure.RetryAfter).Seconds()))))
	}
	return response
}

func worded(call cloudsim.Call, failure cloudsim.Failure) cloudsim.Failure {
	return kernel.Worded(failure, func(cause cloudsim.Cause) cloudsim.Failure {
		switch cause {
		case cloudsim.CauseDenied:
			return cloudsim.Failure{Status: http.StatusForbidden, Code: "PolicyNotAuthorized", Message: forbidden(call.Operation).Error()}
		case cloudsim.CauseThrottled: // The services have no limits of their own, but a proxy before them may.
			return cloudsim.Failure{Status: http.StatusTooManyRequests, Code: "HTTPTooManyRequests", Message: "Too many requests."}
		case cloudsim.CauseCapacity:
			status := map[cloudsim.Kind]int{cloudsim.VM: http.StatusForbidden, cloudsim.Disk: http.StatusRequestEntityTooLarge}[call.Kind]
			return cloudsim.Failure{Status: cmp.Or(status, http.StatusConflict), Code: "OverQuota", Message: "Quota exceeded."}
		}
		return cloudsim.Failure{Status: http.StatusInternalServerError, Code: "HTTPInternalServerError", Message: "Unexpected API Error."}
	})
}

func (r *refusal) response(kind cloudsim.Kind) kernel.Response {
	if inNeutron(kind) && r.status != http.StatusUnauthorized {
		response := respond(r.status, wrap("NeutronError", map[string]string{"type": r.code, "message": r.message, "detail": ""}))
		response.Code = r.code
		return response
	}
	type faultJSON struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	name := faultName(r.status)
	response := respond(r.status, wrap(name, faultJSON{r.status, r.message}))
	if response.Code = name; r.code == kernel.UnknownCode {
		response.Code = r.code
	}
	return response
}

func faultName(status int) string {
	switch status {
	case http.StatusBadRequest:
		return "badRequest"
	case http.StatusUnauthorized: // Keystone's middleware answers, in every service.
		return "error"
	case http.StatusForbidden:
		return "forbidden"
	case http.StatusNotFound:
		return "itemNotFound"
	case http.StatusConflict:
		return "conflictingRequest"
	case http.StatusRequestEntityTooLarge, http.StatusTooManyRequests:
		return "overLimit"
	case http.StatusNotImplemented:
		return "notImplemented"
	case http.StatusServiceUnavailable:
		return "serviceUnavailable"
	}
	return "computeFault"
}

// wrap encodes a value under one key, as nearly every body is.
func wrap[V any](key string, value V) json.RawMessage { return encode(map[string]V{key: value}) }

func encode[V any](value V) json.RawMessage {
	text, _ := json.Marshal(value) // Every value here is plain data.
	return text
}

func respond(status int, body json.RawMessage) kernel.Response {
	return kernel.Response{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}
