package awssim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

const marketType = "InstanceMarketOptions.MarketType"

func (c *cloud) runInstances(r *request) handler {
	b, token := parseBlueprint(r), r.idempotency()
	b.ClientToken = token.token
	least, count := r.number("MinCount"), r.number("MaxCount")
	r.chargeInstances(count, 2)
	zonal := b.Zone != "" || slices.ContainsFunc(b.NetworkInterfaces, func(a InterfaceAttachment) bool { return a.New.Subnet != "" })
	return func(x kernel.Exchange) (any, error) {
		switch {
		case b.imageID == "":
			return nil, missingParameter("ImageId")
		case b.inCapacityBlock && !r.has("CapacityReservationSpecification.CapacityReservationTarget"):
			return nil, refusal(codeInvalidCombination, "A launch into a Capacity Block must target its reservation.")
		case least < 1 || count < least || count > maxBatch:
			return nil, refusal(codeInvalidValue, "MinCount and MaxCount must be in order, from 1 to %d", maxBatch)
		}
		if err := c.complete(x.Call, &b); err != nil {
			return nil, err
		}
		scope := ""
		if zonal && !c.Switches.RegionalClientTokens {
			scope = b.Zone
		}
		made, err := c.replay(token, scope)
		if err != nil {
			return nil, err
		}
		if made != nil {
			return c.reservationOf(made)
		}
		// A refused launch leaves nothing behind, so every check comes first.
		if err := cmp.Or(checkLaunchOnly(b, count), c.checkHost(b), c.checkBlueprint(x.Call, b)); err != nil {
			return nil, err
		}
		reservation := ""
		for range count {
			i := c.launch(b, reservation)
			i.tokenKey, reservation = token.key(scope), i.reservation
			c.boot(i, x.Takes(c.Latencies.CreateVM), x.FailOperation)
			made = append(made, i)
		}
		c.remember(token, scope, made...)
		return c.reservationOf(made)
	}
}

func (c *cloud) reservationOf(made []resource) (reservationXML, error) {
	reply := reservationXML{OwnerID: accountID}
	for _, r := range made {
		if i, ok := r.(*instance); ok {
			if i.state == Terminated {
				return reply, refusal("IdempotentInstanceTerminated", "The client token belongs to the terminated instance '%s'.", i.id)
			}
			reply.ID, reply.Instances = i.reservation, append(reply.Instances, c.instanceXML(i))
		}
	}
	return reply, nil
}

// checkLaunchOnly holds the rules that a later change can undo, so that they do
// not bind a seeded instance.
func checkLaunchOnly(b blueprint, count int) error {
	for _, a := range b.NetworkInterfaces {
		switch {
		case a.ID != "" && a.DeleteOnTermination: // hashicorp/terraform#12933
			return refusal(codeInvalidCombination, "A network interface may not specify a network interface ID and delete on termination as true")
		case a.ID != "" && count > 1:
			return refusal(codeInvalidCombination, "Multiple instances cannot share a network interface ID")
		}
	}
	return nil
}

func parseBlueprint(r *request) blueprint {
	tags := r.tagSpecifications("instance", "volume", "network-interface", "spot-instances-request")
	b := blueprint{
		imageID: r.text("ImageId"), instanceType: r.text("InstanceType"), spotTags: tags["spot-instances-request"],
		Instance: Instance{
			Tags:                  tags["instance"],
			Zone:                  r.text("Placement.AvailabilityZone"),
			TerminationProtection: r.flag("DisableApiTermination"),
			StopProtection:        r.flag("DisableApiStop"),
			Volumes:               parseBlockDevices(r, tags["volume"]),
			NetworkInterfaces:     parseInterfaces(r, tags["network-interface"]),
			Spot:                  parseMarket(r),
		},
	}
	b.inCapacityBlock = r.text(marketType) == capacityBlock
	b.hostID, b.metadata = r.text("Placement.HostId"), parseMetadataOptions(r)
	if r.has("IamInstanceProfile") {
		r.call.AlsoNeeds = append(r.call.AlsoNeeds, "iam:PassRole")
	}
	r.ignore("Placement.", "Tenancy", "GroupName", "GroupId", "PartitionNumber", "Affinity")
	r.ignore("", "CapacityReservationSpecification", "CpuOptions", "CreditSpecification", "EbsOptimized",
		"EnablePrimaryIpv6", "EnclaveOptions", "IamInstanceProfile", "InstanceInitiatedShutdownBehavior",
		"Ipv6AddressCount", "KeyName", "MaintenanceOptions", "Monitoring",
		"PrivateDnsNameOptions", "SecurityGroup", "SecurityGroupId", "UserData")
	return b
}

// parseBlockDevices puts the root first. Through the API every volume of a launch
// goes with the instance unless told otherwise:
// https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/preserving-volumes-on-termination.html.
func parseBlockDevices(r *request, tags map[string]string) []VolumeAttachment {
	var root, others []VolumeAttachment
	for _, m := range r.members("BlockDeviceMapping") {
		a := VolumeAttachment{
			Device:              r.text(m + ".DeviceName"),
			DeleteOnTermination: r.flagOr(m+".Ebs.DeleteOnTermination", true),
			New: Volume{
				Tags: tags, SizeGiB: r.number(m + ".Ebs.VolumeSize"), Type: r.text(m + ".Ebs.VolumeType"),
				Snapshot: r.text(m + ".Ebs.SnapshotId"),
			},
		}
		r.ignore(m+".Ebs.", "Encrypted", "Iops", "KmsKeyId", "Throughput", "VolumeInitializationRate")
		r.ignore(m+".", "NoDevice", "VirtualName")
		switch {
		case !r.has(m + ".Ebs"): // An instance store, which is no resource.
		case root == nil && (a.Device == rootDevice || a.Device == "/dev/sda1"): // There are no images to say which.
			root = append(root, a)
		default:
			others = append(others, a)
		}
	}
	if root == nil {
		root = append(root, VolumeAttachment{Device: rootDevice, DeleteOnTermination: true, New: Volume{Tags: tags}})
	}
	return append(root, others...)
}

// parseInterfaces lets an interface that the launch makes go with the instance
// unless told otherwise: hashicorp/terraform-provider-aws#6080.
func parseInterfaces(r *request, tags map[string]string) []InterfaceAttachment {
	var all []InterfaceAttachment
	for _, m := range r.members("NetworkInterface") {
		id := r.text(m + ".NetworkInterfaceId")
		all = append(all, InterfaceAttachment{
			ID:                  id,
			DeleteOnTermination: r.flagOr(m+".DeleteOnTermination", id == ""),
			New: NetworkInterface{
				Tags: tags, Description: r.text(m + ".Description"),
				Subnet: r.text(m + ".SubnetId"), Type: r.text(m + ".InterfaceType"),
				groups: strings.Join(r.list(m+".SecurityGroupId"), " "),
			},
			slot: &slot{card: r.number(m + ".NetworkCardIndex"), index: r.number(m + ".DeviceIndex")},
		})
		r.ignore(m+".", "AssociatePublicIpAddress", "Ipv4PrefixCount", "Ipv6AddressCount", "Ipv6PrefixCount",
			"PrimaryIpv6", "SecondaryPrivateIpAddressCount")
	}
	if all == nil {
		return []InterfaceAttachment{{DeleteOnTermination: true, New: NetworkInterface{Tags: tags, Subnet: r.text("SubnetId")}}}
	}
	return all
}

func parseMarket(r *request) Spot {
	market := r.text(marketType)
	if !r.has("InstanceMarketOptions") || market == capacityBlock {
		return ""
	}
	if market != "spot" {
		r.unmodelled("the market type %q", market)
	}
	const options = "InstanceMarketOptions.SpotOptions."
	r.ignore(options, "MaxPrice", "InstanceInterruptionBehavior")
	return cmp.Or(Spot(r.text(options+"SpotInstanceType")), OneTime)
}

// parseMetadataOptions returns nil for a launch that has none.
func parseMetadataOptions(r *request) *metadataOptionsXML {
	const key = "MetadataOptions"
	if !r.has(key) {
		return nil
	}
	option := func(name, unset string) string { return cmp.Or(r.text(key+"."+name), unset) }
	return &metadataOptionsXML{
		Tokens: option("HttpTokens", "optional"), HopLimit: option("HttpPutResponseHopLimit", "1"), Endpoint: option("HttpEndpoint", "enabled"),
		IPv6: option("HttpProtocolIpv6", "disabled"), Tags: option("InstanceMetadataTags", "disabled"),
	}
}
