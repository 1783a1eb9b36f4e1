package cleanup

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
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
	// TagRetains comes with the machine mark from a create whose spec may retain
	// a disk. One set of tags goes on all its disks, so there the mark does not
	// show that a disk which has outlived its VM may go.
	TagRetains = "machinegraph-retains"
	// TagSeen holds when a sweep first saw a resource whose age the cloud does not tell.
	TagSeen = "machinegraph-seen"
	// TagKeep is the keep mark. Whatever its value, the resource is never
	// deleted, so a person can set it too.
	TagKeep = "machinegraph-keep"
)

const markVersion = "v1"

// id identifies the owner in a machine mark: a format version, and digests of
// the tags and of the namespace.
func (o Owner) id() string {
	tags := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(o.Tags)) {
		_, _ = fmt.Fprintf(tags, "%d:%s%d:%s", len(key), key, len(o.Tags[key]), o.Tags[key])
	}
	namespace := sha256.Sum256([]byte(o.Namespace))
	return fmt.Sprintf("%s-%x-%x", markVersion, tags.Sum(nil)[:12], namespace[:8])
}

// sameNamespace reports whether two owner ids differ in their tags at most.
func sameNamespace(a, b string) bool {
	x, y := strings.Split(a, "-"), strings.Split(b, "-")
	return len(x) == 3 && len(y) == 3 && x[0] == y[0] && x[2] == y[2]
}

// marks are the engine's own tags on a resource.
type marks struct {
	machine, owner, instance string
	keep, retains            bool
	seen                     time.Time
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
		case TagRetains:
			m.retains = true
		case TagSeen:
			if seconds, err := strconv.ParseInt(strings.TrimPrefix(value, markVersion+"-"), 10, 64); err == nil {
				m.seen = time.Unix(seconds, 0)
			}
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

func createTags(m Machine) map[string]string {
	tags := machineMark(m, "")
	if !m.NothingRetained {
		tags[TagRetains] = markVersion
	}
	return tags
}

func seenMark(now time.Time) map[string]string {
	return map[string]string{TagSeen: fmt.Sprintf("%s-%d", markVersion, now.Unix())}
}
