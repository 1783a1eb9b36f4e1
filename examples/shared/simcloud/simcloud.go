// Package simcloud is the cloud half of the two Kubernetes examples: for each
// simulator, the create and the list that a real driver already has, written
// with that cloud's SDK. It uses public API only.
package simcloud

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"net/url"

	"github.com/machinegraph/machinegraph/cleanup"
)

// Config says where a cluster's machines are made, and how.
type Config struct {
	// Cloud is aws, azure, gcp or openstack.
	Cloud string
	// Endpoint is the URL of a simulator on a loopback address.
	Endpoint string
	// Token is a dummy credential, which the simulators do not check.
	Token string

	Convention         cleanup.Convention
	Cluster, Namespace string
	// DiskGB is the size of the boot disk. Zero means 50.
	DiskGB int32
}

// Cloud makes and lists machines, each with a boot disk and a data disk.
type Cloud interface {
	Provider() cleanup.Provider
	Owner() cleanup.Owner
	Machine(name string) cleanup.Machine
	// Create asks for a VM, and returns its provider ID and a function that waits until it is up.
	Create(ctx context.Context, name string, userData []byte, attempt cleanup.Attempt) (providerID string, wait Wait, err error)
	// VMs maps the provider IDs of an MCM cluster's nodes to their names. It leaves
	// out a VM with no role tag, such as a bastion, which MCM would delete.
	VMs(ctx context.Context) (map[string]string, error)
}

// Wait returns once the cloud has finished a create.
type Wait func(context.Context) error

// Connect does no I/O, and looks for no credentials.
func Connect(ctx context.Context, config Config) (Cloud, error) {
	if !isLoopback(config.Endpoint) {
		return nil, fmt.Errorf("%w: the endpoint %q is not a simulator's, such as http://127.0.0.1:8080", cleanup.ErrBadInput, config.Endpoint)
	}
	if config.Cluster == "" || config.Token == "" {
		return nil, fmt.Errorf("%w: a cluster and a token are required", cleanup.ErrBadInput)
	}
	if config.DiskGB == 0 {
		config.DiskGB = 50
	}
	switch config.Cloud {
	case "aws":
		return connectAWS(config)
	case "azure":
		return connectAzure(config)
	case "gcp":
		return connectGCP(ctx, config)
	case "openstack":
		return connectOpenStack(config)
	}
	return nil, fmt.Errorf("%w: the cloud %q is not aws, azure, gcp or openstack", cleanup.ErrBadInput, config.Cloud)
}

func isLoopback(endpoint string) bool {
	parsed, err := url.Parse(endpoint)
	if err != nil {
		return false
	}
	address, err := netip.ParseAddr(parsed.Hostname())
	return err == nil && address.IsLoopback()
}

// base is what the clouds have in common.
type base struct {
	Config
	provider cleanup.Provider
	owner    cleanup.Owner
}

func (b base) Provider() cleanup.Provider { return b.provider }
func (b base) Owner() cleanup.Owner       { return b.owner }

func (b base) mcm() bool { return b.Convention == cleanup.MCM }

// tags returns the convention's. MCM tells a node's resources from the cluster's
// others by a role tag, which each cloud spells in its own way.
func (b base) tags(mcmRole string) map[string]string {
	tags := maps.Clone(b.owner.Tags)
	if b.mcm() {
		tags[mcmRole] = ""
	}
	for key, value := range tags {
		if value == "" {
			tags[key] = "1"
		}
	}
	return tags
}

func merged(tags, more map[string]string) map[string]string {
	maps.Copy(tags, more)
	return tags
}
