// Package openstack is the cleanup provider for OpenStack.
package openstack

import "github.com/gophercloud/gophercloud/v2"

// Config says where machines are and how to reach them.
type Config struct {
	// Compute and Network are required. Volume is nil on a cloud with no Cinder.
	Compute, Network, Volume *gophercloud.ServiceClient
	// Region goes into provider IDs.
	Region string
}
