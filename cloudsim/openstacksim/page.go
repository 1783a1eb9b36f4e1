package openstacksim

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// maxPage is Nova's and Cinder's default cap on a page.
const maxPage = 1000

type linkJSON struct {
	Rel  string `json:"rel"`
	Href string `json:"href"`
}

// paging is the page that a request asks for.
type paging struct {
	url *url.URL
	// limit is zero for no limit.
	limit  int
	marker string
}

func (c *cloud) paging(r *request, usualCap int) paging {
	p := paging{url: r.URL, limit: cmp.Or(c.PageSize, usualCap)}
	p.marker, _ = r.value("marker")
	if text, given := r.value("limit"); given {
		asked, err := strconv.Atoi(text)
		if err != nil || asked <= 0 {
			r.unmodelled("the limit %q", text)
		}
		p.limit = min(asked, cmp.Or(p.limit, asked))
	}
	return p
}

func byID(a, b *record) int { return cmp.Compare(a.id, b.id) }

func newestFirst(a, b *record) int { return cmp.Or(b.created.Compare(a.created), byID(b, a)) }

// page encodes the rows that come after the marker's, which may be nil. A full page links to a next, even if that is empty.
func page[R resource](p paging, key string, rows []R, order func(a, b *record) int, marker *record, show func(R) json.RawMessage) json.RawMessage {
	rows = slices.DeleteFunc(rows, func(r R) bool { return marker != nil && order(r.base(), marker) <= 0 })
	slices.SortFunc(rows, func(a, b R) int { return order(a.base(), b.base()) })
	reply := map[string]json.RawMessage{}
	if p.limit > 0 && len(rows) >= p.limit {
		rows = rows[:p.limit]
		next, query := *p.url, p.url.Query()
		query.Set("marker", rows[p.limit-1].base().id)
		next.RawQuery = query.Encode()
		reply[key+"_links"] = encode([]linkJSON{{"next", next.String()}})
	}
	shown := make([]json.RawMessage, len(rows))
	for i, r := range rows {
		shown[i] = show(r)
	}
	reply[key] = encode(shown)
	return encode(reply)
}

func detailed(r *request) bool { return strings.HasSuffix(r.URL.Path, "/detail") }

// brief is an entry of a list without details.
func brief(r *record) json.RawMessage { return encode(map[string]string{"id": r.id, "name": r.name}) }
