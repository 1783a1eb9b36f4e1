package cleanup

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The tags that the engine writes. Their keys and values are legal on every
// cloud, and every later release reads them.
const (
	// TagMachine holds the machine's name, and TagOwner a digest of its
	// owner. The two together are the machine mark.
	TagMachine = "machinegraph-machine"
	TagOwner   = "machinegraph-owner"
	// TagInstance holds the unique id of the VM that had the resource when it was marked.
	TagInstance = "machinegraph-instance"
	// TagKeep is the keep mark. Whatever its value, the resource is never
	// deleted, so a person can set it too.
	TagKeep = "machinegraph-keep"
)

const markVersion = "v1"

// id identifies the owner in a machine mark: a format version, and a digest of
// the tags and the namespace.
func (o Owner) id() string {
	digest := sha256.New()
	field := func(s string) { _, _ = fmt.Fprintf(digest, "%d:%s", len(s), s) }
	field(o.Namespace)
	for _, key := range slices.Sorted(maps.Keys(o.Tags)) {
		field(key)
		field(o.Tags[key])
	}
	return fmt.Sprintf("%s-%x", markVersion, digest.Sum(nil)[:16])
}

// marks are the engine's own tags on a resource.
type marks struct {
	machine, owner, instance string
	keep                     bool
}

// readMarks ignores the case of keys, which some clouds do not preserve.
func readMarks(tags map[string]string) marks {
	var m marks
	for key, value := range tags {
		switch strings.ToLower(key) {
		case TagMachine:
			m.machine = value
		case TagOwner:
			m.owner = value
		case TagInstance:
			m.instance = value
		case TagKeep:
			m.keep = true
		}
	}
	return m
}

func machineMark(m Machine, instance string) map[string]string {
	tags := map[string]string{TagMachine: m.Name, TagOwner: m.Owner.id()}
	if instance != "" {
		tags[TagInstance] = instance
	}
	return tags
}

func keepMark() map[string]string { return map[string]string{TagKeep: markVersion} }
