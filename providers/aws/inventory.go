package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/internal/parallel"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// The filters that a lookup may use, besides its kind's [idFilter].
const (
	// byTagValue matches a tag of any key, so one call finds a machine's name, its
	// mark and its instance's ID: doc_source/Using_Filtering.md in awsdocs/amazon-ec2-user-guide.
	byTagValue = "tag-value"
	// byDescription finds the interfaces whose description holds an instance's ID.
	byDescription = "description"
	byInterface   = "network-interface-id"     // of addresses
	bySpotRequest = "spot-instance-request-id" // of instances
)

// lookup is one question to EC2. Those that differ only in value share a call.
type lookup struct {
	kind          graph.Kind
	filter, value string
}

func byID(id string) lookup { return lookup{kindOfID(id), idFilter(kindOfID(id)), id} }

func (l lookup) isByID() bool { return l.filter == idFilter(l.kind) }

// turn orders lookups so that an earlier answer can spare or complete a later call.
func (l lookup) turn() int {
	switch {
	case l.kind == graph.VM && l.isByID():
		return 1
	case l.kind == graph.VM:
		return 0
	case l.isByID():
		return 3
	}
	return 2
}

// valuesIn returns the values under which a lookup finds r.
func (l lookup) valuesIn(r *record) []string {
	switch {
	case l.isByID():
		return []string{r.ID}
	case l.filter == byTagValue:
		return slices.Compact(slices.Sorted(maps.Values(r.Tags)))
	case l.filter == byDescription:
		return []string{r.madeFor}
	case l.filter == bySpotRequest:
		return []string{r.spotRequest}
	}
	return facts.Map(r.heldBy, func(holder link) string { return holder.id })
}

type answer struct {
	ids []string
	err error
}

// inventory holds what one call of Observe has read, for all its machines.
type inventory struct {
	*Provider
	records map[string]*record
	answers map[lookup]answer
	// needed holds the lookups of spot requests that are not optional.
	needed map[lookup]bool
}

func (p *Provider) newInventory() *inventory {
	return &inventory{Provider: p, records: map[string]*record{}, answers: map[lookup]answer{}, needed: map[lookup]bool{}}
}

// answer returns what is known of a lookup.
func (inv *inventory) answer(l lookup) (answer, bool) {
	if l.isByID() && inv.records[l.value] != nil {
		return answer{ids: []string{l.value}}, true
	}
	a, ok := inv.answers[l]
	return a, ok
}

// fetch answers the lookups whose turn comes first, in as few calls as it can.
func (inv *inventory) fetch(ctx context.Context, wanted []lookup) {
	slices.SortFunc(wanted, func(a, b lookup) int {
		return cmp.Or(cmp.Compare(a.turn(), b.turn()), cmp.Compare(a.kind, b.kind), cmp.Compare(a.filter, b.filter), cmp.Compare(a.value, b.value))
	})
	var calls [][]lookup
	for _, l := range slices.Compact(wanted) {
		switch last := len(calls) - 1; {
		case l.turn() != wanted[0].turn():
		case last >= 0 && len(calls[last]) < maxFilterValues && calls[last][0].kind == l.kind && calls[last][0].filter == l.filter:
			calls[last] = append(calls[last], l)
		default:
			calls = append(calls, []lookup{l})
		}
	}
	found := make([][]*record, len(calls))
	errs := parallel.Each(len(calls), facts.Parallelism, func(i int) (err error) {
		found[i], err = inv.call(ctx, calls[i])
		return err
	})
	for i, call := range calls {
		inv.store(call, found[i], errs[i])
	}
}

// store compares each value exactly, whatever EC2 took to match.
func (inv *inventory) store(call []lookup, found []*record, err error) {
	byValue := map[string][]string{}
	for _, r := range found {
		inv.records[r.ID] = r
		for _, value := range call[0].valuesIn(r) {
			if !slices.Contains(byValue[value], r.ID) {
				byValue[value] = append(byValue[value], r.ID)
			}
		}
	}
	for _, l := range call {
		inv.answers[l] = answer{ids: slices.Sorted(slices.Values(byValue[l.value])), err: err}
	}
}

func (inv *inventory) call(ctx context.Context, call []lookup) ([]*record, error) {
	l, values := call[0], facts.Map(call, func(l lookup) string { return l.value })
	if l.kind == DedicatedHost {
		return inv.describeHosts(ctx, values)
	}
	matching := filter(l.filter, values...)
	if l.filter == byDescription {
		matching.Values = facts.Map(matching.Values, func(id string) string { return "*" + id + "*" })
	}
	describe := func() ([]*record, error) { return inv.describe(ctx, l.kind, matching) }
	if l.kind == SpotRequest && !slices.ContainsFunc(call, func(l lookup) bool { return inv.needed[l] }) {
		send := describe
		describe = func() ([]*record, error) { return facts.Optional(ctx, describeSpotRequests, lacksPermission, send) }
	}
	records, err := describe()
	refusal, _ := compat.AsType[*cleanup.Error](err)
	switch {
	case refusal == nil:
	case l.filter == byTagValue && refusal.Code == "InvalidParameterValue" && strings.Contains(refusal.Message, byTagValue):
		return inv.byEachKey(ctx, l.kind, values)
	case l.kind == graph.VM && l.isByID() && refusal.Class == cleanup.Unavailable:
		// While a zone is impaired, only a call that lists IDs from other zones works.
		if records, _, listErr := inv.instances(ctx, &ec2.DescribeInstancesInput{InstanceIds: values}); listErr == nil {
			return records, nil
		}
	}
	return records, err
}

// byEachKey stands in for [byTagValue], which the reference of most Describe
// calls no longer lists, should EC2 ever refuse it.
func (inv *inventory) byEachKey(ctx context.Context, kind graph.Kind, values []string) (all []*record, err error) {
	byKey := map[string][]string{}
	for _, value := range values {
		keys := []string{tagName, cleanup.TagMachine}
		switch {
		case instanceID(value) != "":
			keys = []string{tagCNIInstance, cleanup.TagInstance}
		case kindOfID(value) == graph.NIC:
			keys = []string{tagTrunk}
		case instanceID(facts.After(value, capiAddressRole)) != "":
			keys = []string{tagCAPIRole}
		case strings.Contains(value, "/"):
			keys = append(keys, tagCAPIMachine)
		}
		for _, key := range keys {
			byKey[key] = append(byKey[key], value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		records, err := inv.describe(ctx, kind, filter("tag:"+key, byKey[key]...))
		if err != nil {
			return nil, err
		}
		all = append(all, records...)
	}
	return all, nil
}
