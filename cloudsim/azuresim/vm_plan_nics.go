package azuresim

import (
	"net/http"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
)

func (c *cloud) planNICs(v *vm, entries []nicEntry) ([]nicLink, *problem) {
	if len(entries) == 0 {
		return nil, required("networkProfile.networkInterfaces")
	}
	var links []nicLink
	primaries, kept := 0, 0
	for _, entry := range entries {
		link, p := c.planNIC(v, entry)
		if p != nil {
			return nil, p
		}
		if slices.ContainsFunc(links, func(l nicLink) bool { return l.nic == link.nic }) {
			return nil, invalid("networkProfile.networkInterfaces", "Network interface %s is listed twice.", entry.ID)
		}
		if link.isPrimary() {
			primaries++
		}
		if link.nic.vm == v {
			kept++
		}
		links = append(links, link)
	}
	if len(links) > 1 && primaries != 1 {
		return nil, newProblem(http.StatusBadRequest, "VirtualMachineMustHaveOneNetworkInterfaceAsPrimary",
			"Virtual machine %s must have one network interface set as the primary.", v.id.name)
	}
	if len(v.nics) > 0 && !v.deallocated && (kept != len(v.nics) || kept != len(links)) { // Azure/azure-powershell#4565
		return nil, newProblem(http.StatusBadRequest, "CannotAddOrRemoveNetworkInterfacesFromARunningVirtualMachine",
			"Network interfaces are being added to or removed from the running virtual machine %s. It must be deallocated first.", v.id)
	}
	return links, nil
}

func (c *cloud) planNIC(v *vm, entry nicEntry) (nicLink, *problem) {
	id, p := parseReference(cloudsim.NIC, entry.ID)
	if p != nil {
		return nicLink{}, p
	}
	n, ok := lookup[*nic](c, id)
	if !ok || n.beingDeleted() {
		return nicLink{}, referenceNotFound(id)
	}
	link := nicLink{nic: n, primary: entry.Properties.Primary}
	var fallback deleteOption
	if current := v.nicLink(n); current != nil {
		fallback = c.inheritedOption(v, current.option)
	} else {
		if p := c.checkNICFree(n, v.id); p != nil { // pulumi/pulumi-azure#441
			return nicLink{}, p
		}
		if v.defaultOption() == optionDelete {
			fallback = optionDelete
		}
	}
	link.option, p = entry.Properties.DeleteOption.or(fallback)
	return link, p
}
