package openstacksim

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// The statuses of a server, two of a port, and Nova's task states.
const (
	building    = "BUILD"
	active      = "ACTIVE"
	shutoff     = "SHUTOFF"
	serverError = "ERROR"
	softDeleted = "SOFT_DELETED"
	deleted     = "DELETED"
	down        = "DOWN"

	taskScheduling   = "scheduling"
	taskSpawning     = "spawning"
	taskDeleting     = "deleting"
	taskSoftDeleting = "soft-deleting"
)

type server struct {
	record
	// launched is zero unless it has come up.
	launched time.Time
	locked   bool
	fault    string
	// fromImage is set unless it boots from a volume.
	fromImage bool
	mappings  []*mapping
	// placed is set once it has a host, which names its devices.
	placed bool
	// posing is set while it reads ACTIVE although it is being deleted.
	posing bool
}

func (s *server) attributes() map[string]string { return nil }

func (s *server) holders(*cloud) []cloudsim.Holder { return nil }

func (s *server) vmState() string {
	return cmp.Or(map[string]string{building: "building", shutoff: "stopped", softDeleted: "soft-delete"}[s.status], strings.ToLower(s.status))
}

func (c *cloud) setServer(s *server, status, task string) {
	s.status, s.task = status, task
	c.touch(&s.record)
}

// refuseLocked lets an admin through, and does not tell them.
func (c *cloud) refuseLocked(s *server) error {
	if s.locked && !c.Admin && !c.kernel.Staging() {
		return conflict("", "Instance %s is locked", s.id)
	}
	return nil
}

func (s *server) refuseUnless(action string, statuses ...string) error {
	if !slices.Contains(statuses, s.status) {
		return conflict("", "Cannot '%s' instance %s while it is in vm_state %s", action, s.id, s.vmState())
	}
	return nil
}

func (s *server) refuseBusy(action string) error {
	if s.task != "" {
		return conflict("", "Cannot '%s' instance %s while it is in task_state %s", action, s.id, s.task)
	}
	return nil
}

type serverJSON struct {
	ID        string                   `json:"id"`
	Name      string                   `json:"name"`
	Status    string                   `json:"status"`
	Project   string                   `json:"tenant_id"`
	Metadata  map[string]string        `json:"metadata"`
	Image     json.RawMessage          `json:"image"`
	Created   string                   `json:"created"`
	Updated   string                   `json:"updated"`
	Addresses map[string][]addressJSON `json:"addresses"`
	Launched  *string                  `json:"OS-SRV-USG:launched_at"`
	Task      *string                  `json:"OS-EXT-STS:task_state"`
	VMState   string                   `json:"OS-EXT-STS:vm_state"`
	Volumes   []serverVolumeJSON       `json:"os-extended-volumes:volumes_attached"`
	Fault     *serverFaultJSON         `json:"fault,omitempty"`
	Locked    *bool                    `json:"locked,omitempty"`
	Tags      []string                 `json:"tags,omitzero"`
}

type addressJSON struct {
	Version int    `json:"version"`
	Address string `json:"addr"`
	Type    string `json:"OS-EXT-IPS:type"`
	MAC     string `json:"OS-EXT-IPS-MAC:mac_addr"`
}

type serverVolumeJSON struct {
	ID      string `json:"id"`
	Cascade *bool  `json:"delete_on_termination,omitempty"`
}

type serverFaultJSON struct {
	Code    int    `json:"code"`
	Created string `json:"created"`
	Message string `json:"message"`
}

func (s *server) json(c *cloud, r *request) json.RawMessage {
	version := r.version
	shown := serverJSON{
		ID: s.id, Name: s.name, Status: s.status, Project: s.project, Metadata: s.metadata, Image: encode(""),
		Created: stamp(s.created), Updated: stamp(s.updated), Addresses: s.addresses(c), Launched: orNull(longStamp(s.launched)),
		Task: orNull(s.task), VMState: s.vmState(), Volumes: []serverVolumeJSON{},
	}
	if s.posing {
		shown.Status, shown.VMState, shown.Task = active, "active", nil
	}
	if s.fromImage {
		shown.Image = wrap("id", Image)
	}
	for _, m := range s.mappings {
		entry := serverVolumeJSON{ID: m.volume.id}
		if version >= 3 {
			entry.Cascade = &m.deleteOnTermination
		}
		shown.Volumes = append(shown.Volumes, entry)
	}
	// A list looks for faults only in the cell that has the hosts.
	if s.fault != "" && s.status == serverError && (s.placed || r.call.Verb != cloudsim.List) {
		shown.Fault = &serverFaultJSON{500, stamp(s.updated), s.fault}
	}
	if version >= 9 {
		shown.Locked = &s.locked
	}
	if version >= 26 {
		shown.Tags = s.tags
	}
	return encode(shown)
}

func (s *server) addresses(c *cloud) map[string][]addressJSON {
	networks := map[string][]addressJSON{}
	for _, p := range c.ports.with("device_id", s.id) {
		networks["private"] = append(networks["private"], addressJSON{4, p.address, "fixed", p.mac})
		for _, f := range c.floatingIPs.with("port_id", p.id) {
			networks["private"] = append(networks["private"], addressJSON{4, f.name, "floating", p.mac})
		}
	}
	return networks
}
