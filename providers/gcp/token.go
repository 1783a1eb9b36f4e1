package gcp

import (
	"context"
	"fmt"

	"github.com/machinegraph/machinegraph/cleanup"
)

var _ cleanup.TokenChecker = (*Provider)(nil)

// SpentTokens implements [cleanup.TokenChecker]. With no instance there, each
// finished operation would only be replayed (openshift/installer#10586).
func (p *Provider) SpentTokens(ctx context.Context, m cleanup.Machine, _ []string) (spent []string, err error) {
	operations, err := p.listOperations(ctx, fmt.Sprintf(`targetLink eq ".*/(%s|%s)/%s"`, instances, disks, m.Name))
	for _, op := range operations {
		if !op.running {
			spent = append(spent, op.requestID)
		}
	}
	return spent, err
}

// TokenState implements [cleanup.TokenChecker]. A replayed failure looks like a new one.
func (p *Provider) TokenState(error) cleanup.TokenState { return cleanup.TokenUnknown }
