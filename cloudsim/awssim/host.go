package awssim

import (
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// DedicatedHost is the kind of a Dedicated Host. A snapshot holds one until it is released.
const DedicatedHost cloudsim.Kind = "dedicated-host"

type host struct {
	record
	zone     string
	released bool
	// placed holds all that were launched onto it.
	placed []*instance
}

type hostXML struct {
	ID        string            `xml:"hostId"`
	State     string            `xml:"state"`
	Zone      string            `xml:"availabilityZone"`
	Allocated timestamp         `xml:"allocationTime"`
	Instances []hostInstanceXML `xml:"instances>item"`
	listing
}

type hostInstanceXML struct {
	ID string `xml:"instanceId"`
}

// occupants leaves out stopped instances: api_op_ReleaseHosts.go in aws-sdk-go-v2/service/ec2.
func (h *host) occupants() []*instance {
	return slices.DeleteFunc(slices.Clone(h.placed), func(i *instance) bool { return i.state == Terminated || i.state == Stopped })
}

// state stays "released" in the listing: rebuy-de/aws-nuke#736.
func (h *host) state() string {
	if h.released {
		return "released"
	}
	return available
}

func (h *host) describe() (cloudsim.Resource, bool) {
	r := h.resource(DedicatedHost, h.state())
	for _, i := range h.occupants() {
		r.Holders = append(r.Holders, cloudsim.Holder{UID: i.id})
	}
	return r, !h.released
}

func (h *host) publish(c *cloud) {
	x := hostXML{ID: h.id, State: h.state(), Zone: h.zone, Allocated: timestamp(h.created), listing: h.listing()}
	for _, i := range h.occupants() {
		x.Instances = append(x.Instances, hostInstanceXML{i.id})
	}
	c.hosts.publish(h.id, x)
}

// hostOf returns the host that a blueprint names, or nil.
func (c *cloud) hostOf(b blueprint) *host {
	h, _ := c.resources[b.hostID].(*host)
	return h
}

// checkHost takes a host that it does not know for one of the user's.
func (c *cloud) checkHost(b blueprint) error {
	if h := c.hostOf(b); h != nil && (h.released || h.zone != b.Zone) {
		return refusal("InvalidHostState", "The dedicated host '%s' cannot take this instance.", h.id)
	}
	return nil
}

func (c *cloud) allocateHosts(r *request) handler {
	tags, named := r.tagSpecifications("dedicated-host")["dedicated-host"], r.text("AvailabilityZone")
	if r.number("Quantity") != 1 {
		r.unmodelled("a quantity other than 1")
	}
	r.ignore("", "InstanceType", "InstanceFamily", "AutoPlacement")
	return func(kernel.Exchange) (any, error) {
		zone, err := c.zone(named, "")
		if err != nil {
			return nil, err
		}
		h := &host{record: c.newRecord(hostPrefix, zone, tags, c.kernel.Now()), zone: zone}
		c.add(h)
		return struct {
			IDs []string `xml:"hostIdSet>item"`
		}{[]string{h.id}}, nil
	}
}

func (c *cloud) describeHosts(r *request) handler {
	q := c.hosts.parseQuery(r, "HostId")
	return func(x kernel.Exchange) (any, error) {
		page, next, err := c.hosts.search(x.Call, q)
		return struct {
			Hosts     []hostXML `xml:"hostSet>item"`
			NextToken string    `xml:"nextToken,omitempty"`
		}{page, next}, err
	}
}

type unsuccessfulXML struct {
	ID      string `xml:"resourceId"`
	Code    string `xml:"error>code"`
	Message string `xml:"error>message"`
}

// releaseHosts refuses inside an answer with status 200: scylladb/scylla-cluster-tests#9122.
func (c *cloud) releaseHosts(r *request) handler {
	ids := r.targets("HostId")
	return func(x kernel.Exchange) (any, error) {
		var reply struct {
			Successful   []string          `xml:"successful>item"`
			Unsuccessful []unsuccessfulXML `xml:"unsuccessful>item"`
		}
		for _, id := range ids {
			h, err := find[*host](c, x.Call, DedicatedHost, id)
			switch {
			case err != nil || h.released:
				reply.Unsuccessful = append(reply.Unsuccessful, unsuccessfulXML{id, "Client.InvalidHostID.NotFound", "The host '" + id + "' does not exist."})
				continue
			case len(h.occupants()) > 0:
				reply.Unsuccessful = append(reply.Unsuccessful,
					unsuccessfulXML{id, "Client.InvalidHost.Occupied", "Dedicated host '" + id + "' cannot be released as it is occupied."})
				continue
			case !x.NoEffect:
				c.recordRemoval(h, cloudsim.ByCall, false)
				h.released = true
				h.publish(c)
			}
			reply.Successful = append(reply.Successful, id)
		}
		return reply, nil
	}
}
