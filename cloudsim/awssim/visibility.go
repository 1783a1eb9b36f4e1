package awssim

import (
	"strconv"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// visibility says from when calls know of a resource. Any call may deny a new
// one, even after another has shown it:
// https://docs.aws.amazon.com/ec2/latest/devguide/eventual-consistency.html and
// guardian/amigo#545. Filters take longer: kubernetes-sigs/cluster-api-provider-aws#6131.
type visibility struct {
	firstSeenAt, alwaysSeenAt, searchableAt time.Time
}

func (c *cloud) newVisibility(hidden time.Duration, id string) visibility {
	now := c.kernel.Now()
	return visibility{
		firstSeenAt:  now.Add(c.kernel.Scale(hidden)),
		alwaysSeenAt: now.Add(c.kernel.Scale(hidden + hidden/2)),
		searchableAt: c.searchableAt(id).Add(c.kernel.Scale(hidden)),
	}
}

// searchableAt returns when filters will match what is written now.
func (c *cloud) searchableAt(key string) time.Time {
	return c.kernel.Now().Add(c.kernel.Scale(c.kernel.Draw(c.lag(c.Staleness.ListMissesNew), "search", key)))
}

func (c *cloud) sees(call cloudsim.Call, id string, v visibility) bool {
	now := c.kernel.Now()
	switch {
	case c.kernel.Staging() || !now.Before(v.alwaysSeenAt):
		return true
	case now.Before(v.firstSeenAt):
		return false
	}
	return c.kernel.Roll("flicker", id, strconv.FormatUint(call.Dice, 16))%2 == 0
}
