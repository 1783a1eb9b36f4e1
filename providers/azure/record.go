package azure

import (
	"fmt"
	"strings"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// tagClearing goes on a VM or a NIC in the update that clears its cascade
// flags. After a restart it tells that update, which a delete must not
// overtake, from all the others, for which a delete waits briefly or not at all.
const tagClearing = "machinegraph-clearing"

// record is one resource as its own GET shows it.
type record struct {
	graph.Resource
	id         resourceID
	location   string
	osType     string
	inScaleSet bool
	// holds lists what it has attached.
	holds []link
	// strangersParts is holds for another VM, whose parts are not followed.
	strangersParts []link
	// heldBy lists the IDs of what has it attached.
	heldBy []string
	notes  []string
}

// link is a holder's reference to a resource.
type link struct {
	id      resourceID
	cascade bool
	// implicit is set on a disk that the VM's own request made.
	implicit bool
	// byNameOnly is set on a disk whose ID the VM does not give yet.
	byNameOnly bool
	// lun is nil but for a data disk.
	lun *int32
}

// slot is empty but for a data disk.
func (l link) slot() string {
	if l.lun == nil {
		return ""
	}
	return fmt.Sprintf("lun%d", *l.lun)
}

func newRecord(id resourceID, name *string, tags map[string]*string, provisioningState string) record {
	if strings.EqualFold(facts.Value(name), id.name) {
		id.name = *name
	}
	r := record{id: id, Resource: graph.Resource{Ref: id.ref(), Name: id.name, CloudState: provisioningState, State: graph.Present}}
	for key, value := range tags {
		if r.Tags == nil {
			r.Tags = make(map[string]string, len(tags))
		}
		r.Tags[key] = facts.Value(value)
	}
	switch strings.ToLower(provisioningState) {
	case "creating":
		r.State = graph.Creating
	case "failed":
		r.State = graph.Failed
	case "deleting":
		r.State = graph.Deleting
	case "updating":
		r.Updating = true
		_, r.ClearingCascade = tagRules().Get(r.Tags, tagClearing)
	}
	return r
}

func placeholder(id resourceID, state graph.State) record {
	return record{id: id, Resource: graph.Resource{Ref: id.ref(), Name: id.name, State: state}}
}

// link adds a reference. One that cannot be read is noted, never dropped in silence.
func (r *record) link(text string, kind graph.Kind, l link) {
	id, ok := parseID(text)
	if !ok || id.kind != kind {
		r.notes = append(r.notes, r.Label()+" refers to "+facts.Brief(text)+", which is not the ID of a "+string(kind))
		return
	}
	l.id = id
	r.holds = append(r.holds, l)
}

func (r *record) addHolder(id *string) {
	if facts.Value(id) != "" {
		r.heldBy = append(r.heldBy, *id)
	}
}

func cascades[T ~string](deleteOption *T) bool {
	return strings.EqualFold(string(facts.Value(deleteOption)), "Delete")
}
