package azuresim

import (
	"cmp"
	"net/http"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// Refuse implements [kernel.Protocol].
func (c *cloud) Refuse(call cloudsim.Call, f cloudsim.Failure) kernel.Response {
	return c.answer(call, c.refusal(call, f))
}

// refusal words an injected failure as the answer to the request itself.
func (c *cloud) refusal(call cloudsim.Call, f cloudsim.Failure) *problem {
	var usual *problem
	switch f.Cause {
	case cloudsim.CauseDenied: // Azure/azure-service-operator#1267
		usual = denied(call.Operation, c.scopeOf(call))
	case cloudsim.CauseThrottled:
		wait := c.kernel.Scale(cmp.Or(f.RetryAfter, 10*time.Second))
		usual = c.armThrottled(call.Verb, wait)
		if isCompute(call.Kind) {
			usual = c.computeThrottled("Injected", wait)
		}
	case cloudsim.CauseCapacity: // DataBiosphere/terra-workspace-manager#587
		usual = newProblem(http.StatusConflict, "SkuNotAvailable",
			"The requested VM size is currently not available in location '%s'. Please try another size or deploy to a different location or different zone.",
			c.config.Location)
	default:
		usual = newProblem(http.StatusInternalServerError, "InternalServerError", "An error occurred.")
	}
	return c.override(usual, f)
}

// operationFailure words an injected failure as the end of accepted work. It
// returns nil if there is none.
func (c *cloud) operationFailure(x kernel.Exchange) *problem {
	f := x.FailOperation
	switch {
	case f == nil:
		return nil
	case f.Cause == cloudsim.CauseCapacity: // kubernetes-sigs/cluster-api-provider-azure#2571
		return c.override(allocationFailed(), *f)
	case isCompute(x.Call.Kind) && cmp.Or(f.Cause, cloudsim.CauseInternal) == cloudsim.CauseInternal:
		return c.override(internalExecutionError(), *f)
	}
	return c.refusal(x.Call, *f)
}

func (c *cloud) override(p *problem, f cloudsim.Failure) *problem {
	if f.Code != "" && f.Code != p.Code {
		p.Code, p.Details, p.bare = f.Code, nil, false
	}
	if p.Code == codeRetryable {
		p.Details = retryableDetails(cmp.Or(f.Message, p.Message))
	}
	p.status = cmp.Or(f.Status, p.status)
	p.Message = cmp.Or(f.Message, p.Message)
	p.retryAfter = cmp.Or(c.kernel.Scale(f.RetryAfter), p.retryAfter)
	return p
}

// scopeOf guesses a call's scope, of which the call log keeps only the name.
func (c *cloud) scopeOf(call cloudsim.Call) string {
	switch {
	case len(call.Targets) == 0:
		return c.named(ResourceGroup, "", "").String()
	case call.Verb == cloudsim.List || call.Kind == ResourceGroup:
		return c.named(ResourceGroup, call.Targets[0], "").String()
	}
	return c.named(call.Kind, "", call.Targets[0]).String()
}

func allocationFailed() *problem {
	return newProblem(http.StatusConflict, "OverconstrainedZonalAllocationRequest",
		"Allocation failed. VM(s) with the following constraints cannot be allocated, because the condition is too restrictive.")
}

// internalExecutionError was seen in hashicorp/terraform-provider-azurerm#1161.
func internalExecutionError() *problem {
	return newProblem(http.StatusInternalServerError, "InternalExecutionError", "An internal execution error occurred. Please retry later.")
}
