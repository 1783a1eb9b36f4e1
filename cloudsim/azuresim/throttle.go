package azuresim

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// armClass names the ARM bucket that a verb draws on. Polls are reads.
func armClass(verb cloudsim.Verb) string {
	switch {
	case verb == cloudsim.Delete:
		return "delete"
	case verb.Writes():
		return "write"
	}
	return "read"
}

// chargeARM applies the limits for one principal: request-limits-and-throttling.md.
func (c *cloud) chargeARM(verb cloudsim.Verb, quota http.Header) *problem {
	if c.config.NoRateLimits {
		return nil
	}
	class := armClass(verb)
	limit := kernel.Limit{Name: "ARM " + class, Size: 250, Refill: 25, Per: time.Second}
	if verb.Writes() {
		limit.Size, limit.Refill = 200, 10
	}
	const principals = 15
	global := kernel.Limit{Name: "ARM global " + class, Size: principals * limit.Size, Refill: principals * limit.Refill, Per: time.Second}
	verdict := c.kernel.Take(limit, global)
	quota.Set("X-Ms-Ratelimit-Remaining-Subscription-"+class+"s", strconv.Itoa(verdict.Left[0]))
	quota.Set("X-Ms-Ratelimit-Remaining-Subscription-Global-"+class+"s", strconv.Itoa(verdict.Left[1]))
	if verdict.Exhausted != "" {
		return c.armThrottled(verb, verdict.Wait)
	}
	return nil
}

func (c *cloud) armThrottled(verb cloudsim.Verb, wait time.Duration) *problem {
	code := "SubscriptionRequestsThrottled"
	if c.config.Switches.ARMThrottleIsTooManyRequests {
		code = "TooManyRequests"
	}
	p := gatewayProblem(http.StatusTooManyRequests, code,
		"Number of '%s' requests for subscription '%s' exceeded. Please try again after '%.0f' seconds.",
		armClass(verb), c.config.Subscription, math.Ceil(wait.Seconds()))
	p.throttled, p.retryAfter = true, wait
	return p
}

// chargeProvider applies the limits of Compute or Network.
func (c *cloud) chargeProvider(r *request, quota http.Header) *problem {
	switch {
	case c.config.NoRateLimits:
		return nil
	case isCompute(r.id.kind):
		return c.chargeCompute(computeLimits(r), quota)
	case r.id.kind == cloudsim.NIC || r.id.kind == cloudsim.IP || r.id.kind == subnetKind || r.id.kind == NATRule:
		return c.chargeNetwork(r.Call.Verb)
	}
	return nil
}

// computeLimits follows compute-throttling-limits.md. A limit's name is its
// policy and then, for a bucket of one VM, a space and that VM.
func computeLimits(r *request) []kernel.Limit {
	verb := r.Call.Verb
	if r.id.kind == cloudsim.Disk {
		if verb != cloudsim.Delete {
			return nil
		}
		// The larger of the windows that Compute's headers showed for disks in 2021 to 2023.
		return []kernel.Limit{
			{Name: "DeleteDisks3Min", Size: 3000, Refill: 3000, Per: 3 * time.Minute},
			{Name: "DeleteDisks30Min", Size: 24000, Refill: 24000, Per: 30 * time.Minute},
		}
	}
	// Every bucket holds three minutes of its refill.
	bucket := func(name string, perMinute float64) kernel.Limit {
		return kernel.Limit{Name: name, Size: 3 * perMinute, Refill: perMinute, Per: time.Minute}
	}
	both := func(policy string, perVM, perSubscription float64) []kernel.Limit {
		return []kernel.Limit{bucket(policy+"Resource "+r.id.key(), perVM), bucket(policy+"Subscription", perSubscription)}
	}
	switch verb {
	case cloudsim.Create:
		return both("PutVM", 4, 500)
	case cloudsim.Update:
		return both("UpdateVM", 4, 500)
	case cloudsim.Delete:
		return both("DeleteVM", 4, 500)
	case cloudsim.Read:
		return both("LowCostGet", 12, 8000)
	case cloudsim.Poll:
		return both("GetOperation", 15, 5000)
	}
	return []kernel.Limit{bucket("HighCostGetSubscription", 300)}
}

func (c *cloud) chargeCompute(limits []kernel.Limit, quota http.Header) *problem {
	policy := func(name string) string {
		policy, _, _ := strings.Cut(name, " ")
		return policy
	}
	verdict := c.kernel.Take(limits...)
	for i, limit := range limits {
		quota.Add("X-Ms-Ratelimit-Remaining-Resource", fmt.Sprintf("%s/%s;%d", computeProvider, policy(limit.Name), verdict.Left[i]))
	}
	switch {
	case verdict.Exhausted == "":
		return nil
	case c.config.Switches.ComputeThrottleAsksLongWait:
		verdict.Wait = c.kernel.Scale(20 * time.Minute)
	}
	return c.computeThrottled(policy(verdict.Exhausted), verdict.Wait)
}

// computeThrottled has the shape given in troubleshooting-throttling-errors.md.
func (c *cloud) computeThrottled(policy string, wait time.Duration) *problem {
	p := newProblem(http.StatusTooManyRequests, codeNotAllowed,
		"The server rejected the request because too many requests have been received for this subscription.")
	p.Details = []problem{{Code: "TooManyRequests", Target: policy, Message: fmt.Sprintf(`{"operationGroup":%q}`, policy)}}
	p.throttled, p.retryAfter, p.bare = true, wait, !c.config.Switches.ComputeThrottleIsWrapped
	return p
}

// chargeNetwork follows request-limits-and-throttling.md.
func (c *cloud) chargeNetwork(verb cloudsim.Verb) *problem {
	limit := kernel.Limit{Name: "Network reads", Size: 10000, Refill: 10000, Per: 5 * time.Minute}
	if verb.Writes() {
		limit.Name, limit.Size, limit.Refill = "Network writes", 1000, 1000
	}
	verdict := c.kernel.Take(limit)
	if verdict.Exhausted == "" {
		return nil
	}
	p := newProblem(http.StatusTooManyRequests, "TooManyRequests",
		"Subscription %s was used to perform too many calls within last 5 minutes. The number of calls exceeds %s throttling limit.",
		c.config.Subscription, networkProvider)
	p.throttled, p.retryAfter = true, verdict.Wait
	return p
}
