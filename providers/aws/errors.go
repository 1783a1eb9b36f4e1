package aws

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// notFoundCodes are the codes that say that a resource of this kind does not
// exist. The suffix alone says nothing: the release of an address can fail with
// its old interface's (hashicorp/terraform-provider-aws#49299).
func notFoundCodes(kind graph.Kind) []string {
	return map[graph.Kind][]string{
		graph.VM:      {"InvalidInstanceID.NotFound"},
		graph.Disk:    {"InvalidVolume.NotFound"},
		graph.NIC:     {"InvalidNetworkInterfaceID.NotFound", "InvalidNetworkInterface.NotFound"},
		graph.IP:      {"InvalidAllocationID.NotFound", "InvalidAddressID.NotFound"},
		DedicatedHost: {"InvalidHostID.NotFound", "InvalidHostId.NotFound"},
		SpotRequest:   {"InvalidSpotInstanceRequestID.NotFound"},
	}[kind]
}

// classify wraps an error. The same code means different things to different
// calls; verb is empty for a read.
func classify(verb cleanup.Verb, kind graph.Kind, err error) error {
	if err == nil {
		return nil
	}
	status := 0
	if response, ok := compat.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		status = response.HTTPStatusCode()
	}
	answer, ok := compat.AsType[smithy.APIError](err)
	if unreachable := facts.Unreachable(err); !ok && unreachable != nil {
		return unreachable
	}
	switch {
	case strings.Contains(err.Error(), "get identity: "): // The SDK has no type for it.
		if ok && slices.Contains(throttleCodes(), answer.ErrorCode()) { // STS sends these as a 400.
			status = http.StatusTooManyRequests
		} else if ok && (answer.ErrorFault() == smithy.FaultServer || answer.ErrorCode() == "IDPCommunicationError") {
			status = http.StatusServiceUnavailable
		}
		return facts.NoToken(status, "no credentials: "+facts.Brief(err.Error()), 0, err)
	case !ok && status >= http.StatusInternalServerError:
		return &cleanup.Error{Class: cleanup.Unavailable, Message: http.StatusText(status), Err: err}
	case !ok:
		return err
	case answer.ErrorCode() == "UnknownError" && status < http.StatusInternalServerError: // The SDK's word for a body that is not EC2's.
		return &cleanup.Error{Message: fmt.Sprintf("an answer with HTTP status %d that is not EC2's", status), Err: err}
	}
	// What follows is a long token that differs each time.
	message, _, _ := strings.Cut(answer.ErrorMessage(), " Encoded authorization failure message")
	class := classOf(verb, kind, status, answer.ErrorCode(), message)
	// A resource can vanish between two pages of a listing, which the next try gets past.
	if verb == "" && !strings.HasSuffix(answer.ErrorCode(), ".NotFound") && !strings.Contains(answer.ErrorCode(), "Token") {
		class = facts.OfRead(class, status)
	}
	return &cleanup.Error{Class: class, Code: answer.ErrorCode(), Message: facts.Brief(message), Err: err}
}

func throttleCodes() []string {
	return []string{"RequestLimitExceeded", "Throttling", "ThrottlingException", "EC2ThrottledException", "TooManyRequestsException"}
}

func classOf(verb cleanup.Verb, kind graph.Kind, status int, code, message string) cleanup.Class {
	is := func(codes ...string) bool { return slices.Contains(codes, code) }
	deletes := func(k graph.Kind) bool { return verb == cleanup.Delete && kind == k }
	switch {
	case is(throttleCodes()...):
		return cleanup.Throttled
	case is(notFoundCodes(kind)...):
		return cleanup.NotFound
	// The address was read a moment ago, so the credentials are good: it has
	// just been released, or has only just been freed.
	case deletes(graph.IP) && (is("AuthFailure", "InvalidAddress.NotFound") || is(notFoundCodes(graph.NIC)...)):
		return cleanup.Busy
	case is("UnauthorizedOperation", "AuthFailure", "RequestExpired", "Blocked", "OptInRequired", "ExpiredToken",
		"InvalidClientTokenId", "SignatureDoesNotMatch", "MissingAuthenticationToken", "AccessDenied", "PendingVerification",
		"AccountDisabled", "IncompleteSignature"):
		return cleanup.Denied
	case deletes(graph.VM) && is("OperationNotPermitted") && strings.Contains(strings.ToLower(message), "disableapi"):
		return cleanup.Protected
	case deletes(graph.NIC) && is("InvalidParameterValue") && strings.Contains(message, "in use"), // aws/amazon-vpc-cni-k8s#1399
		is("VolumeInUse", "InvalidNetworkInterface.InUse", "InvalidIPAddress.InUse", "IncorrectState", "IncorrectInstanceState",
			"IncorrectSpotRequestState", "ConcurrentTagAccess", "DependencyViolation", "InvalidHost.Occupied"),
		verb == cleanup.ClearCascade && (is("InvalidInstanceAttributeValue", "InvalidAttachmentID.NotFound") || is(notFoundCodes(graph.NIC)...)):
		return cleanup.Busy
	case is("OperationNotPermitted", "UnsupportedOperation", "InvalidAddress.Locked", "InvalidAddress.PtrSet", "TagLimitExceeded",
		"TagPolicyViolation", "InvalidAction", "UnknownParameter", "HostMinAllocationPeriodUnexpired"):
		return cleanup.Invalid
	case status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return cleanup.Unavailable
	}
	return cleanup.Unknown
}
