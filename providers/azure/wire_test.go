package azure_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
)

// rewording passes a simulator's replies through an edit.
type rewording struct {
	sim  *azuresim.Sim
	edit func(header http.Header, body string) string
}

func (r rewording) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.sim.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body := []byte(r.edit(response.Header, string(must(io.ReadAll(response.Body)))))
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

// Azure may give each of these replies, and the simulator gives none.
func TestUnusualRepliesStillEndInDone(t *testing.T) {
	state := func(to string) func(http.Header, string) string {
		return func(_ http.Header, body string) string {
			return strings.ReplaceAll(body, `"provisioningState":"Succeeded"`, `"provisioningState":`+to)
		}
	}
	for name, edit := range map[string]func(http.Header, string) string{
		"migrating": state(`"Migrating"`),
		"canceled":  state(`"Canceled"`),
		"no state":  state("null"),
		"lower case": func(_ http.Header, body string) string {
			return strings.NewReplacer(`"Succeeded"`, `"succeeded"`, `"Deleting"`, `"deleting"`).Replace(body)
		},
		"only a Location": func(header http.Header, body string) string {
			header.Del("Azure-AsyncOperation")
			return body
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var edited atomic.Bool
				sim := seeded(azuresim.Config{})
				result, err := engineFor(scenarios.Config(rewording{sim, func(header http.Header, body string) string {
					headers := len(header)
					reworded := edit(header, body)
					edited.CompareAndSwap(false, reworded != body || len(header) != headers)
					return reworded
				}})).Run(t.Context(), machine())
				if left := sim.Snapshot().Names(); err != nil || !result.Done || len(left) > 0 || !edited.Load() {
					t.Errorf("got %v, %v; the cloud has %q; a reply was edited: %v", result, err, left, edited.Load())
				}
			})
		})
	}
}
