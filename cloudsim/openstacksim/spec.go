package openstacksim

import "time"

// Server describes a server to seed.
type Server struct {
	Name     string
	Metadata map[string]string
	Tags     []string
	// Project defaults to [Project]. Only an admin sees another's resources.
	Project string
	// Age is how long ago it was made. Unless it is younger, it came up 20 seconds after that.
	Age time.Duration
	// Status defaults to ACTIVE. The others are SHUTOFF, ERROR, BUILD and SOFT_DELETED.
	Status string
	// Unscheduled makes it one that found no host: it is in ERROR, never came up,
	// has no port bound and no part of Nova's making, and its volumes are only reserved.
	Unscheduled bool
	// Deleting gives it an unfinished delete.
	Deleting bool
	// Remaining is how long its build, its delete or its soft delete goes on. Zero means the usual time.
	Remaining time.Duration
	Locked    bool
	Ports     []PortAttachment
	// Volumes begins with the root volume, if that is Bootable.
	Volumes []VolumeAttachment
}

// PortAttachment gives a server a port.
type PortAttachment struct {
	// ID names an existing port. If it is empty, New is made, by default a minute before the server.
	ID  string
	New Port
	// ByNova has Nova make New during the build, and so delete it with the server. Nova gives no name.
	ByNova bool
}

// VolumeAttachment gives a server a volume.
type VolumeAttachment struct {
	// ID names an existing volume. If it is empty, New is made, by default a minute before the server.
	ID  string
	New Volume
	// ByNova has Nova make New during the build. Nova gives no name.
	ByNova              bool
	DeleteOnTermination bool
}

// Port describes a port to seed.
type Port struct {
	Name, Description, Project string
	Tags                       []string
	Age                        time.Duration
	// DeviceID and DeviceOwner name a user that is no server here, such as a load balancer.
	DeviceID, DeviceOwner string
}

// Trunk describes a trunk to seed.
type Trunk struct {
	Name, Description string
	Tags              []string
	Age               time.Duration
	// Port is its parent, which a server may have already.
	Port     string
	Subports []string
	// Disabled sets admin_state_up to false.
	Disabled bool
}

// FloatingIP describes a floating IP to seed.
type FloatingIP struct {
	// Address defaults to a free one.
	Address, Description, Project string
	Tags                          []string
	Age                           time.Duration
	// Port, if set, has it.
	Port string
}

// Volume describes a volume to seed.
type Volume struct {
	Name, Description, Project string
	Metadata                   map[string]string
	Age                        time.Duration
	// Status defaults to available. The others are creating, deleting, error and error_deleting.
	Status string
	// SizeGB defaults to 20.
	SizeGB                int
	Bootable, Multiattach bool
	// FromSnapshot gives it a snapshot as its source. Snapshots is how many it has of its own.
	FromSnapshot bool
	Snapshots    int
	// ReservedFor leaves it reserved, and AttachedTo in-use, by an attachment that
	// names this server's UUID and that Nova does not know.
	ReservedFor, AttachedTo string
}
