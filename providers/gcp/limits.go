package gcp

import (
	"context"

	"github.com/machinegraph/machinegraph/cleanup"
)

// The groups of methods that have a quota each: https://cloud.google.com/compute/api-quota.
const (
	quotaGets       = "gets"
	quotaLists      = "lists"
	quotaOperations = "operation gets"
	quotaWrites     = "writes"
)

// budget assumes 1,500 calls a minute, as quotas differ between projects. They
// refill on the minute, so a burst and a minute's refill must fit into one.
func (p *Provider) budget(group string) cleanup.Budget {
	return cleanup.Budget{Key: "gcp " + p.project + " " + group, Burst: 100, PerSecond: 1400.0 / 60}
}

func (p *Provider) charge(ctx context.Context, group string) { cleanup.Charge(ctx, p.budget(group)) }
