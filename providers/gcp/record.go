package gcp

import (
	"cmp"
	"maps"
	"path"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// record is one resource as a get or a list shows it. Making one takes no call,
// and no knowledge of a machine or an owner.
type record struct {
	graph.Resource
	id               resourceID
	labelFingerprint string

	// Of an instance:
	networkTags map[string]string
	attachments []attachment
	ips         []ip
	// group is the managed group that made it, and may since have abandoned it.
	group string
	notes []string

	// Of a disk or an address:
	users        []string
	fromImage    bool
	lastAttach   time.Time
	replicaZones []string
	ip           ip
}

// attachment is an instance's reference to a persistent disk.
type attachment struct {
	disk       resourceID
	device     string
	autoDelete bool
}

// ip is a literal address. subnetwork is set on an internal one.
type ip struct{ address, subnetwork string }

// described is what instances, disks and addresses have in common.
type described interface {
	GetName() string
	GetId() uint64
	GetStatus() string
	GetCreationTimestamp() string
	GetLabels() map[string]string
	GetLabelFingerprint() string
}

// newRecord starts the record of a resource in the collection that in names.
func newRecord(in resourceID, d described) record {
	r := placeholder(in.named(d.GetName()), graph.Present)
	r.UID, r.CloudState, r.Created = formatID(d.GetId()), d.GetStatus(), parseTime(d.GetCreationTimestamp())
	r.Tags, r.labelFingerprint = maps.Clone(d.GetLabels()), d.GetLabelFingerprint()
	return r
}

func placeholder(id resourceID, state graph.State) record {
	return record{id: id, Resource: graph.Resource{Ref: id.ref(), Name: id.name, State: state}}
}

func diskRecord(in resourceID, disk *computepb.Disk) record {
	r := newRecord(in, disk)
	r.users, r.lastAttach, r.SizeGiB = disk.GetUsers(), parseTime(disk.GetLastAttachTimestamp()), disk.GetSizeGb()
	r.Evidence.CopyOf = cmp.Or(disk.GetSourceSnapshot(), disk.GetSourceInstantSnapshot(), disk.GetSourceDisk())
	r.fromImage = disk.GetSourceImage() != "" && r.Evidence.CopyOf == ""
	r.replicaZones = facts.Map(disk.GetReplicaZones(), path.Base)
	switch r.CloudState {
	case "CREATING", "RESTORING":
		r.State = graph.Creating
	case "FAILED":
		r.State = graph.Failed
	case "DELETING":
		r.State = graph.Deleting
	}
	r.Evidence.PersistentVolume = facts.NamedAsVolume(r.Name)
	// GKE puts its volume label on its nodes' boot disks too.
	_, volume := r.Tags["goog-gke-volume"]
	if _, node := r.Tags["goog-gke-node"]; volume && !node {
		r.Evidence.PersistentVolume = "tag goog-gke-volume"
	}
	// kubernetes-sigs/gcp-compute-persistent-disk-csi-driver and Velero write these keys as JSON.
	for _, key := range []string{"storage.gke.io/created-by", "kubernetes.io/created-for/", "velero.io/pv"} {
		if strings.Contains(disk.GetDescription(), key) {
			r.Evidence.PersistentVolume = "description " + strings.TrimSuffix(key, "/")
		}
	}
	return r
}

func addressRecord(in resourceID, address *computepb.Address) record {
	r := newRecord(in, address)
	r.users, r.ip = address.GetUsers(), ip{address: address.GetAddress()}
	if address.GetAddressType() == "INTERNAL" {
		r.ip.subnetwork = subnetworkOf(address.GetSubnetwork())
	}
	if r.CloudState == "RESERVING" {
		r.State = graph.Creating
	}
	if purpose := address.GetPurpose(); purpose != "" && purpose != "GCE_ENDPOINT" {
		r.Evidence.ManagedBy = "the service behind its purpose, " + purpose
	}
	return r
}

func subnetworkOf(link string) string {
	if id, ok := parseID(link); ok {
		return id.String()
	}
	return link
}

func formatID(id uint64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatUint(id, 10)
}

// parseTime returns the zero time for a timestamp that is missing or malformed.
func parseTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t.UTC()
}
