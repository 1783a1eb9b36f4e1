package gcpsim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim/internal/store"
)

const maxPage = 500

type listJSON struct {
	Kind          string `json:"kind"`
	ID            string `json:"id"`
	Items         []any  `json:"items,omitempty"`
	NextPageToken string `json:"nextPageToken,omitempty"`
	SelfLink      string `json:"selfLink"`
}

// list gives one zone or region in name order, as
// google.golang.org/api/compute/v1/compute-api.json describes.
func (c *cloud) list(r *request) handler {
	text, order := r.text("filter"), r.text("orderBy")
	f, filterErr := parseFilter(text, c.patterns)
	for _, term := range f.terms() {
		r.call.Targets = append(r.call.Targets, term.value)
		switch root, _, _ := strings.Cut(term.field, "."); {
		case slices.Contains([]string{"metadata", "tags", "users", "disks", "networkInterfaces"}, root):
			filterErr = errBadFilter
		case !filterable(r.at.collection, term.field):
			r.unmodelled("a filter on %q", term.field)
		}
	}
	if text == "" && order != "" && order != "name" {
		r.unmodelled("the order %q", order)
	}
	cut := c.parsePaging(r)
	return func(x exchange) (any, error) {
		switch {
		case filterErr != nil:
			return nil, invalidField("filter", text, "Invalid list filter expression.")
		case text != "" && order != "":
			return nil, invalidField("orderBy", order, "Specifying both a list filter and sort order is not currently supported.")
		}
		table := c.tables[x.at.collection]
		return cut(x, "compute#"+x.at.collection.singular()+"List", candidates(table, x.at, f), func(key string) (any, bool) {
			res, _ := table.Get(key)
			if c.kernel.Now().Before(res.base().listedAt) || text != "" && !f.matches(fieldsOf(res)) {
				return nil, false
			}
			return res.json(c), true
		})
	}
}

// pager cuts one page from the ordered keys, of the items that pick accepts.
type pager func(x exchange, kind string, keys []string, pick func(string) (any, bool)) (any, error)

func (c *cloud) parsePaging(r *request) pager {
	token, limit := r.text("pageToken"), cmp.Or(r.text("maxResults"), "0")
	return func(x exchange, kind string, keys []string, pick func(string) (any, bool)) (any, error) {
		size, err := strconv.Atoi(limit)
		if err != nil || size < 0 || size > maxPage {
			return nil, invalidField("maxResults", limit, "Must be from 0 to 500.")
		}
		size = cmp.Or(size, maxPage)
		if c.PageSize > 0 {
			size = min(size, c.PageSize)
		}
		items, next, ok := store.Page(keys, store.Paging{
			Token: token, Size: size, Dice: x.Call.Dice,
			Ragged: c.Switches.RaggedPages, EmptyFirst: c.Switches.EmptyFirstPage,
		}, pick)
		if !ok {
			return nil, invalidField("pageToken", token, "Supplied restart token is invalid.")
		}
		return listJSON{Kind: kind, ID: x.at.path(), Items: items, NextPageToken: next, SelfLink: x.at.link()}, nil
	}
}

const (
	labelPrefix     = "labels."
	targetLinkField = "targetLink"
)

// fieldsOf returns what filters can test on a resource.
func fieldsOf(r resource) map[string]string {
	b, fields := r.base(), r.attributes()
	fields["name"], fields["id"], fields["status"], fields["selfLink"] = b.name, b.id, b.status, b.link()
	fields["description"], fields["creationTimestamp"] = b.description, stamp(b.created)
	for key, value := range b.labels {
		fields[labelPrefix+key] = value
	}
	return fields
}

func filterable(in collection, field string) bool {
	blank := map[collection]resource{instances: &instance{}, disks: &disk{}, addresses: &address{}, operations: &operation{}}[in]
	_, known := fieldsOf(blank)[field]
	return known || in != operations && strings.HasPrefix(field, labelPrefix)
}
