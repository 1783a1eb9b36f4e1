package awssim

import (
	"cmp"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/store"
)

// description is a resource as a Describe call shows it.
type description interface{ common() listing }

// fields gives, for each filter name other than those of tags, the values that it looks at.
type fields[V description] map[string]func(V) []string

// value lists a field that a resource may lack.
func value(v string) []string {
	if v == "" {
		return nil
	}
	return []string{v}
}

// each lists a field of all members of a set.
func each[T any](members []T, field func(T) string) []string {
	var values []string
	for _, member := range members {
		values = append(values, value(field(member))...)
	}
	return values
}

// optional makes a set of a part that a resource may lack.
func optional[T any](part *T) []T {
	if part == nil {
		return nil
	}
	return []T{*part}
}

// catalog answers the Describe call of one kind.
type catalog[V description] struct {
	cloud    *cloud
	kind     cloudsim.Kind
	idFilter string
	fields   fields[V]
	replica  *store.Replica[V]
}

func newCatalog[V description](c *cloud, kind cloudsim.Kind, idFilter string, f fields[V]) *catalog[V] {
	t := &catalog[V]{cloud: c, kind: kind, idFilter: idFilter, fields: f}
	t.replica = store.NewReplica(c.kernel, t.indexKeys)
	return t
}

// publish lets reads go on showing the old state for a while:
// aws/karpenter-provider-aws#7684.
func (t *catalog[V]) publish(id string, v V) {
	t.replica.Publish(id, v, t.cloud.lag(t.cloud.Staleness.Change))
}

func (t *catalog[V]) withdraw(id string) {
	delete(t.cloud.resources, id)
	t.replica.Withdraw(id, t.cloud.lag(t.cloud.Staleness.Change))
}

func (t *catalog[V]) indexKeys(v V) []string {
	var keys []string
	for name, field := range t.fields {
		for _, value := range field(v) {
			keys = append(keys, indexKey(name, value))
		}
	}
	for _, tag := range v.common().Tags {
		keys = append(keys, indexKey(tagKeyFilter, tag.Key), indexKey(tagValueFilter, tag.Value), indexKey(tagFilterPrefix+tag.Key, tag.Value))
	}
	return keys
}

// search returns one page. With neither IDs nor filters it lists the whole
// region: seek-oss/aec#373.
func (t *catalog[V]) search(call cloudsim.Call, q query) (page []V, next string, err error) {
	if err := cmp.Or(t.checkQuery(q), t.checkIDs(call, q.ids)); err != nil {
		return nil, "", err
	}
	ids := t.candidates(q)
	page, next, ok := store.Page(ids, t.paging(call, q, len(ids)), func(id string) (V, bool) {
		v, ok := t.replica.Get(id)
		return v, ok && t.cloud.sees(call, id, v.common().visibility) && t.accepts(q, v)
	})
	if !ok {
		return nil, "", refusal("InvalidPaginationToken", "The pagination token '%s' is not valid", q.token)
	}
	return page, next, nil
}

// checkIDs fails the call for one unknown ID, which in a filter would merely
// match nothing: buildkite/buildkite-agent-scaler#305. An instance that has left
// the listing is at first only omitted: aws/aws-sdk-ruby#1449.
func (t *catalog[V]) checkIDs(call cloudsim.Call, ids []string) error {
	var missing []string
	for _, id := range ids {
		if err := checkID(t.kind, id); err != nil {
			return err
		}
		v, listed := t.replica.Get(id)
		known := listed && t.cloud.sees(call, id, v.common().visibility)
		if omitted := t.kind == cloudsim.VM && t.cloud.retired[id]; !known && !omitted {
			missing = append(missing, id)
		}
	}
	if len(missing) > 0 {
		return t.cloud.notFound(t.kind, missing...)
	}
	return nil
}

// candidates returns, in order, the fewest IDs that an index can narrow the query to.
func (t *catalog[V]) candidates(q query) []string {
	if len(q.ids) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(q.ids)))
	}
	all := t.replica.IDs("")
	var best []string
	fewest := len(all)
	for _, f := range q.filters {
		if keys, ok := f.indexKeys(); ok && t.replica.Count(keys...) < fewest {
			best, fewest = keys, t.replica.Count(keys...)
		}
	}
	if best == nil {
		return all
	}
	return t.replica.Find(best...)
}

// accepts requires every filter to match, also two of one name.
func (t *catalog[V]) accepts(q query, v V) bool {
	operator := v.common().Operator
	if operator != nil && operator.Managed && len(q.ids) == 0 && !q.includeManaged && !t.cloud.Switches.ManagedResourcesVisible {
		return false
	}
	return !slices.ContainsFunc(q.filters, func(f filter) bool { return !slices.ContainsFunc(t.searchable(f.name, v), f.matches) })
}

// searchable returns the values of a resource that a filter has caught up with.
func (t *catalog[V]) searchable(name string, v V) []string {
	now, common := t.cloud.kernel.Now(), v.common()
	// The state qualifies a lookup rather than being searched for, so it is as prompt as the ID.
	prompt := name == t.idFilter || name == "instance-state-name" || name == "status" || name == "state" ||
		name == tokenFilter && t.cloud.Switches.PromptClientTokenFilter
	if !prompt && now.Before(common.searchableAt) {
		return nil
	}
	if field := t.fields[name]; field != nil {
		return field(v)
	}
	var values []string
	for _, tag := range common.Tags {
		switch {
		case now.Before(tag.searchableAt):
		case name == tagKeyFilter:
			values = append(values, tag.Key)
		case name == tagValueFilter:
			values = append(values, tag.Value)
		case name[len(tagFilterPrefix):] == tag.Key:
			values = append(values, tag.Value)
		}
	}
	return values
}
