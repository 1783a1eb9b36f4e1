package openstack

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// classify gives a class to an error of gophercloud's.
func classify(err error) error {
	if failed, ok := compat.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		if unreachable := facts.Unreachable(failed.ErrReauth); unreachable != nil {
			return unreachable
		}
		return facts.NoToken(statusOf(failed.ErrReauth), "the token was refused, and Keystone gave no new one", 0, err)
	}
	// Neither of gophercloud's two wrappers unwraps.
	if again, ok := compat.AsType[*gophercloud.ErrErrorAfterReauthentication](err); ok && again.ErrOriginal != nil {
		return classify(again.ErrOriginal)
	}
	if reply, ok := compat.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		code, message := faultIn(reply.Body)
		return &cleanup.Error{
			Class: classOf(reply, code, message), Code: cmp.Or(code, "HTTP "+strconv.Itoa(reply.Actual)),
			Message: facts.Brief(cmp.Or(message, http.StatusText(reply.Actual))), RetryAfter: retryAfter(reply.ResponseHeader), Err: err,
		}
	}
	if unreachable := facts.Unreachable(err); unreachable != nil {
		return unreachable
	}
	return &cleanup.Error{Err: err}
}

func classOf(reply gophercloud.ErrUnexpectedResponseCode, code, message string) cleanup.Class {
	switch status := reply.Actual; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return cleanup.Denied
	// A proxy's 404, or that of a wrong endpoint, says nothing about the resource.
	case status == http.StatusNotFound && slices.Contains([]string{"itemNotFound", "PortNotFound", "TrunkNotFound", "FloatingIPNotFound", "TagResourceNotFound"}, code):
		return cleanup.NotFound
	case status == http.StatusConflict && code == "TrunkDisabled":
		return cleanup.Protected
	case status == http.StatusConflict && strings.HasSuffix(message, " is locked"):
		return cleanup.Locked
	case status == http.StatusConflict, status == http.StatusPreconditionFailed:
		return cleanup.Busy
	// 413 is the rate limit of older services, and 498 that of some middleware.
	case status == http.StatusTooManyRequests, status == 498, status == http.StatusRequestEntityTooLarge && retryAfter(reply.ResponseHeader) > 0:
		return cleanup.Throttled
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return cleanup.Unavailable
	}
	return cleanup.Invalid
}

// faultIn reads Nova's and Cinder's {"itemNotFound": {"message"}} and Neutron's {"NeutronError": {"type", "message"}}.
func faultIn(body []byte) (code, message string) {
	var faults map[string]struct{ Type, Message string }
	if json.Unmarshal(body, &faults) == nil && len(faults) == 1 {
		for name, fault := range faults {
			return cmp.Or(fault.Type, name), fault.Message
		}
	}
	return "", ""
}

func retryAfter(header http.Header) time.Duration {
	const longest = time.Hour
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longest)
	}
	until, err := http.ParseTime(header.Get("Retry-After"))
	now, nowErr := http.ParseTime(header.Get("Date"))
	if err != nil || nowErr != nil {
		return 0
	}
	return min(max(until.Sub(now), 0), longest)
}

// statusOf returns the HTTP status behind an error, or zero.
func statusOf(err error) int {
	reply, _ := compat.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	return reply.Actual
}

func lacksVersion(err error) bool { return statusOf(err) == http.StatusNotAcceptable }

// lacksExtension reports whether Neutron itself answered that it has no such collection.
func lacksExtension(err error) bool {
	e, ok := compat.AsType[*cleanup.Error](err)
	return ok && e.Class == cleanup.Invalid && e.Code == "HTTPNotFound"
}

// ofList corrects the class of a list's error. A later page is refused if its marker
// has just been deleted, which a new listing cures; and no list is ever a resource that is gone.
func ofList(err error, later bool) error {
	e, ok := compat.AsType[*cleanup.Error](err)
	if !ok {
		return err
	}
	corrected := *e
	if status := statusOf(err); later && (status == http.StatusBadRequest || status == http.StatusNotFound) {
		corrected.Class = cleanup.Busy
	} else if e.Class == cleanup.NotFound {
		corrected.Class = cleanup.Invalid
	}
	return &corrected
}

// malformed is the error for a reply that was cut short, or is not the service's.
func malformed(err error) error {
	return &cleanup.Error{Class: cleanup.Unavailable, Message: facts.Brief("the reply cannot be read: " + err.Error()), Err: err}
}

// Refused implements [cleanup.RefusalChecker]: Nova checks a request, and the quota, before it records a server.
func (p *Provider) Refused(err error) bool {
	reply, ok := compat.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	return ok && reply.Method == http.MethodPost && strings.HasSuffix(reply.URL, "/servers") &&
		(reply.Actual == http.StatusBadRequest || reply.Actual == http.StatusForbidden)
}
