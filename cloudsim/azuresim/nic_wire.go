package azuresim

import "slices"

type nicBody struct {
	envelope
	Kind       string        `json:"kind,omitempty"`
	Properties nicProperties `json:"properties"`
}

type nicProperties struct {
	nicSettings
	ProvisioningState  string         `json:"provisioningState,omitempty"`
	ResourceGUID       string         `json:"resourceGuid,omitempty"`
	IPConfigurations   []ipConfigBody `json:"ipConfigurations"`
	MACAddress         string         `json:"macAddress,omitempty"`
	Primary            *bool          `json:"primary,omitempty"`
	VirtualMachine     *reference     `json:"virtualMachine,omitempty"`
	PrivateEndpoint    *reference     `json:"privateEndpoint,omitempty"`
	PrivateLinkService *reference     `json:"privateLinkService,omitempty"`
	HostedWorkloads    []string       `json:"hostedWorkloads"`
	NICType            string         `json:"nicType,omitempty"`
}

// nicSettings are kept as the last PUT sent them, so one that omits them loses them.
type nicSettings struct {
	NetworkSecurityGroup        *reference `json:"networkSecurityGroup,omitempty"`
	EnableAcceleratedNetworking bool       `json:"enableAcceleratedNetworking"`
	EnableIPForwarding          bool       `json:"enableIPForwarding"`
}

type ipConfigBody struct {
	envelope
	Properties ipConfigProperties `json:"properties"`
}

type ipConfigProperties struct {
	ipConfigSettings
	ProvisioningState string         `json:"provisioningState,omitempty"`
	PrivateIPAddress  string         `json:"privateIPAddress,omitempty"`
	PublicIPAddress   *publicIPEntry `json:"publicIPAddress,omitempty"`
}

// ipConfigSettings are kept like [nicSettings].
type ipConfigSettings struct {
	AllocationMethod          string      `json:"privateIPAllocationMethod,omitempty"`
	AddressVersion            string      `json:"privateIPAddressVersion,omitempty"`
	Subnet                    *reference  `json:"subnet,omitempty"`
	Primary                   bool        `json:"primary"`
	LoadBalancerPools         []reference `json:"loadBalancerBackendAddressPools,omitempty"`
	InboundNATRules           []reference `json:"loadBalancerInboundNatRules,omitempty"`
	GatewayPools              []reference `json:"applicationGatewayBackendAddressPools,omitempty"`
	ApplicationSecurityGroups []reference `json:"applicationSecurityGroups,omitempty"`
}

type publicIPEntry struct {
	ID         string `json:"id"`
	Properties struct {
		DeleteOption deleteOption `json:"deleteOption,omitempty"`
	} `json:"properties,omitzero"`
}

// linkedActions lists the rights that ARM checks on what a body refers to,
// even if the reference is not new: kubernetes-sigs/cloud-provider-azure#1999.
func (b nicBody) linkedActions() []string {
	var actions []string
	need := func(refers bool, action string) {
		if action = networkProvider + "/" + action + "/action"; refers && !slices.Contains(actions, action) {
			actions = append(actions, action)
		}
	}
	for _, config := range b.Properties.IPConfigurations {
		p := config.Properties
		need(p.Subnet != nil, "virtualNetworks/subnets/join")
		need(p.PublicIPAddress != nil, "publicIPAddresses/join")
		need(len(p.LoadBalancerPools) > 0, "loadBalancers/backendAddressPools/join")
		need(len(p.InboundNATRules) > 0, "loadBalancers/inboundNatRules/join")
		need(len(p.GatewayPools) > 0, "applicationGateways/backendAddressPools/join")
		need(len(p.ApplicationSecurityGroups) > 0, "applicationSecurityGroups/joinIpConfiguration")
	}
	need(b.Properties.NetworkSecurityGroup != nil, "networkSecurityGroups/join")
	return actions
}
