// Package azure is the [cleanup.Provider] for Azure: virtual machines, network
// interfaces, managed disks, public IP addresses and inbound NAT rules.
//
// It takes a credential and client options rather than typed clients, so it
// works beside any major version of armcompute and armnetwork. It never looks
// for a credential. For a sovereign cloud, set Cloud in the client options.
package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v4"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// Config says where machines are and how to reach them.
type Config struct {
	Subscription string
	// ResourceGroup holds the VMs. What a VM or a NIC refers to is followed into
	// the subscription's other groups.
	ResourceGroup string
	Credential    azcore.TokenCredential
	// ClientOptions may be nil. It is copied, and in the copy the SDK's retries
	// and its registration of resource providers are off, as both sleep.
	ClientOptions *arm.ClientOptions
	// APIVersions replaces the defaults, for a cloud that lacks them. The one
	// version in ClientOptions is ignored, as none suits all services.
	APIVersions APIVersions
}

// Provider reaches the machines of one resource group. Make it with [New].
type Provider struct {
	subscription string
	group        string
	versions     APIVersions

	vms      *armcompute.VirtualMachinesClient
	disks    *armcompute.DisksClient
	nics     *armnetwork.InterfacesClient
	ips      *armnetwork.PublicIPAddressesClient
	natRules *armnetwork.InboundNatRulesClient
	// manager makes the calls for which the typed clients will not do.
	manager *arm.Client
	lists   *groupLists
}

var _ cleanup.Provider = (*Provider)(nil)

// New returns a provider. It does no I/O.
func New(config Config) (*Provider, error) {
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("%w: azure: %w", cleanup.ErrBadInput, err)
	}
	options := *cmp.Or(config.ClientOptions, &arm.ClientOptions{}).Clone()
	options.Retry.MaxRetries = -1
	options.DisableRPRegistration = true

	credential := markedCredential{config.Credential}
	p := &Provider{subscription: config.Subscription, group: config.ResourceGroup, versions: config.APIVersions.orDefaults(), lists: &groupLists{}}
	options.PerCallPolicies = append(options.PerCallPolicies, limiting{p.readBudget()})
	at := func(version string) *arm.ClientOptions {
		versioned := options.Clone()
		versioned.APIVersion = version
		return versioned
	}
	var errs [6]error
	p.vms, errs[0] = armcompute.NewVirtualMachinesClient(p.subscription, credential, at(p.versions.VirtualMachines))
	p.disks, errs[1] = armcompute.NewDisksClient(p.subscription, credential, at(p.versions.Disks))
	p.nics, errs[2] = armnetwork.NewInterfacesClient(p.subscription, credential, at(p.versions.Network))
	p.ips, errs[3] = armnetwork.NewPublicIPAddressesClient(p.subscription, credential, at(p.versions.Network))
	p.manager, errs[4] = arm.NewClient("machinegraph", "v1.0.0", credential, at(""))
	p.natRules, errs[5] = armnetwork.NewInboundNatRulesClient(p.subscription, credential, at(p.versions.Network))
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, fmt.Errorf("%w: azure: %w", cleanup.ErrBadInput, err)
	}
	return p, nil
}

func (c Config) check() error {
	if c.Credential == nil {
		return errors.New("no credential")
	}
	return cmp.Or(checkName("subscription", c.Subscription), checkName("resource group", c.ResourceGroup), c.APIVersions.check())
}

// Scope implements [cleanup.Provider].
func (p *Provider) Scope() cleanup.Scope {
	if p == nil || p.manager == nil {
		return cleanup.Scope{} // The engine refuses it.
	}
	return cleanup.Scope{
		Key:        strings.ToLower(fmt.Sprintf("azure %s %s %s", p.manager.Endpoint(), p.subscription, p.group)),
		Settle:     2 * time.Minute,
		StuckAfter: 10 * time.Minute,
		// No source says that managedBy is set before an attach has finished.
		UnguardedKinds: []graph.Kind{graph.Disk},
		RewriteKinds:   []graph.Kind{graph.NIC, graph.IP},
		UnlistedKinds:  []graph.Kind{NATRule},
		ReadBudgets:    []cleanup.Budget{p.readBudget()},
	}
}

// markedCredential makes a failure to get a token recognisable without
// importing azidentity.
type markedCredential struct{ azcore.TokenCredential }

type tokenError struct{ error }

func (e tokenError) Unwrap() error { return e.error }

func (c markedCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := c.TokenCredential.GetToken(ctx, options)
	if err != nil {
		return token, tokenError{err}
	}
	return token, nil
}
