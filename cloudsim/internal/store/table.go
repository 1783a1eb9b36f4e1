// Package store holds a simulator's resources so that it can find, lag and page
// them without looking at all of them.
package store

import (
	"maps"
	"slices"
	"sort"
	"strings"
)

// Table holds values in the order of their identifiers, and indexes them by keys.
type Table[V any] struct {
	keys  func(V) []string
	rows  map[string]row[V]
	ids   []string
	index map[string]map[string]struct{}
}

type row[V any] struct {
	value V
	keys  []string
}

// NewTable returns a table that indexes each value by what keys gives for it.
func NewTable[V any](keys func(V) []string) *Table[V] {
	return &Table[V]{keys: keys, rows: map[string]row[V]{}, index: map[string]map[string]struct{}{}}
}

// Put adds or replaces a value. Put a pointer again after its keys have changed.
func (t *Table[V]) Put(id string, value V) {
	old, existed := t.rows[id]
	if !existed {
		at, _ := slices.BinarySearch(t.ids, id)
		t.ids = slices.Insert(t.ids, at, id)
	}
	keys := t.keys(value)
	t.rows[id] = row[V]{value: value, keys: keys}
	t.unindex(id, old.keys)
	for _, key := range keys {
		if t.index[key] == nil {
			t.index[key] = map[string]struct{}{}
		}
		t.index[key][id] = struct{}{}
	}
}

// Delete removes a value, if it is there.
func (t *Table[V]) Delete(id string) {
	if at, found := slices.BinarySearch(t.ids, id); found {
		t.unindex(id, t.rows[id].keys)
		t.ids = slices.Delete(t.ids, at, at+1)
		delete(t.rows, id)
	}
}

func (t *Table[V]) unindex(id string, keys []string) {
	for _, key := range keys {
		delete(t.index[key], id)
		if len(t.index[key]) == 0 {
			delete(t.index, key)
		}
	}
}

// Get returns the value with an identifier.
func (t *Table[V]) Get(id string) (V, bool) {
	r, ok := t.rows[id]
	return r.value, ok
}

// IDs returns, in order, the identifiers that start with prefix. The slice is
// the table's own, and valid until the table changes.
func (t *Table[V]) IDs(prefix string) []string {
	from, _ := slices.BinarySearch(t.ids, prefix)
	rest := t.ids[from:]
	return slices.Clip(rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i], prefix) })])
}

// Count returns an upper bound on the length of what Find returns, at less cost.
func (t *Table[V]) Count(keys ...string) int {
	n := 0
	for _, key := range keys {
		n += len(t.index[key])
	}
	return n
}

// Find returns, in order, the identifiers of the values that have any of the keys.
func (t *Table[V]) Find(keys ...string) []string {
	var ids []string
	for _, key := range keys {
		ids = slices.AppendSeq(ids, maps.Keys(t.index[key]))
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
