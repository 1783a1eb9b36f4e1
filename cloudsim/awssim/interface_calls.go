package awssim

import (
	"cmp"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

func (c *cloud) createInterface(r *request) handler {
	spec := NetworkInterface{
		Tags:   r.tagSpecifications("network-interface")["network-interface"],
		Subnet: r.text("SubnetId"), Description: r.text("Description"), Type: r.text("InterfaceType"),
	}
	token := r.idempotency()
	r.ignore("", "EnablePrimaryIpv6", "Ipv4PrefixCount", "Ipv6AddressCount", "Ipv6PrefixCount",
		"SecondaryPrivateIpAddressCount", "SecurityGroupId")
	type replyXML struct {
		Interface interfaceXML `xml:"networkInterface"`
	}
	return func(kernel.Exchange) (any, error) {
		if spec.Subnet == "" {
			return nil, missingParameter("SubnetId")
		}
		zone, zoneErr := c.zone("", spec.Subnet)
		made, err := c.replay(token, "")
		if err := cmp.Or(zoneErr, c.checkTags(spec.Tags, nil), err); err != nil {
			return nil, err
		}
		for _, earlier := range made {
			if n, ok := earlier.(*networkInterface); ok {
				return replyXML{n.xml()}, nil
			}
		}
		spec.Zone = zone
		n := c.newInterface(spec, "", c.kernel.Now())
		n.publish(c)
		c.remember(token, "", n)
		return replyXML{n.xml()}, nil
	}
}

func (c *cloud) deleteInterface(r *request) handler {
	id := r.target("NetworkInterfaceId")
	return func(x kernel.Exchange) (any, error) {
		n, err := find[*networkInterface](c, x.Call, cloudsim.NIC, id)
		switch {
		case err != nil:
			return nil, err
		case n.managed:
			return nil, n.refuseManaged()
		case n.status() == inUse && c.Switches.DocumentedInterfaceInUseCode:
			return nil, refusal("InvalidNetworkInterface.InUse", "The network interface '%s' is currently in use.", id)
		case n.status() == inUse: // aws/amazon-vpc-cni-k8s#1399
			return nil, refusal(codeInvalidValue, "Network interface '%s' is currently in use.", id)
		case !x.NoEffect:
			c.removeInterface(n, cloudsim.ByCall)
		}
		return succeeded()
	}
}

// attachInterface leaves DeleteOnTermination false, which is why the VPC CNI
// sets it with a second call.
func (c *cloud) attachInterface(r *request) handler {
	spec := InterfaceAttachment{
		ID:   r.target("NetworkInterfaceId"),
		slot: &slot{card: r.number("NetworkCardIndex"), index: r.number("DeviceIndex")},
	}
	instanceID := r.target("InstanceId")
	return func(x kernel.Exchange) (any, error) {
		if spec.ID == "" {
			return nil, missingParameter("networkInterfaceId")
		}
		i, err := find[*instance](c, x.Call, cloudsim.VM, instanceID)
		if err != nil {
			return nil, err
		}
		if err := c.checkInterfaceJoins(x.Call, i, spec); err != nil {
			return nil, err
		}
		n := c.plugInterface(i, spec, c.kernel.Now(), attaching)
		a := n.attachment
		c.kernel.After(x.Takes(c.Latencies.Attach), func() {
			if n.attachment != a || a.status != attaching {
				return
			}
			a.status = attached
			if x.FailOperation != nil {
				c.unplugInterface(n)
			}
			n.publish(c)
		})
		return struct {
			ID   string `xml:"attachmentId"`
			Card int    `xml:"networkCardIndex"`
		}{a.id, a.card}, nil
	}
}

// detachInterface answers before the interface is free: aws/amazon-vpc-cni-k8s#1399.
func (c *cloud) detachInterface(r *request) handler {
	id := r.target("AttachmentId")
	if n := c.attachments[id]; n != nil {
		r.call.Targets = append(r.call.Targets, n.id)
	}
	r.ignore("", "Force")
	r.heedsNoEffect = true
	return func(x kernel.Exchange) (any, error) {
		n := c.attachments[id]
		switch {
		case n == nil:
			return nil, attachmentNotFound(id)
		case n.heldByService(): // boto/boto3#2218
			return nil, refusal(codeNotPermitted, "You are not allowed to manage 'ela-attach' attachments.")
		case n.managed:
			return nil, n.refuseManaged()
		case n.attachment.slot == slot{}:
			return nil, primaryStays()
		case x.NoEffect:
			return succeeded()
		}
		a := n.attachment
		a.status = detaching
		n.publish(c)
		c.kernel.After(x.Takes(c.Latencies.Detach), func() {
			if n.attachment != a || a.instance.ending() {
				return
			}
			a.status = attached
			if x.FailOperation == nil {
				c.unplugInterface(n)
			}
			n.publish(c)
		})
		return succeeded()
	}
}

// primaryStays is the refusal of redhat-performance/cloud-governance#952.
func primaryStays() error {
	return refusal(codeNotPermitted, "The network interface at device index 0 and networkCard index 0 cannot be detached.")
}

func attachmentNotFound(id string) error {
	return refusal("InvalidAttachmentID.NotFound", "Interface attachment '%s' does not exist.", id)
}

func (c *cloud) modifyInterfaceAttribute(r *request) handler {
	id := r.target("NetworkInterfaceId")
	attachmentID, cascade := r.text("Attachment.AttachmentId"), r.flag("Attachment.DeleteOnTermination")
	description, check := r.text("Description.Value"), r.flag("SourceDestCheck.Value")
	groups := r.list("SecurityGroupId")
	attributes := slices.DeleteFunc([]string{"Attachment", "Description", "SecurityGroupId", "SourceDestCheck"},
		func(name string) bool { return !r.has(name) })
	r.heedsNoEffect = true
	return func(x kernel.Exchange) (any, error) {
		n, err := find[*networkInterface](c, x.Call, cloudsim.NIC, id)
		switch {
		case err != nil:
			return nil, err
		case len(attributes) != 1:
			return nil, refusal(codeInvalidCombination, "Exactly one attribute can be modified at a time.")
		case n.managed || n.heldByService():
			return nil, refusal(codeNotPermitted, "The network interface '%s' is managed by a service.", id)
		case r.has("Description") && !x.NoEffect:
			n.description = description
		case r.has("SourceDestCheck") && (n.kind == "efa" || n.kind == "efa-only"):
			return nil, refusal(codeInvalidCombination, "The source and destination check of an EFA interface cannot be modified.")
		case r.has("SourceDestCheck") && !x.NoEffect:
			n.noSourceDestCheck = !check
		case len(groups) > 0 && !x.NoEffect:
			n.groups = groups
		case !r.has("Attachment"):
		case attachmentID == "" || !r.has("Attachment.DeleteOnTermination"):
			return nil, missingParameter("attachment")
		case n.attachment == nil || n.attachment.id != attachmentID || n.holder().state == Terminated:
			return nil, attachmentNotFound(attachmentID)
		case !x.NoEffect:
			n.attachment.cascade = cascade
		}
		n.publish(c)
		return succeeded()
	}
}
