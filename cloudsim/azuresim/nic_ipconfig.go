package azuresim

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
)

const (
	static  = "Static"
	dynamic = "Dynamic"
)

// planIPConfigs validates a NIC's IP configurations and changes nothing.
func (c *cloud) planIPConfigs(n *nic, entries []ipConfigBody) ([]ipConfig, *problem) {
	if len(entries) == 0 {
		return nil, required("ipConfigurations")
	}
	var configs []ipConfig
	for _, entry := range entries {
		config := ipConfig{name: entry.Name, settings: entry.Properties.ipConfigSettings}
		switch {
		case config.name == "" || slices.ContainsFunc(configs, config.sameName):
			return nil, invalid("ipConfigurations.name", "Each IP configuration needs a name of its own.")
		case config.settings.Subnet == nil:
			return nil, required("ipConfigurations.subnet")
		}
		config.settings.Primary = config.settings.Primary || len(entries) == 1
		config.settings.AddressVersion = cmp.Or(config.settings.AddressVersion, "IPv4")
		config.settings.AllocationMethod = cmp.Or(config.settings.AllocationMethod, dynamic)
		if p := c.planAddress(n, &config, entry.Properties.PrivateIPAddress, configs); p != nil {
			return nil, p
		}
		if p := c.planPublicIP(n, &config, entry.Properties.PublicIPAddress, configs); p != nil {
			return nil, p
		}
		configs = append(configs, config)
	}
	return configs, nil
}

func (c ipConfig) sameName(other ipConfig) bool { return strings.EqualFold(c.name, other.name) }

// planAddress treats all subnets as one address space.
func (c *cloud) planAddress(n *nic, config *ipConfig, requested string, earlier []ipConfig) *problem {
	taken := func(address string) bool {
		holder := c.addresses[address]
		return holder != nil && holder != n || slices.ContainsFunc(earlier, func(e ipConfig) bool { return e.address == address })
	}
	if strings.EqualFold(config.settings.AllocationMethod, static) {
		address, err := netip.ParseAddr(requested)
		if err != nil {
			return invalid("privateIPAddress", "The private IP address '%s' is invalid.", requested)
		}
		if config.address = address.String(); taken(config.address) { // cloudfoundry/bosh-azure-cpi-release#765
			return newProblem(http.StatusBadRequest, "PrivateIPAddressIsAllocated",
				"IP configuration %s/ipConfigurations/%s is using the private IP address %s which is already allocated to resource %s.",
				n.id, config.name, config.address, cmp.Or(c.addresses[config.address], n).id)
		}
		return nil
	}
	if i := slices.IndexFunc(n.configs, config.sameName); i >= 0 && !taken(n.configs[i].address) {
		config.address = n.configs[i].address
		return nil
	}
	// Dynamic addresses come from 10.128.0.0/9, which leaves the lower half for static ones.
	for dice := c.kernel.Roll("address", n.id.key(), config.name); config.address == "" || taken(config.address); dice++ {
		config.address = netip.AddrFrom4([4]byte{10, byte(dice>>16) | 128, byte(dice >> 8), byte(dice)}).String()
	}
	return nil
}

func (c *cloud) planPublicIP(n *nic, config *ipConfig, entry *publicIPEntry, earlier []ipConfig) *problem {
	if entry == nil {
		return nil
	}
	id, p := parseReference(cloudsim.IP, entry.ID)
	if p != nil {
		return p
	}
	ip, ok := lookup[*publicIP](c, id)
	switch {
	case !ok || ip.beingDeleted():
		return newProblem(http.StatusBadRequest, "InvalidResourceReference", "Resource %s referenced by resource %s was not found.", id, n.id)
	case ip.nic != n && c.userOf(ip) != "" || configOf(earlier, ip) != nil:
		return newProblem(http.StatusBadRequest, "PublicIPAddressInUse",
			"Resource %s is referencing public IP address %s that is already allocated to resource %s.", n.id, ip.id, cmp.Or(c.userOf(ip), n.id.String()))
	}
	config.publicIP = ip
	config.option, p = entry.Properties.DeleteOption.or("")
	return p
}

// configure gives a NIC its configurations in place of those that it had.
func (c *cloud) configure(n *nic, configs []ipConfig) {
	for _, old := range n.configs {
		delete(c.addresses, old.address)
		if old.publicIP != nil && configOf(configs, old.publicIP) == nil {
			old.publicIP.release()
		}
	}
	n.configs = configs
	for _, config := range configs {
		c.addresses[config.address] = n
		if ip := config.publicIP; ip != nil && ip.nic != n {
			ip.nic = n
			ip.touch()
		}
	}
}
