package gcpsim

import (
	"net/http"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

const (
	// maxWait is that of zoneOperations.wait in google.golang.org/api/compute/v1/compute-api.json.
	maxWait  = 2 * time.Minute
	waitStep = 250 * time.Millisecond
)

// patient holds back the wait method of an operation until that is done. The
// kernel answers every call at once, so the waiting happens in front of it.
type patient struct {
	cloudsim.Cloud
	cloud *cloud
}

func (p patient) RoundTrip(r *http.Request) (*http.Response, error) {
	p.wait(r)
	return p.Cloud.RoundTrip(r)
}

func (p patient) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.wait(r)
	p.Cloud.ServeHTTP(w, r)
}

// wait leaves a context that has ended for the kernel to report.
func (p patient) wait(r *http.Request) {
	c := p.cloud
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/wait") || c.Switches.WaitReturnsEarly {
		return
	}
	at, _ := parsePath(r.URL.Path)
	for range maxWait / waitStep {
		var pause time.Duration
		c.kernel.Do(func() {
			if o, err := find[*operation](c, at); err == nil && o.status != operationDone {
				pause = c.kernel.Scale(waitStep)
			}
		})
		if pause == 0 || c.Clock.Sleep(r.Context(), pause) != nil {
			return
		}
	}
}
