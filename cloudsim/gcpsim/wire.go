package gcpsim

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// stamp writes a time as Compute Engine does, with a Pacific offset. The zero time is empty.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(time.FixedZone("", -8*60*60)).Format("2006-01-02T15:04:05.000-07:00")
}

// headJSON is what instances, disks and addresses share.
type headJSON struct {
	Kind              string            `json:"kind"`
	ID                string            `json:"id"`
	CreationTimestamp string            `json:"creationTimestamp"`
	Name              string            `json:"name"`
	Description       string            `json:"description,omitempty"`
	Status            string            `json:"status"`
	SelfLink          string            `json:"selfLink"`
	Labels            map[string]string `json:"labels,omitempty"`
	LabelFingerprint  string            `json:"labelFingerprint"`
	scopeJSON
}

type scopeJSON struct {
	Zone   string `json:"zone,omitempty"`
	Region string `json:"region,omitempty"`
}

func (r ref) scopeJSON() scopeJSON {
	if r.scope.zonal() {
		return scopeJSON{Zone: linkBase + r.scopePath()}
	}
	return scopeJSON{Region: linkBase + r.scopePath()}
}

func (c *cloud) headJSON(r *record) headJSON {
	return headJSON{
		Kind: "compute#" + r.collection.singular(), ID: r.id, CreationTimestamp: stamp(r.created),
		Name: r.name, Description: r.description, Status: r.status, SelfLink: r.link(),
		Labels: r.labels, LabelFingerprint: c.fingerprint(fmt.Sprint(r.labels)), scopeJSON: r.scopeJSON(),
	}
}

func (c *cloud) fingerprint(content string) string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, c.kernel.Roll("fingerprint", content)))
}

type durationJSON struct {
	Seconds int64 `json:"seconds,string"`
	Nanos   int64 `json:"nanos,omitempty"`
}

func newDurationJSON(d time.Duration) *durationJSON {
	if d == 0 {
		return nil
	}
	return &durationJSON{int64(d / time.Second), int64(d % time.Second)}
}

func (d *durationJSON) duration() time.Duration {
	if d == nil {
		return 0
	}
	return time.Duration(d.Seconds)*time.Second + time.Duration(d.Nanos)
}

func respond(status int, body any) kernel.Response {
	encoded, err := json.Marshal(body)
	if err != nil {
		return kernel.Response{Status: http.StatusNotImplemented, Body: []byte(err.Error()), Unknown: true}
	}
	return kernel.Response{Status: status, Header: http.Header{"Content-Type": {"application/json; charset=UTF-8"}}, Body: encoded}
}
