package differential

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// varies reports whether a field's value is one that two clouds cannot share: a time, an address, a wording.
// Such a field need only be of the same type, and empty on both sides or on neither.
func varies(field string) bool {
	return strings.HasSuffix(field, "_at") || strings.HasSuffix(field, "_address") || strings.HasSuffix(field, "mac_addr") || slices.Contains([]string{
		"created", "updated", "addr", "href", "message", "revision_number", "subnet_id", "project_id", "tenant_id", "os-vol-tenant-attr:tenant_id",
	}, field)
}

// differences lists where the simulator's JSON says something other than the real one. It may leave fields out.
func differences(path, field string, sim, actual any) (found []string) {
	differ := []string{fmt.Sprintf("%s is %v in the simulator, and %v in OpenStack", path, sim, actual)}
	if field == "updated_at" && actual == nil { // Cinder leaves it null for the first moments.
		return nil
	}
	if reflect.TypeOf(sim) != reflect.TypeOf(actual) {
		return differ
	}
	switch sim := sim.(type) {
	case object:
		fields, _ := actual.(object)
		if field == "metadata" && len(sim) != len(fields) {
			return differ
		}
		for name, value := range sim {
			if other, has := fields[name]; !has {
				found = append(found, fmt.Sprintf("only the simulator has %s.%s", path, name))
			} else if name != "addresses" { // Nova's cache of them trails Neutron by up to a minute.
				found = append(found, differences(path+"."+name, name, value, other)...)
			}
		}
	case []any:
		entries, _ := actual.([]any)
		if len(sim) != len(entries) {
			return differ
		}
		sim, entries = ordered(sim), ordered(entries)
		for i := range sim {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), field, sim[i], entries[i])...)
		}
	default:
		if sim != actual && (!varies(field) || (sim == "") != (actual == "")) {
			return differ
		}
	}
	return found
}

// ordered sorts by alias, as the order of a list follows UUIDs and times.
func ordered(list []any) []any {
	key := func(entry any) string {
		if o, ok := entry.(object); ok {
			return text(o, "id") + text(o, "volumeId") + text(o, "port_id")
		}
		return fmt.Sprint(entry)
	}
	return slices.SortedStableFunc(slices.Values(list), func(a, b any) int { return strings.Compare(key(a), key(b)) })
}

// The comparison is the whole of this package's judgement, so it must have teeth.
func TestDifferences(t *testing.T) {
	actual := object{"status": "in-use", "created_at": "noon", "size": 1.0, "fault": nil, "tags": []any{"a", "b"}, "metadata": object{"k": "v"}}
	for want, sims := range map[int][]object{
		0: {{}, {"status": "in-use", "created_at": "dawn", "tags": []any{"b", "a"}}},
		1: {
			{"status": "available"}, {"created_at": ""}, {"created_at": nil}, {"size": "1"}, {"fault": "x"}, {"made-up": true},
			{"tags": []any{"a"}}, {"tags": []any{"a", "c"}}, {"metadata": object{}},
		},
	} {
		for _, sim := range sims {
			if got := differences("", "", sim, actual); len(got) != want {
				t.Errorf("%v gives %q, want %d differences", sim, got, want)
			}
		}
	}
}
