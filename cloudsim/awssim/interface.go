package awssim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

type networkInterface struct {
	record
	zone, subnet, privateIP string
	description, kind       string
	requesterManaged        bool
	noSourceDestCheck       bool
	groups                  []string
	ipv6Prefixes            []ipv6PrefixXML
	attachment              *interfaceAttachment
	address                 *address
	// trunk holds a branch interface, which has no attachment.
	trunk    *networkInterface
	branches []*networkInterface
}

type interfaceAttachment struct {
	id string
	// instance is nil if a service, such as a NAT gateway, holds the interface.
	instance *instance
	slot
	status  string
	since   time.Time
	cascade bool
}

// holder returns the instance that has the interface, if one does.
func (n *networkInterface) holder() *instance {
	if n.attachment == nil {
		return nil
	}
	return n.attachment.instance
}

func (n *networkInterface) heldByService() bool {
	return n.attachment != nil && n.attachment.instance == nil
}

func (n *networkInterface) status() string {
	if n.attachment == nil && n.trunk == nil {
		return available
	}
	return inUse
}

func (n *networkInterface) describe() (cloudsim.Resource, bool) {
	r := n.resource(cloudsim.NIC, n.status())
	if i := n.holder(); i != nil {
		r.Holders = []cloudsim.Holder{{UID: i.id, Cascade: n.attachment.cascade}}
	}
	if n.trunk != nil {
		r.Holders = []cloudsim.Holder{{UID: n.trunk.id}}
	}
	return r, true
}

// publish includes the instance and the address, whose descriptions repeat parts of this one.
func (n *networkInterface) publish(c *cloud) {
	c.interfaces.publish(n.id, n.xml())
	if i := n.holder(); i != nil {
		i.publish(c)
	}
	if n.address != nil {
		n.address.publish(c)
	}
}

func (c *cloud) newInterface(spec NetworkInterface, key string, created time.Time) *networkInterface {
	n := &networkInterface{
		record: c.newRecord(interfacePrefix, key+spec.Description, named(spec.Name, spec.Tags), created),
		zone:   spec.Zone, subnet: cmp.Or(spec.Subnet, defaultSubnet),
		description: spec.Description, kind: cmp.Or(spec.Type, "interface"), requesterManaged: spec.RequesterManaged,
	}
	dice := c.kernel.Roll("private ip", n.id)
	n.privateIP = fmt.Sprintf("10.%d.%d.%d", dice>>16&255, dice>>8&255, 4+dice%250)
	n.managed, n.groups = spec.Managed, strings.Fields(spec.groups)
	c.resources[n.id] = n
	return n
}

// checkInterfaceFor says why an interface cannot join an instance in a zone.
func (c *cloud) checkInterfaceFor(call cloudsim.Call, a InterfaceAttachment, zone string) error {
	if a.New.BranchOf != "" {
		return refusal(codeInvalidValue, "A branch interface cannot be attached to an instance.")
	}
	if a.ID == "" {
		return c.checkTags(named(a.New.Name, a.New.Tags), nil)
	}
	n, err := find[*networkInterface](c, call, cloudsim.NIC, a.ID)
	switch {
	case err != nil:
		return err
	case n.status() == inUse:
		return refusal("InvalidNetworkInterface.InUse", "Interface: [%s] in use.", n.id)
	case n.zone != zone:
		return refusal(codeInvalidCombination, "You may not attach a network interface to an instance if they are not in the same availability zone")
	}
	return nil
}

// checkInterfaceJoins says why an interface cannot join an instance that has been launched.
func (c *cloud) checkInterfaceJoins(call cloudsim.Call, i *instance, a InterfaceAttachment) error {
	if i.interfaceAt(a.slot.card, a.slot.index) != nil {
		return refusal(codeInvalidValue, "Instance '%s' already has an interface attached at device index '%d'.", i.id, a.slot.index)
	}
	return cmp.Or(c.checkInterfaceFor(call, a, i.blueprint.Zone), i.checkSettled(codeInstanceState))
}

// plugInterface attaches an interface that has passed its checks, making it if it is new.
func (c *cloud) plugInterface(i *instance, spec InterfaceAttachment, since time.Time, status string) *networkInterface {
	n, exists := c.resources[spec.ID].(*networkInterface)
	if !exists {
		spec.New.Zone = i.blueprint.Zone
		spec.New.Managed = spec.New.Managed || i.managed
		n = c.newInterface(spec.New, fmt.Sprint(i.id, *spec.slot), since)
	}
	n.attachment = &interfaceAttachment{
		id: c.freshID("eni-attach", n.id), instance: i, slot: *spec.slot,
		status: status, since: since, cascade: spec.DeleteOnTermination,
	}
	c.attachments[n.attachment.id] = n
	i.interfaces = append(i.interfaces, n)
	n.publish(c)
	return n
}

// unplugInterface ends an attachment, and leaves the interface's publishing to its caller.
func (c *cloud) unplugInterface(n *networkInterface) {
	if i := n.holder(); i != nil {
		i.interfaces = slices.DeleteFunc(i.interfaces, func(other *networkInterface) bool { return other == n })
		i.publish(c)
	}
	delete(c.attachments, n.attachment.id)
	n.attachment = nil
}

// releaseInterface frees an interface of its terminated instance. Without the
// flag it stays, the primary too: hashicorp/terraform-provider-aws#6080.
func (c *cloud) releaseInterface(n *networkInterface, held *interfaceAttachment) {
	if n.attachment != held {
		return
	}
	c.freeBranches(n)
	if held.cascade {
		c.removeInterface(n, cloudsim.ByCascade)
		return
	}
	c.unplugInterface(n)
	if n.address != nil && c.Switches.SurvivingInterfaceLosesAddress {
		c.disassociate(n.address)
	}
	n.publish(c)
}

// removeInterface frees the interface's address but never releases it:
// doc_source/using-eni.md in awsdocs/amazon-ec2-user-guide.
func (c *cloud) removeInterface(n *networkInterface, by cloudsim.Agent) {
	c.recordRemoval(n, by, false)
	c.freeBranches(n)
	if a := n.address; a != nil {
		c.disassociate(a)
		a.lostInterface = n.id
		a.lostUntil = c.kernel.Now().Add(c.kernel.Scale(c.kernel.Draw(c.Staleness.IPHolder, "lost interface", n.id)))
	}
	if n.attachment != nil {
		c.unplugInterface(n)
	}
	c.interfaces.withdraw(n.id)
}
