package aws_test

import (
	"errors"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/aws"
)

// A failed New returns a nil provider, which a caller may pass on.
func TestAProviderThatNewDidNotMakeIsRefused(t *testing.T) {
	for _, provider := range []*aws.Provider{nil, {}} {
		if _, err := cleanup.New(provider); !errors.Is(err, cleanup.ErrBadInput) {
			t.Errorf("got %v", err)
		}
	}
}
