// Package azuresim simulates the part of Azure that a machine is made of:
// virtual machines, network interfaces, managed disks and public IP addresses.
// The Azure SDK talks to it over HTTP, in process or through [cloudsim.Serve].
//
// It enforces Azure's rules rather than replaying answers. A rule that public
// sources leave open is a field of [Switches]. A request that it does not model
// gets status 501 and is flagged in the call log.
//
// Comments cite GitHub threads as owner/repo#number. "The recordings" are the
// exchanges with real Azure in kubernetes-sigs/cloud-provider-azure, at
// pkg/azclient/*client/testdata/AZURECLOUD.yaml. "The ARM contract" is
// Azure/azure-resource-manager-rpc, v1.0. A bare file name is a page of
// Microsoft's documentation; docs/simulators/azure.md says where each one is.
package azuresim

import (
	"fmt"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// Endpoint is a Resource Manager endpoint for an SDK whose transport is a
// [Sim]. Any other host name works too; this one can never resolve.
const Endpoint = "https://management.azure.invalid"

// ResourceGroup is the kind of calls about a resource group. Snapshots leave
// groups out.
const ResourceGroup cloudsim.Kind = "resource-group"

// Sim is one simulated subscription. Make one with [New]. It is safe for concurrent use.
//
// Its methods refer to a resource by its full ARM ID or, in the resource group
// of the [Config], by its name.
type Sim struct {
	cloudsim.Cloud

	cloud *cloud
}

// New returns a subscription that holds one empty resource group.
func New(config Config) *Sim {
	c := &cloud{
		config:     config.withDefaults(),
		groups:     map[string]*group{},
		operations: map[string]*operation{},
		locks:      map[string][]*lock{},
		addresses:  map[string]*nic{},
		tagged:     map[indexKey]map[*record]bool{},
		balancers:  map[string]*balancer{},
		agreed:     map[string]bool{},
	}
	c.kernel = kernel.New(config.Config, c)
	c.kernel.Do(func() { c.addGroup(c.config.ResourceGroup) })
	return &Sim{Cloud: c.kernel.Cloud(), cloud: c}
}

// change runs an act of the test's under the kernel's lock.
func (s *Sim) change(what string, act func(*cloud) *problem) error {
	var p *problem
	s.cloud.kernel.Do(func() { p = act(s.cloud) })
	if p != nil {
		return fmt.Errorf("azuresim: %s: %s: %s", what, p.Code, p.Message)
	}
	return nil
}
