package aws

import (
	"context"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

var _ cleanup.TokenChecker = (*Provider)(nil)

// SpentTokens implements [cleanup.TokenChecker]. The token of an instance that
// still runs is not spent: to use it again returns that instance, and makes no twin.
func (p *Provider) SpentTokens(ctx context.Context, _ cleanup.Machine, tokens []string) (spent []string, err error) {
	instances, err := p.describe(ctx, graph.VM, filter("client-token", tokens...))
	for _, r := range instances {
		if r.State == graph.Gone || r.State == graph.Deleting {
			spent = append(spent, r.token)
		}
	}
	return spent, err
}

// TokenState implements [cleanup.TokenChecker]. EC2 remembers a token for longer
// than it lists its instance. It reads the text, as drivers often keep no more of an error.
func (p *Provider) TokenState(err error) cleanup.TokenState {
	switch text := err.Error(); {
	case strings.Contains(text, "IdempotentInstanceTerminated"):
		return cleanup.TokenSpent
	case strings.Contains(text, "IdempotentParameterMismatch"):
		return cleanup.TokenContested
	}
	return cleanup.TokenUnknown
}
