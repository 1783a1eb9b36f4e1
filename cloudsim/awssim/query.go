package awssim

import (
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/store"
)

const maxPage = 1000

// query is what a Describe call asks for.
type query struct {
	ids            []string
	filters        []filter
	limited        bool // MaxResults was given
	maxResults     int
	token          string
	includeManaged bool
}

// parseQuery reads the IDs and the filters, and the paging of all kinds but addresses.
func (t *catalog[V]) parseQuery(r *request, idKey string) query {
	q := query{ids: r.targets(idKey)}
	for _, member := range r.members("Filter") {
		name, values := r.text(member+".Name"), r.list(member+".Value")
		if t.fields[name] == nil && name != tagKeyFilter && name != tagValueFilter && !strings.HasPrefix(name, tagFilterPrefix) {
			r.unmodelled("the filter %q", name)
		}
		f, err := newFilter(name, values, t.cloud.Switches.QuestionMarkMatchesOne)
		if err != nil {
			r.unmodelled("the filter %q: %w", name, err)
		}
		q.filters = append(q.filters, f)
		if len(q.ids) == 0 {
			r.call.Targets = append(r.call.Targets, values...)
		}
	}
	if len(q.ids) == 0 {
		r.call.Verb = cloudsim.List
	}
	if t.kind == cloudsim.IP {
		return q
	}
	q.limited, q.maxResults, q.token = r.has("MaxResults"), r.number("MaxResults"), r.text("NextToken")
	q.includeManaged = r.flag("IncludeManagedResources")
	if len(q.filters) == 0 && !q.limited && q.token == "" && (len(q.ids) == 0 || t.cloud.Switches.IDListIsUnfiltered) {
		r.chargeUnfiltered()
	}
	return q
}

func (t *catalog[V]) checkQuery(q query) error {
	switch {
	case q.limited && len(q.ids) > 0: // api_op_DescribeInstances.go in aws-sdk-go-v2/service/ec2
		return refusal(codeInvalidCombination, "A list of IDs cannot be used with the parameter maxResults")
	// For volumes and spot requests, too large a page is cut down instead.
	case q.limited && (q.maxResults < 5 || q.maxResults > maxPage && (t.kind == cloudsim.VM || t.kind == cloudsim.NIC)):
		return refusal(codeInvalidValue, "Value ( %d ) for parameter maxResults is invalid. Expecting a value from 5 to %d.", q.maxResults, maxPage)
	}
	return t.cloud.checkFilters(q.filters)
}

// paging lets a page be short or empty and still carry a token:
// aws/aws-sdk-js#939 and amazon-archives/aws-sdk-core-ruby#196.
func (t *catalog[V]) paging(call cloudsim.Call, q query, candidates int) store.Paging {
	c := t.cloud
	if len(q.ids) > 0 || t.kind == cloudsim.IP {
		return store.Paging{Size: candidates + 1, Token: q.token}
	}
	size := maxPage
	for _, limit := range []int{q.maxResults, c.PageSize} {
		if limit > 0 {
			size = min(size, limit)
		}
	}
	return store.Paging{
		Token: q.token, Size: size, Dice: call.Dice,
		Ragged: q.limited || c.PageSize > 0, EmptyFirst: c.Switches.EmptyFirstPage,
	}
}
