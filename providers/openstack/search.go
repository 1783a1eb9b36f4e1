package openstack

import (
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

type search = facts.Search[record]

// idsPerSearch keeps a URL under 4 KiB.
const idsPerSearch = 50

// newSearch lists a kind by a filter, and takes what fits, as no filter is exact.
// findable says that it needs no other resource of the machine.
func (o *observer) newSearch(kind graph.Kind, what string, filter url.Values, findable bool, fits func(record) bool) search {
	return search{
		Gap: cleanup.Gap{Kind: kind, Name: "search " + what},
		Find: func(ctx context.Context) ([]record, error) {
			found, err := o.list(ctx, kind, filter)
			if (kind == Trunk || kind == graph.IP) && lacksExtension(err) {
				return []record{placeholder(graph.Ref{Kind: kind}, graph.Skipped)}, nil
			}
			return found, err
		},
		Take: func(r record) {
			if r.State == graph.Skipped {
				o.noteAbsent(kind)
			} else if fits(r) && uuid.MatchString(r.ID) && (!findable || !o.elsewhere(r)) {
				l := o.Follow(r.Ref)
				if l.Findable = l.Findable || findable; !r.hidesAttachments() {
					l.Show(r)
				}
			}
		},
	}
}

func (o *observer) noteAbsent(kind graph.Kind) {
	note := "this Neutron has no " + neutronName(kind) + " extension, so none was looked for"
	if !slices.Contains(o.SearchNotes, note) {
		o.SearchNotes = append(slices.Clip(o.SearchNotes), note)
	}
}

// searchesByName find what has an expected name or the machine mark.
func (o *observer) searchesByName() []search {
	name := o.query.Machine.Name
	searches := []search{o.searchForServers("by name", url.Values{})}
	for _, kind := range slices.DeleteFunc(kinds()[1:], func(kind graph.Kind) bool { return !o.wants(kind) }) {
		for _, filter := range nameFilters(kind, o.expectedNames(kind)) {
			searches = append(searches, o.newSearch(kind, "by name", filter, true, func(r record) bool {
				return slices.ContainsFunc(o.expectedNames(kind), r.goesBy)
			}))
		}
		// A trunk's parent outlasts it, and leads to it.
		if kind != Trunk {
			searches = append(searches, o.newSearch(kind, "by mark", markFilter(kind, name), true, o.bearsMark))
		}
	}
	return searches
}

func (o *observer) searchForServers(what string, filter url.Values) search {
	name := o.query.Machine.Name
	// The filter is a regular expression, which the database matches anywhere in a name.
	filter.Set("name", "^"+regexp.QuoteMeta(name)+"$")
	return o.newSearch(graph.VM, what, filter, true, func(r record) bool { return r.Name == name })
}

// searchForSoftDeleted uses the only list in which a member sees those. It cannot
// replace the plain one: it goes by the time of the last update, which a new server lacks.
func (o *observer) searchForSoftDeleted() search {
	return o.searchForServers("for soft-deleted ones", url.Values{"changes-since": {"1970-01-02T00:00:00Z"}})
}

// expectedNames returns what the convention and the spec call the parts of one kind. It leaves out IDs.
func (o *observer) expectedNames(kind graph.Kind) []string {
	m := o.query.Machine
	names := o.convention.partNames(m.Name, kind)
	if kind == graph.IP {
		names = append(names, m.Name)
	}
	for _, expected := range m.Expect {
		if expected.Kind == kind && !uuid.MatchString(strings.ToLower(expected.Name)) && !slices.Contains(names, expected.Name) {
			names = append(names, expected.Name)
		}
	}
	return names
}

// nameFilters uses the fact that Neutron, unlike Cinder, takes several values for one field.
func nameFilters(kind graph.Kind, names []string) (filters []url.Values) {
	byField := map[string][]string{}
	for _, name := range names {
		switch {
		case kind == graph.Disk:
			filters = append(filters, url.Values{"name": {name}})
		case kind != graph.IP:
			byField["name"] = append(byField["name"], name)
		case isAddress(name):
			byField["floating_ip_address"] = append(byField["floating_ip_address"], name)
		default:
			byField["description"] = append(byField["description"], name)
		}
	}
	for _, field := range []string{"name", "floating_ip_address", "description"} {
		for values := range slices.Chunk(byField[field], idsPerSearch) {
			filters = append(filters, url.Values{field: values})
		}
	}
	return filters
}

func markFilter(kind graph.Kind, machine string) url.Values {
	mark := map[string]string{cleanup.TagMachine: machine}
	if kind != graph.Disk {
		return url.Values{"tags": Tags(mark)}
	}
	text, _ := json.Marshal(mark) // A map of strings cannot fail.
	return url.Values{"metadata": {string(text)}}
}

// searchesForDependants find the ports of the servers, and the trunks and floating IPs of the ports, not yet asked about.
func (o *observer) searchesForDependants() []search {
	var servers, ports, parents []graph.Ref
	for _, l := range o.Leads {
		_, earlier := o.Earlier(l.ID)
		// A port can go on naming the provider ID's server after that has gone.
		if o.asked[l.ID] || earlier && o.SearchesStand() || !l.Record.State.Exists() && l.ID != o.named || !o.concerns(l) {
			continue
		}
		switch o.asked[l.ID] = true; {
		case l.ID.Kind == graph.VM:
			servers = append(servers, l.ID)
		case l.ID.Kind == graph.NIC && o.isSubport(l.ID):
			ports = append(ports, l.ID)
		case l.ID.Kind == graph.NIC:
			ports, parents = append(ports, l.ID), append(parents, l.ID)
		}
	}
	return slices.Concat(o.searchesUnder(graph.NIC, "device_id", servers), o.searchesUnder(Trunk, "port_id", parents), o.searchesUnder(graph.IP, "port_id", ports))
}

func (o *observer) searchesUnder(kind graph.Kind, field string, holders []graph.Ref) (searches []search) {
	if !o.wants(kind) {
		return nil
	}
	for some := range slices.Chunk(holders, idsPerSearch) {
		filter := url.Values{field: facts.Map(some, func(ref graph.Ref) string { return ref.ID })}
		s := o.newSearch(kind, "by "+field, filter, false, func(r record) bool {
			return slices.ContainsFunc(some, func(ref graph.Ref) bool { return r.parent == ref || isHeld(r.Resource, ref) })
		})
		s.Holders = some
		searches = append(searches, s)
	}
	return searches
}
