package awssim

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

type instanceXML struct {
	ID              string              `xml:"instanceId"`
	ImageID         string              `xml:"imageId,omitempty"`
	Type            string              `xml:"instanceType,omitempty"`
	State           stateXML            `xml:"instanceState"`
	StateReason     *stateReasonXML     `xml:"stateReason"`
	Transition      string              `xml:"reason"`
	ClientToken     string              `xml:"clientToken"`
	LaunchTime      timestamp           `xml:"launchTime"`
	Zone            string              `xml:"placement>availabilityZone"`
	HostID          string              `xml:"placement>hostId,omitempty"`
	Metadata        *metadataOptionsXML `xml:"metadataOptions"`
	SubnetID        string              `xml:"subnetId,omitempty"`
	VpcID           string              `xml:"vpcId,omitempty"`
	PrivateIP       string              `xml:"privateIpAddress,omitempty"`
	PrivateDNS      string              `xml:"privateDnsName"`
	PublicIP        string              `xml:"ipAddress,omitempty"`
	SourceDestCheck *bool               `xml:"sourceDestCheck"`
	Lifecycle       string              `xml:"instanceLifecycle,omitempty"`
	SpotRequestID   string              `xml:"spotInstanceRequestId,omitempty"`
	RootType        string              `xml:"rootDeviceType"`
	RootDevice      string              `xml:"rootDeviceName"`
	BlockDevices    []blockDeviceXML    `xml:"blockDeviceMapping>item"`
	Interfaces      []interfaceXML      `xml:"networkInterfaceSet>item"`
	listing

	reservation string
}

type metadataOptionsXML struct {
	Tokens   string `xml:"httpTokens"`
	HopLimit string `xml:"httpPutResponseHopLimit"`
	Endpoint string `xml:"httpEndpoint"`
	IPv6     string `xml:"httpProtocolIpv6"`
	Tags     string `xml:"instanceMetadataTags"`
}

type stateXML struct {
	Code int   `xml:"code"`
	Name State `xml:"name"`
}

type stateReasonXML struct {
	Code    string `xml:"code"`
	Message string `xml:"message"`

	transition string
}

type blockDeviceXML struct {
	Device              string    `xml:"deviceName"`
	VolumeID            string    `xml:"ebs>volumeId"`
	Status              string    `xml:"ebs>status"`
	AttachTime          timestamp `xml:"ebs>attachTime"`
	DeleteOnTermination bool      `xml:"ebs>deleteOnTermination"`
}

type reservationXML struct {
	ID        string        `xml:"reservationId"`
	OwnerID   string        `xml:"ownerId"`
	Instances []instanceXML `xml:"instancesSet>item"`
}

func stateReason(code, message string) *stateReasonXML {
	return &stateReasonXML{Code: code, Message: code + ": " + message}
}

func (c *cloud) userInitiated() *stateReasonXML {
	reason := stateReason("Client.UserInitiatedShutdown", "User initiated shutdown")
	reason.transition = "User initiated (" + c.kernel.Now().UTC().Format(time.DateTime) + " GMT)"
	return reason
}

// stateXML has the codes of InstanceState in aws-sdk-go-v2/service/ec2/types,
// whose high byte means nothing to a client.
func (c *cloud) stateXML(state State) stateXML {
	code := 16 * slices.Index([]State{Pending, Running, ShuttingDown, Terminated, Stopping, Stopped}, state)
	if c.Switches.StateCodeHighByte {
		code += 256
	}
	return stateXML{Code: code, Name: state}
}

func (c *cloud) instanceXML(i *instance) instanceXML {
	x := instanceXML{
		ID: i.id, ImageID: i.blueprint.imageID, Type: i.blueprint.instanceType,
		State: c.stateXML(i.state), StateReason: i.reason, ClientToken: i.blueprint.ClientToken,
		LaunchTime: wholeSeconds(i.launched), Zone: i.blueprint.Zone, HostID: i.blueprint.hostID, Metadata: i.blueprint.metadata,
		RootType: "ebs", RootDevice: i.rootDevice(), listing: i.listing(), reservation: i.reservation,
	}
	if i.reason != nil {
		x.Transition = i.reason.transition
	}
	if i.blueprint.inCapacityBlock {
		x.Lifecycle = capacityBlock
	}
	if i.spot != nil {
		x.Lifecycle, x.SpotRequestID = "spot", i.spot.id
	}
	if i.state == Terminated {
		if c.Switches.TerminatedListsChildren {
			x.BlockDevices, x.Interfaces = i.last.BlockDevices, i.last.Interfaces
		}
		return x
	}
	x.BlockDevices = blockDevices(i)
	for _, n := range i.interfaces {
		x.Interfaces = append(x.Interfaces, n.xmlInInstance())
	}
	if primary := i.interfaceAt(0, 0); primary != nil {
		x.SubnetID, x.VpcID, x.PrivateIP = primary.subnet, vpcID, primary.privateIP
		check := !primary.noSourceDestCheck
		x.SourceDestCheck = &check
		x.PrivateDNS = "ip-" + strings.ReplaceAll(primary.privateIP, ".", "-") + "." + c.Region + ".compute.internal"
		if primary.address != nil {
			x.PublicIP = primary.address.publicIP
		}
	}
	return x
}

func blockDevices(i *instance) []blockDeviceXML {
	var devices []blockDeviceXML
	for _, a := range i.volumes {
		devices = append(devices, blockDeviceXML{a.device, a.volume.id, a.status, wholeSeconds(a.since), a.cascade})
	}
	return devices
}

func instanceFilters() fields[instanceXML] {
	return fields[instanceXML]{
		"instance-id":              func(x instanceXML) []string { return value(x.ID) },
		"instance-state-name":      func(x instanceXML) []string { return value(string(x.State.Name)) },
		"instance-lifecycle":       func(x instanceXML) []string { return value(x.Lifecycle) },
		"availability-zone":        func(x instanceXML) []string { return value(x.Zone) },
		"vpc-id":                   func(x instanceXML) []string { return value(x.VpcID) },
		"subnet-id":                func(x instanceXML) []string { return value(x.SubnetID) },
		tokenFilter:                func(x instanceXML) []string { return value(x.ClientToken) },
		"spot-instance-request-id": func(x instanceXML) []string { return value(x.SpotRequestID) },
		"block-device-mapping.volume-id": func(x instanceXML) []string {
			return each(x.BlockDevices, func(d blockDeviceXML) string { return d.VolumeID })
		},
		"network-interface.network-interface-id": func(x instanceXML) []string {
			return each(x.Interfaces, func(n interfaceXML) string { return n.ID })
		},
	}
}

func (c *cloud) describeInstances(r *request) handler {
	q := c.instances.parseQuery(r, "InstanceId")
	return func(x kernel.Exchange) (any, error) {
		if c.touchesImpairedZone(q.ids) {
			return nil, apiError{cloudsim.Failure{
				Status: http.StatusServiceUnavailable, Code: "Unavailable",
				Message: "The service is unavailable. Please try again shortly.",
			}}
		}
		page, next, err := c.instances.search(x.Call, q)
		return struct {
			Reservations []reservationXML `xml:"reservationSet>item"`
			NextToken    string           `xml:"nextToken,omitempty"`
		}{reservations(page), next}, err
	}
}

// touchesImpairedZone holds for a call with no IDs as well, as that has to ask
// every zone: api_op_DescribeInstances.go in aws-sdk-go-v2/service/ec2.
func (c *cloud) touchesImpairedZone(ids []string) bool {
	if len(ids) == 0 {
		return len(c.impaired) > 0
	}
	return slices.ContainsFunc(ids, func(id string) bool {
		i, ok := c.resources[id].(*instance)
		return ok && c.impaired[i.blueprint.Zone] > 0
	})
}

// reservations groups instances by the call that launched them.
func reservations(instances []instanceXML) []reservationXML {
	var all []reservationXML
	position := map[string]int{}
	for _, i := range instances {
		at, ok := position[i.reservation]
		if !ok {
			at, position[i.reservation] = len(all), len(all)
			all = append(all, reservationXML{ID: i.reservation, OwnerID: accountID})
		}
		all[at].Instances = append(all[at].Instances, i)
	}
	return all
}
