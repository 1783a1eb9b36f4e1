package awssim

import (
	"maps"
	"time"
)

// Instance describes an instance to seed.
type Instance struct {
	// Name, if set, becomes the Name tag. Any number of instances can share it.
	Name string
	Tags map[string]string
	// Zone defaults to that of an existing first interface, or else to zone a.
	Zone string
	// Age is how long ago it was first launched.
	Age time.Duration
	// RestartedAfter is how long after that it was last started, if it was ever
	// stopped. That moves its launch time and nothing else.
	RestartedAfter time.Duration
	// State defaults to [Running]. A [Pending] instance has no new volume yet, and
	// a [Terminated] one has left only what does not cascade.
	State State
	// Remaining is how long a passing state goes on. Zero means the usual time.
	Remaining time.Duration
	// HiddenFor is how long calls deny that it exists, as after a launch.
	HiddenFor time.Duration
	// ClientToken is shown and can be filtered by. RunInstances does not know it as spent.
	ClientToken string

	// Volumes has the root first. With none, the instance gets a root that has its
	// name and tags and goes with it.
	Volumes []VolumeAttachment
	// NetworkInterfaces has the primary first, and a default like that of Volumes.
	NetworkInterfaces []InterfaceAttachment

	TerminationProtection bool
	StopProtection        bool
	// Spot, if set, gives it a spot request, which has the instance's name.
	Spot Spot
	// AutoScalingGroup, if set, tags it as a member, and has it replaced once terminated.
	AutoScalingGroup string
	// Managed marks it and its new children as operated by a service.
	Managed bool
}

// VolumeAttachment gives an instance a volume.
type VolumeAttachment struct {
	// ID names an existing volume. If it is empty, New is made on the spot, in the
	// instance's zone and of the attachment's age.
	ID  string
	New Volume
	// Device defaults to the next of /dev/xvda, /dev/xvdb and so on.
	Device              string
	DeleteOnTermination bool
	// After is, for [Sim.AddInstance], how long after the launch it was attached.
	// An existing volume was attached no earlier than it was made.
	After time.Duration
}

// InterfaceAttachment gives an instance a network interface, at the next device index.
type InterfaceAttachment struct {
	// ID names an existing interface. If it is empty, New is made on the spot, in
	// the instance's zone.
	ID                  string
	New                 NetworkInterface
	DeleteOnTermination bool
	// After is, for [Sim.AddInstance], how long after the launch it was attached.
	After time.Duration

	slot *slot
}

// Volume describes an EBS volume to seed.
type Volume struct {
	Name string
	Tags map[string]string
	Zone string
	Age  time.Duration
	// SizeGiB defaults to 20, and Type to gp3, or with MultiAttach to io2.
	SizeGiB     int
	Type        string
	MultiAttach bool
	// Snapshot is the ID of the snapshot that it was made from. A root that is made
	// with its instance defaults to that of the image.
	Snapshot string
	// Managed marks it as operated by a service.
	Managed bool
}

// NetworkInterface describes a network interface to seed.
type NetworkInterface struct {
	Name        string
	Tags        map[string]string
	Zone        string
	Subnet      string
	Age         time.Duration
	Description string
	// Type defaults to "interface". Others are "nat_gateway", "efa" and "trunk". From
	// [Sim.AddNetworkInterface], "lambda" and "transit_gateway" come held by their service.
	Type string
	// BranchOf is, for [Sim.AddNetworkInterface], the ID of an interface of the type
	// "trunk". A branch is in use, with no attachment, until the trunk is deleted or
	// the trunk's instance has terminated. Type, Zone and Subnet default to suit.
	BranchOf string
	// RequesterManaged marks it as made by a service, such as a NAT gateway. From
	// [Sim.AddNetworkInterface] it comes held by that service, until [Sim.Detach].
	RequesterManaged bool
	// Managed marks it as operated by a service.
	Managed bool

	// groups holds the IDs of its security groups, joined by spaces.
	groups string
}

// Address describes an Elastic IP to seed.
type Address struct {
	Name string
	Tags map[string]string
	Age  time.Duration
	// Holder is the ID of an interface, or of an instance for its primary one.
	Holder string
	// NetworkBorderGroup defaults to the region. A release must name any other.
	NetworkBorderGroup string
	// ServiceManaged names the service that manages it: alb, nlb, rnat or rds.
	ServiceManaged string
	// Locked locks it to the account, which prevents its release.
	Locked bool
	// ReverseDNS gives it a PTR record, which prevents its release too.
	ReverseDNS bool
}

// named returns a copy of tags that has the name, if there is one.
func named(name string, tags map[string]string) map[string]string {
	all := make(map[string]string, len(tags)+1)
	maps.Copy(all, tags)
	if name != "" {
		all[nameTag] = name
	}
	return all
}
