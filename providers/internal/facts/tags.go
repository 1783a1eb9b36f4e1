// Package facts holds what the providers share in turning a cloud's records
// into a graph.
package facts

import (
	"maps"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// TagRules is how one cloud's tags say whose a resource is.
type TagRules struct {
	// FoldKeys is set if the cloud ignores the case of keys.
	FoldKeys bool
	// Cluster returns the cluster that a tag claims a resource for, or "".
	Cluster func(key, value string) string
	// VolumePrefixes begin the keys that mark a Kubernetes volume.
	VolumePrefixes []string
}

// Get returns a tag's value.
func (t TagRules) Get(tags map[string]string, key string) (string, bool) {
	if value, ok := tags[key]; ok || !t.FoldKeys {
		return value, ok
	}
	for k, value := range tags {
		if strings.EqualFold(k, key) {
			return value, true
		}
	}
	return "", false
}

// Evidence returns what tags say about a resource and an owner.
func (t TagRules) Evidence(owner cleanup.Owner, tags map[string]string) graph.Evidence {
	e := graph.Evidence{OwnerTags: len(owner.Tags) > 0}
	var ours []string
	for _, key := range slices.Sorted(maps.Keys(owner.Tags)) {
		want := owner.Tags[key]
		got, ok := t.Get(tags, key)
		if ok && want != "" && got != want {
			ok, e.OtherOwner = false, key+"="+got
		}
		e.OwnerTags = e.OwnerTags && ok
		if cluster := t.Cluster(t.fold(key), want); cluster != "" {
			ours = append(ours, cluster)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		// To an owner that names no cluster, no cluster is another one.
		if cluster := t.Cluster(t.fold(key), tags[key]); cluster != "" && len(ours) > 0 && !slices.Contains(ours, cluster) {
			e.OtherOwner = key + "=" + tags[key]
		}
		isVolume := slices.ContainsFunc(t.VolumePrefixes, func(prefix string) bool { return strings.HasPrefix(t.fold(key), prefix) })
		if isVolume && e.PersistentVolume == "" {
			e.PersistentVolume = "tag " + key
		}
	}
	return e
}

func (t TagRules) fold(key string) string {
	if t.FoldKeys {
		return strings.ToLower(key)
	}
	return key
}

// HasKeyPrefix reports whether some key begins with prefix.
func (t TagRules) HasKeyPrefix(tags map[string]string, prefix string) bool {
	for key := range tags {
		if strings.HasPrefix(t.fold(key), prefix) {
			return true
		}
	}
	return false
}

// After returns what follows the first of the prefixes that key has, or "".
func After(key string, prefixes ...string) string {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			return rest
		}
	}
	return ""
}
