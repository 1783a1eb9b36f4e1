package azuresim

import (
	"fmt"
	"net/http"

	"github.com/machinegraph/machinegraph/cloudsim"
)

const codeRetryable = "RetryableError"

// checkIdle refuses a Network write that meets a running operation. The 429 is
// no throttling: request-limits-and-throttling.md; cloudfoundry/bosh-azure-cpi-release#179.
func (c *cloud) checkIdle(r *request, target *record) *problem {
	op := target.running
	switch {
	case op == nil:
		return nil
	case c.config.Switches.BusyNetworkAnswers429:
		p := newProblem(http.StatusTooManyRequests, codeRetryable, "A retryable error occurred.")
		p.Details = retryableDetails(fmt.Sprintf("Operation %s is updating resource %s. The call can be retried in 14 seconds.", op.id, target.id))
		return p
	}
	return newProblem(http.StatusConflict, "AnotherOperationInProgress",
		"Another operation on this or dependent resource is in progress. To retrieve status of the operation use uri: %s.", pollURL(r, op, false))
}

func retryableDetails(message string) []problem {
	return []problem{{Code: "RetryableErrorDueToAnotherOperation", Message: message}}
}

// checkIPsIdle applies checkIdle to the public IPs that a NIC's body names.
func (c *cloud) checkIPsIdle(r *request, body nicBody) *problem {
	for _, config := range body.Properties.IPConfigurations {
		if config.Properties.PublicIPAddress == nil {
			continue
		}
		id, p := parseReference(cloudsim.IP, config.Properties.PublicIPAddress.ID)
		if p != nil {
			return p
		}
		if ip := c.find(id); ip != nil {
			if p := c.checkIdle(r, ip.base()); p != nil {
				return p
			}
		}
	}
	return nil
}

// beginNetworkDelete starts a delete, or returns the one that is running.
func (c *cloud) beginNetworkDelete(r *request, usual cloudsim.Span, remove func()) (*operation, *problem) {
	target := r.target.base()
	if target.beingDeleted() && !c.config.Switches.RepeatedNetworkDeleteConflicts {
		return target.running, nil
	}
	if p := c.checkIdle(r, target); p != nil {
		return nil, p
	}
	return c.beginDelete(r, usual, remove), nil
}
