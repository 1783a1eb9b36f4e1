package azuresim

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// AnyKind is the kind of Resource Manager's own list, which spans all kinds:
// https://learn.microsoft.com/rest/api/resources/resources/list. It is served
// from a cache that lags both ways (Azure/azure-rest-api-specs#21221).
const AnyKind cloudsim.Kind = "any"

var indexFilter = regexp.MustCompile(`^(?:tagName eq '([^']+)' and tagValue eq '([^']*)'|substringof\('([^']+)', ?name\))$`)

type indexKey struct{ key, value string }

// retag changes a resource's tags. The index learns of it as late as of a new resource.
func (c *cloud) retag(r *record, tags map[string]string) {
	r.tags = tags
	if r.uid == "" {
		return // It is indexed when it is added.
	}
	c.later(c.config.Staleness.ListMissesNew, r, "index", func() {
		if !r.gone {
			c.index(r, r.tags)
		}
	})
}

func (c *cloud) index(r *record, tags map[string]string) {
	for key, value := range r.indexed {
		k := indexKey{strings.ToLower(key), value}
		if delete(c.tagged[k], r); len(c.tagged[k]) == 0 {
			delete(c.tagged, k)
		}
	}
	r.indexed = tags
	for key, value := range tags {
		k := indexKey{strings.ToLower(key), value}
		if c.tagged[k] == nil {
			c.tagged[k] = map[*record]bool{}
		}
		c.tagged[k][r] = true
	}
}

func (c *cloud) indexEndpoint(r *kernel.Request, segments []string) (endpoint, bool) {
	filter := indexFilter.FindStringSubmatch(r.URL.Query().Get("$filter"))
	if filter == nil {
		return endpoint{}, false
	}
	e := endpoint{verb: cloudsim.List, query: []string{"$filter", skipToken}, searchesFor: filter[2] + filter[3]}
	if v, ok := match(segments, "subscriptions", "*", "resources"); ok {
		e.id, e.action = armID{subscription: v[0], kind: AnyKind}, "Microsoft.Resources/subscriptions/resources/read"
	} else if v, ok := match(segments, "subscriptions", "*", "resourceGroups", "*", "resources"); ok {
		e.id, e.action = armID{subscription: v[0], group: v[1], kind: AnyKind}, "Microsoft.Resources/subscriptions/resourceGroups/resources/read"
	} else {
		return endpoint{}, false
	}
	e.serve = func(r *request) (kernel.Response, *problem) {
		if filter[3] != "" {
			return c.indexPage(r, c.nameContains(strings.ToLower(filter[3])))
		}
		return c.indexPage(r, slices.Collect(maps.Keys(c.tagged[indexKey{strings.ToLower(filter[1]), filter[2]}])))
	}
	return e, true
}

func (c *cloud) nameContains(part string) (found []*record) {
	for _, g := range c.groups {
		for _, s := range g.shelves {
			for _, name := range s.names() {
				if !strings.Contains(name, part) {
					continue
				}
				if shown := s.shown(name, c.kernel.Now(), byList); shown != nil {
					found = append(found, shown.base())
				}
			}
		}
	}
	return found
}

func (c *cloud) indexPage(r *request, found []*record) (kernel.Response, *problem) {
	now := c.kernel.Now()
	found = slices.DeleteFunc(found, func(rec *record) bool {
		return r.id.group != "" && !strings.EqualFold(rec.id.group, r.id.group) ||
			now.Before(rec.inList.from) || rec.gone && !now.Before(rec.inList.until)
	})
	slices.SortFunc(found, func(a, b *record) int { return strings.Compare(a.id.key()+a.uid, b.id.key()+b.uid) })

	token, p := pageToken(r)
	if p != nil {
		return kernel.Response{}, p
	}
	start, _ := strconv.Atoi(token)
	found = found[min(max(start, 0), len(found)):]
	result := page{Value: []any{}}
	if len(found) > c.config.PageSize {
		found, result.NextLink = found[:c.config.PageSize], nextLink(r, strconv.Itoa(start+c.config.PageSize))
	}
	for _, rec := range found {
		result.Value = append(result.Value, envelope{ID: c.spell(rec, rec.id), Name: rec.id.name, Type: armType(rec.id.kind), Location: rec.location})
	}
	return reply(http.StatusOK, result), nil
}
