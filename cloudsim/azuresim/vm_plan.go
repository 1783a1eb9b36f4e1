package azuresim

// planAttachments works out what a VM is to hold after a write, and changes
// nothing. A PATCH leaves alone the parts that it omits.
func (c *cloud) planAttachments(v *vm, body vmBody, patch bool) (attachments, *problem) {
	storage, network := body.Properties.StorageProfile, body.Properties.NetworkProfile
	if len(network.Configurations) > 0 {
		return attachments{}, unmodelled("networkInterfaceConfigurations")
	}
	wanted := v.clone()
	var p *problem
	if !patch || network.NetworkInterfaces != nil {
		if wanted.nics, p = c.planNICs(v, network.NetworkInterfaces); p != nil {
			return attachments{}, p
		}
	}
	wanted.disks, p = c.planDisks(v, storage, patch)
	return wanted, p
}

// inheritedOption is the flag of an attachment that an update lists without one.
func (c *cloud) inheritedOption(v *vm, current deleteOption) deleteOption {
	if c.config.Switches.OmittedDeleteOptionResets {
		return v.defaultOption()
	}
	return current
}
