package gcpsim

import (
	"net/http"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// callsPerMinute is an assumption. Quotas differ between projects and regions.
const callsPerMinute = 1500

// charge takes a call from the quota of its group of methods, which refills all
// at once on the minute: https://cloud.google.com/compute/api-quota.
func (c *cloud) charge(call cloudsim.Call) error {
	group := string(call.Verb)
	if call.Verb.Writes() {
		group = "write"
	}
	quota := kernel.Limit{Name: group, Size: callsPerMinute, Refill: callsPerMinute, Per: time.Minute, Stepwise: true}
	if c.NoRateLimits || c.kernel.Take(quota).Exhausted == "" {
		return nil
	}
	return c.injected(call, *cloudsim.Throttled(0))
}

// checkConcurrency follows https://cloud.google.com/compute/operations-quota.
func (c *cloud) checkConcurrency() error {
	if c.MaxOperations <= 0 || c.unfinished < c.MaxOperations {
		return nil
	}
	return apiError{status: http.StatusForbidden, reason: reasonRate, message: "Rate Limit Exceeded", info: "CONCURRENT_OPERATIONS_QUOTA_EXCEEDED"}
}
