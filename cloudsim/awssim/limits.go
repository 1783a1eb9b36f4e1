package awssim

import (
	"time"

	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// rate is a token bucket. EC2 keeps one for each action of an account in a
// region: https://docs.aws.amazon.com/ec2/latest/devguide/ec2-api-throttling.html.
type rate struct{ burst, perSecond float64 }

func (r rate) limit(name string) kernel.Limit {
	return kernel.Limit{Name: name, Size: r.burst, Refill: r.perSecond, Per: time.Second}
}

// chargeInstances also takes a token for each instance from the action's second bucket.
func (r *request) chargeInstances(count int, perSecond float64) {
	limit := rate{maxBatch, perSecond}.limit(r.name + " instances")
	limit.Cost = float64(min(count, maxBatch))
	r.limits = append(r.limits, limit)
}

// chargeUnfiltered moves a Describe with neither filter nor paging to its smaller bucket.
func (r *request) chargeUnfiltered() {
	r.limits = []kernel.Limit{rate{50, 10}.limit(r.name + " unfiltered")}
}
