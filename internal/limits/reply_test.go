package limits_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
)

// flood answers with white space that never ends.
type flood struct{ announced int64 }

func (f flood) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, ContentLength: f.announced, Body: io.NopCloser(f), Request: r}, nil
}

func (flood) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestAnOverlongReplyIsRefused(t *testing.T) {
	for name, c := range clouds() {
		for how, cloud := range map[string]flood{"announced": {1 << 40}, "endless": {-1}} {
			t.Run(name+"/"+how, func(t *testing.T) {
				if testing.Short() && how == "endless" {
					t.Skip("it sends 128 MiB through the SDK")
				}
				provider, err := c.connect(context.WithoutCancel(t.Context()), cloud)
				if err != nil {
					t.Fatal(err)
				}
				// One kind is enough, and the others would each be flooded too.
				seen, err := provider.(cleanup.Lister).List(t.Context(), cleanup.ListQuery{Owner: c.owner, Skip: allButVMs()})
				if err == nil || !strings.Contains(err.Error(), "longer than 128 MiB") || len(seen) > 0 {
					t.Errorf("got %d resources and %v", len(seen), err)
				}
			})
		}
	}
}
