package azuresim

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// Ref is a holder's reference to a resource that exists.
type Ref struct {
	// Name is a name in the holder's resource group, or a full ARM ID.
	Name string
	// Cascade sets deleteOption to Delete.
	Cascade bool
}

// PublicIP describes a public IP address to seed.
type PublicIP struct {
	Name string
	// Group defaults to the one in the [Config].
	Group string
	Tags  map[string]string
	// Age is how long ago it was made.
	Age time.Duration

	// NATGateway or LoadBalancer names one that holds the address for good.
	NATGateway, LoadBalancer string

	// Failed and NeedsRewrite are as for a [NIC].
	Failed, NeedsRewrite bool
}

// NIC describes a network interface to seed.
type NIC struct {
	Name string
	// Group defaults to the one in the [Config].
	Group string
	Tags  map[string]string
	// Age is how long ago it was made.
	Age time.Duration

	// PublicIPs get an IP configuration each.
	PublicIPs []Ref
	// PrivateAddress makes the first configuration's address static.
	PrivateAddress string
	// SecurityGroup names a network security group on the NIC.
	SecurityGroup string
	// LoadBalancer names one whose backend pool the NIC is in. That holds nothing up.
	LoadBalancer string
	// InboundNATRule names a rule of that load balancer, which the first configuration uses.
	InboundNATRule string

	// PrivateEndpoint, PrivateLinkService or HostedWorkload names something
	// other than a VM that holds the NIC for good.
	PrivateEndpoint, PrivateLinkService, HostedWorkload string
	// ReservedFor names a VM whose create was refused just now.
	ReservedFor string

	// Failed says that its last operation failed, which hinders nothing.
	Failed bool
	// NeedsRewrite implies Failed. Each delete is accepted and then fails, and a
	// cascade leaves it behind, until a PUT of it has succeeded.
	NeedsRewrite bool
}

// Disk describes a managed disk to seed.
type Disk struct {
	Name string
	// Group defaults to the one in the [Config].
	Group string
	Tags  map[string]string
	// Age is how long ago it was made.
	Age time.Duration

	// FromImage makes its createOption FromImage, not Empty.
	FromImage bool
	// Snapshot, a name or an ID, makes its createOption Copy, with that source.
	Snapshot string
	// MaxShares above 1 makes it a shared disk.
	MaxShares int
	// ActiveSAS gives it an export in progress, which bars a delete and an attach.
	ActiveSAS bool
}

// AddPublicIP adds a public IP address at once.
func (s *Sim) AddPublicIP(spec PublicIP) (cloudsim.Resource, error) {
	return s.seed(common{cloudsim.IP, spec.Name, spec.Group, spec.Tags, spec.Age}, func(c *cloud, id armID, top envelope) (resource, *problem) {
		if spec.NATGateway != "" && spec.LoadBalancer != "" {
			return nil, invalid("LoadBalancer", "An address has one holder at most.")
		}
		ip := c.addIP(id, ipBody{envelope: top})
		ip.natGateway = unmodelledID(id, "Microsoft.Network/natGateways/%s", spec.NATGateway)
		ip.frontend = unmodelledID(id, "Microsoft.Network/loadBalancers/%s/frontendIPConfigurations/frontend", spec.LoadBalancer)
		ip.seedFailure(spec.Failed, spec.NeedsRewrite)
		return ip, nil
	})
}

// AddNIC adds a network interface at once.
func (s *Sim) AddNIC(spec NIC) (cloudsim.Resource, error) {
	return s.seed(common{cloudsim.NIC, spec.Name, spec.Group, spec.Tags, spec.Age}, func(c *cloud, id armID, top envelope) (resource, *problem) {
		if spec.ReservedFor != "" && cmp.Or(spec.PrivateEndpoint, spec.PrivateLinkService, spec.HostedWorkload) != "" {
			return nil, invalid("ReservedFor", "A NIC that a service holds cannot be reserved.")
		}
		var reservedFor armID
		var p *problem
		if spec.ReservedFor != "" {
			if reservedFor, p = parseReference(cloudsim.VM, c.qualify(cloudsim.VM, id.group, spec.ReservedFor)); p != nil {
				return nil, p
			}
		}
		n, p := c.addNIC(id, nicBody{envelope: top, Properties: spec.properties(c, id)})
		if p != nil {
			return nil, p
		}
		n.privateEndpoint = unmodelledID(id, "Microsoft.Network/privateEndpoints/%s", spec.PrivateEndpoint)
		n.privateLinkService = unmodelledID(id, "Microsoft.Network/privateLinkServices/%s", spec.PrivateLinkService)
		if workload := unmodelledID(id, "Microsoft.NetApp/netAppAccounts/%s", spec.HostedWorkload); workload != "" {
			n.hostedWorkloads = []string{workload}
		}
		if spec.ReservedFor != "" {
			c.reserve(n, reservedFor)
		}
		n.seedFailure(spec.Failed, spec.NeedsRewrite)
		return n, nil
	})
}

func (spec NIC) properties(c *cloud, id armID) nicProperties {
	configs := make([]ipConfigBody, max(len(spec.PublicIPs), 1))
	for i := range configs {
		configs[i].Name = fmt.Sprintf("ipconfig%d", i+1)
		configs[i].Properties.Subnet = refer(id.sibling("Microsoft.Network/virtualNetworks/vnet/subnets/nodes"))
	}
	for i, ref := range spec.PublicIPs {
		entry := &publicIPEntry{ID: c.qualify(cloudsim.IP, id.group, ref.Name)}
		if ref.Cascade {
			entry.Properties.DeleteOption = optionDelete
		}
		configs[i].Properties.PublicIPAddress = entry
	}
	first := &configs[0].Properties
	first.Primary = true
	if spec.PrivateAddress != "" {
		first.AllocationMethod, first.PrivateIPAddress = static, spec.PrivateAddress
	}
	if pool := unmodelledID(id, "Microsoft.Network/loadBalancers/%s/backendAddressPools/nodes", spec.LoadBalancer); pool != "" {
		first.LoadBalancerPools = []reference{{ID: pool}}
	}
	if spec.InboundNATRule != "" {
		first.InboundNATRules = []reference{{ID: unmodelledID(id, balancerType+"/%s", spec.LoadBalancer) + "/inboundNatRules/" + spec.InboundNATRule}}
	}
	properties := nicProperties{IPConfigurations: configs}
	properties.NetworkSecurityGroup = refer(unmodelledID(id, "Microsoft.Network/networkSecurityGroups/%s", spec.SecurityGroup))
	return properties
}

// AddDisk adds an unattached managed disk at once.
func (s *Sim) AddDisk(spec Disk) (cloudsim.Resource, error) {
	return s.seed(common{cloudsim.Disk, spec.Name, spec.Group, spec.Tags, spec.Age}, func(c *cloud, id armID, top envelope) (resource, *problem) {
		properties := diskProperties{CreationData: creationData{CreateOption: empty}, DiskSizeGB: c.config.ImageSizeGB, MaxShares: spec.MaxShares}
		switch {
		case spec.FromImage && spec.Snapshot != "":
			return nil, invalid("Snapshot", "A disk has one source at most.")
		case spec.FromImage:
			properties.CreationData.CreateOption = fromImage
		case spec.Snapshot != "":
			properties.CreationData = creationData{CreateOption: "Copy", SourceResourceID: unmodelledID(id, "Microsoft.Compute/snapshots/%s", spec.Snapshot)}
		}
		d, p := c.addDisk(id, diskBody{envelope: top, Properties: properties})
		if p != nil {
			return nil, p
		}
		d.activeSAS = spec.ActiveSAS
		return d, nil
	})
}

// common is what every spec has.
type common struct {
	kind        cloudsim.Kind
	name, group string
	tags        map[string]string
	age         time.Duration
}

// seed checks what every spec has, and leaves the rest to add.
func (s *Sim) seed(spec common, add func(*cloud, armID, envelope) (resource, *problem)) (added cloudsim.Resource, err error) {
	err = s.change(fmt.Sprintf("adding %s %q", spec.kind, spec.name), func(c *cloud) *problem {
		id := c.named(spec.kind, spec.group, spec.name)
		switch g := c.group(id); {
		case g == nil:
			return groupNotFound(id)
		case g.state == deleting:
			return groupBeingDeleted(id)
		case c.find(id) != nil:
			return newProblem(http.StatusConflict, "Conflict", "The resource exists already.")
		case spec.age < 0:
			return invalid("Age", "The age is negative.")
		}
		if p := cmp.Or(checkName(id), checkTags(spec.tags)); p != nil {
			return p
		}
		r, p := add(c, id, envelope{Location: c.config.Location, Tags: spec.tags})
		if p != nil {
			return p
		}
		r.base().backdate(c.kernel.Now().Add(-spec.age))
		added = describe(r)
		return nil
	})
	return added, err
}

func (r *record) seedFailure(hasFailed, needsRewrite bool) {
	if hasFailed || needsRewrite {
		r.state, r.needsRewrite = failed, needsRewrite
	}
}

// backdate makes a seeded resource as old as asked, and shows it in every read.
func (r *record) backdate(created time.Time) {
	r.created, r.inGet, r.inList = created, visibility{}, visibility{}
}

// unmodelledID gives the ID of a named neighbour of id, or nothing for no name.
// A name that is an ID already is returned as it is.
func unmodelledID(id armID, pathFormat, name string) string {
	if name == "" || name[0] == '/' {
		return name
	}
	return id.sibling(fmt.Sprintf(pathFormat, name))
}
