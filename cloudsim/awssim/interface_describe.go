package awssim

import (
	"slices"
	"strconv"

	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// interfaceXML has no creation time, as EC2 gives none.
type interfaceXML struct {
	ID               string                  `xml:"networkInterfaceId"`
	Status           string                  `xml:"status"`
	Description      string                  `xml:"description"`
	Type             string                  `xml:"interfaceType"`
	OwnerID          string                  `xml:"ownerId"`
	SubnetID         string                  `xml:"subnetId"`
	VpcID            string                  `xml:"vpcId"`
	PrivateIP        string                  `xml:"privateIpAddress"`
	Zone             string                  `xml:"availabilityZone,omitempty"`
	RequesterManaged *bool                   `xml:"requesterManaged"`
	RequesterID      string                  `xml:"requesterId,omitempty"`
	Attachment       *interfaceAttachmentXML `xml:"attachment"`
	Association      *associationXML         `xml:"association"`
	PrivateIPs       []privateIPXML          `xml:"privateIpAddressesSet>item"`
	SourceDestCheck  bool                    `xml:"sourceDestCheck"`
	Groups           *groupSetXML            `xml:"groupSet"`
	IPv6Prefixes     *ipv6PrefixSetXML       `xml:"ipv6PrefixSet"`
	listing
}

type interfaceAttachmentXML struct {
	ID                  string     `xml:"attachmentId"`
	InstanceID          string     `xml:"instanceId,omitempty"`
	InstanceOwnerID     string     `xml:"instanceOwnerId,omitempty"`
	DeviceIndex         int        `xml:"deviceIndex"`
	CardIndex           *int       `xml:"networkCardIndex"`
	Status              string     `xml:"status"`
	AttachTime          *timestamp `xml:"attachTime"`
	DeleteOnTermination bool       `xml:"deleteOnTermination"`
}

type associationXML struct {
	PublicIP      string `xml:"publicIp"`
	OwnerID       string `xml:"ipOwnerId"`
	AllocationID  string `xml:"allocationId,omitempty"`
	AssociationID string `xml:"associationId,omitempty"`
}

type privateIPXML struct {
	Address     string          `xml:"privateIpAddress"`
	Primary     bool            `xml:"primary"`
	Association *associationXML `xml:"association"`
}

func (n *networkInterface) xml() interfaceXML {
	managed := n.requesterManaged
	x := interfaceXML{
		ID: n.id, Status: n.status(), Description: n.description, Type: n.kind, OwnerID: accountID,
		SubnetID: n.subnet, VpcID: vpcID, PrivateIP: n.privateIP, Zone: n.zone,
		RequesterManaged: &managed, SourceDestCheck: !n.noSourceDestCheck, Groups: n.groupSet(), listing: n.listing(),
	}
	if len(n.ipv6Prefixes) > 0 {
		x.IPv6Prefixes = &ipv6PrefixSetXML{slices.Clone(n.ipv6Prefixes)}
	}
	if n.requesterManaged {
		x.RequesterID = "amazon-aws"
	}
	if a := n.attachment; a != nil {
		x.Attachment = &interfaceAttachmentXML{
			ID: a.id, InstanceOwnerID: "amazon-aws", DeviceIndex: a.index,
			Status: a.status, DeleteOnTermination: a.cascade,
		}
		if a.instance != nil {
			x.Attachment.InstanceID, x.Attachment.InstanceOwnerID = a.instance.id, accountID
			since, card := wholeSeconds(a.since), a.card
			x.Attachment.AttachTime, x.Attachment.CardIndex = &since, &card
		}
	}
	if a := n.address; a != nil {
		x.Association = &associationXML{a.publicIP, accountID, a.id, a.association}
	}
	x.PrivateIPs = []privateIPXML{{n.privateIP, true, x.Association}}
	return x
}

// xmlInInstance leaves out what DescribeInstances does not tell of an interface.
func (n *networkInterface) xmlInInstance() interfaceXML {
	x := n.xml()
	x.Tags, x.Zone, x.RequesterManaged, x.RequesterID = nil, "", nil, ""
	x.Attachment.InstanceID, x.Attachment.InstanceOwnerID = "", ""
	if x.Association != nil {
		x.Association.AllocationID, x.Association.AssociationID = "", ""
	}
	return x
}

func interfaceFilters() fields[interfaceXML] {
	attachment := func(field func(interfaceAttachmentXML) string) func(interfaceXML) []string {
		return func(x interfaceXML) []string { return each(optional(x.Attachment), field) }
	}
	return fields[interfaceXML]{
		"network-interface-id":             func(x interfaceXML) []string { return value(x.ID) },
		"status":                           func(x interfaceXML) []string { return value(x.Status) },
		"description":                      func(x interfaceXML) []string { return []string{x.Description} },
		"interface-type":                   func(x interfaceXML) []string { return value(x.Type) },
		"availability-zone":                func(x interfaceXML) []string { return value(x.Zone) },
		"subnet-id":                        func(x interfaceXML) []string { return value(x.SubnetID) },
		"vpc-id":                           func(x interfaceXML) []string { return value(x.VpcID) },
		"requester-managed":                func(x interfaceXML) []string { return each(optional(x.RequesterManaged), strconv.FormatBool) },
		"attachment.instance-id":           attachment(func(a interfaceAttachmentXML) string { return a.InstanceID }),
		"attachment.attachment-id":         attachment(func(a interfaceAttachmentXML) string { return a.ID }),
		"attachment.status":                attachment(func(a interfaceAttachmentXML) string { return a.Status }),
		"attachment.delete-on-termination": attachment(func(a interfaceAttachmentXML) string { return strconv.FormatBool(a.DeleteOnTermination) }),
		"association.allocation-id": func(x interfaceXML) []string {
			return each(optional(x.Association), func(a associationXML) string { return a.AllocationID })
		},
	}
}

// scansAllInterfaces follows api_op_DescribeNetworkInterfaces.go in aws-sdk-go-v2/service/ec2.
func scansAllInterfaces(q query) bool {
	indexed := []string{"group-id", "mac-address", "private-dns-name", "private-ip-address", "subnet-id", "vpc-id"}
	return !q.limited && len(q.ids) == 0 && !slices.ContainsFunc(q.filters, func(f filter) bool { return slices.Contains(indexed, f.name) })
}

func (c *cloud) describeInterfaces(r *request) handler {
	q := c.interfaces.parseQuery(r, "NetworkInterfaceId")
	return func(x kernel.Exchange) (any, error) {
		if c.Switches.ManyInterfaces && scansAllInterfaces(q) {
			return nil, refusal(codeNotPermitted, "This operation is not permitted without pagination, as the account has too many network interfaces.")
		}
		page, next, err := c.interfaces.search(x.Call, q)
		return struct {
			Interfaces []interfaceXML `xml:"networkInterfaceSet>item"`
			NextToken  string         `xml:"nextToken,omitempty"`
		}{page, next}, err
	}
}
