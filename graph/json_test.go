package graph_test

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/graph"
)

// v1 has every field of the first format. Never edit it: saved graphs must stay readable.
//
//go:embed testdata/v1.json
var v1 []byte

func encode(t *testing.T, g graph.Graph) string {
	t.Helper()
	data, err := json.Marshal(g)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1StaysReadable(t *testing.T) {
	var g graph.Graph
	var want bytes.Buffer
	if err := errors.Join(json.Unmarshal(v1, &g), json.Compact(&want, v1)); err != nil {
		t.Fatal(err)
	}
	if got := encode(t, g); got != want.String() {
		t.Errorf("got  %s\nwant %s", got, &want)
	}
}

func TestBadJSON(t *testing.T) {
	for _, tc := range [][2]string{
		{`{"resources":[]}`, `no "version"`},
		{`null`, `no "version"`},
		{`{"version":1}`, `no "resources"`},
		{`{"version":2,"resources":"new"}`, "version 2"},
		{`{"version":1,"resources":7}`, "cannot unmarshal"},
		{`{"version":1,"resources":[{}]}`, "needs a kind"},
		{`{"version":1,`, "unexpected end"},
		{strings.Repeat(" ", graph.MaxJSONBytes+1), "limit"},
	} {
		g := build(t, node("a"))
		if err := g.UnmarshalJSON([]byte(tc[0])); !errors.Is(err, graph.ErrInvalid) || !strings.Contains(err.Error(), tc[1]) || g.Len() != 1 {
			t.Errorf("got %v and %d resources, want %s", err, g.Len(), tc[1])
		}
	}
}

func TestJSONOverALimitIsRefusedBeforeItIsBuilt(t *testing.T) {
	many := "[{}" + strings.Repeat(",{}", 500_000) + "]"
	for want, resources := range map[string]string{
		"500001 resources": many,
		"1000002 edges":    `[{"holds":` + many + `},{"after":` + many + `}]`,
		"500001 edges":     `[{"holds":` + many + `,"holds":[]}]`,
	} {
		var g graph.Graph
		var before, after runtime.MemStats
		data := []byte(`{"version":1,"resources":` + resources + `}`)
		runtime.ReadMemStats(&before)
		err := g.UnmarshalJSON(data)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, graph.ErrInvalid) || !strings.Contains(err.Error(), want) || used > 20*uint64(len(data)) {
			t.Errorf("%d bytes took %d of memory and gave %v, want %s", len(data), used, err, want)
		}
	}
}

func TestTimeZoneDoesNotShow(t *testing.T) {
	a, b := node("a"), node("a")
	a.Created = time.Unix(1e9, 0).UTC()
	b.Created = a.Created.In(time.FixedZone("", 3600))
	a.DeleteStarted, b.DeleteStarted = a.Created, b.Created
	if got, want := encode(t, build(t, b)), encode(t, build(t, a)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add(v1)
	for _, created := range []string{"2026-01-01T00:00:00+24:00", "0000-01-01T00:00:00+01:00"} {
		f.Add([]byte(`{"version":1,"resources":[{"kind":"vm","id":"v","state":"gone","created":"` + created + `"}]}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var g, again graph.Graph
		if err := g.UnmarshalJSON(data); err != nil {
			if !errors.Is(err, graph.ErrInvalid) || !reflect.ValueOf(g).IsZero() {
				t.Fatalf("got %v and %d resources", err, g.Len())
			}
			return
		}
		written := encode(t, g)
		if err := again.UnmarshalJSON([]byte(written)); err != nil || encode(t, again) != written {
			t.Fatalf("%s does not survive a round trip: %v", written, err)
		}
		if g.DOT(nil) != again.DOT(nil) || g.Mermaid(nil) != again.Mermaid(nil) {
			t.Fatalf("%s draws differently after a round trip", written)
		}
	})
}
