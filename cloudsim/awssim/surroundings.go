package awssim

import (
	"maps"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// surroundingsKind is the kind of the calls by which a create looks up its network and its
// instance type. Snapshots leave these out.
const surroundingsKind cloudsim.Kind = "surroundings"

const dhcpOptionsID = "dopt-0a1b2c3d4e5f60718"

// describeInstanceTypes takes every name for an x86 type.
func describeInstanceTypes(r *request) handler {
	type typeXML struct {
		Name          string   `xml:"instanceType"`
		Architectures []string `xml:"processorInfo>supportedArchitectures>item"`
	}
	var reply struct {
		Types []typeXML `xml:"instanceTypeSet>item"`
	}
	for _, name := range r.targets("InstanceType") {
		reply.Types = append(reply.Types, typeXML{name, []string{"x86_64"}})
	}
	return func(kernel.Exchange) (any, error) { return reply, nil }
}

// describeSubnets knows those of the [Config].
func (c *cloud) describeSubnets(r *request) handler {
	type subnetXML struct {
		ID    string `xml:"subnetId"`
		State string `xml:"state"`
		VpcID string `xml:"vpcId"`
		Zone  string `xml:"availabilityZone"`
	}
	ids := slices.Sorted(maps.Keys(c.Subnets))
	only := func(wanted []string) {
		ids = slices.DeleteFunc(ids, func(id string) bool { return !slices.Contains(wanted, id) })
	}
	if r.has("SubnetId") {
		only(r.targets("SubnetId"))
	}
	for _, member := range r.members("Filter") {
		switch name, values := r.text(member+".Name"), r.list(member+".Value"); {
		case name == "subnet-id":
			only(values)
		case name != "state" || !slices.Contains(values, available):
			r.unmodelled("the filter %q", name)
		}
	}
	var reply struct {
		Subnets []subnetXML `xml:"subnetSet>item"`
	}
	for _, id := range ids {
		reply.Subnets = append(reply.Subnets, subnetXML{id, available, vpcID, c.Subnets[id]})
	}
	return func(kernel.Exchange) (any, error) { return reply, nil }
}

func describeVpcs(r *request) handler {
	if !slices.Equal(r.targets("VpcId"), []string{vpcID}) {
		r.unmodelled("a VPC other than %s", vpcID)
	}
	return func(kernel.Exchange) (any, error) {
		return struct {
			ID          string `xml:"vpcSet>item>vpcId"`
			DHCPOptions string `xml:"vpcSet>item>dhcpOptionsId"`
		}{vpcID, dhcpOptionsID}, nil
	}
}

func describeDHCPOptions(r *request) handler {
	if !slices.Equal(r.targets("DhcpOptionsId"), []string{dhcpOptionsID}) {
		r.unmodelled("DHCP options other than %s", dhcpOptionsID)
	}
	return func(kernel.Exchange) (any, error) {
		return struct {
			ID string `xml:"dhcpOptionsSet>item>dhcpOptionsId"`
		}{dhcpOptionsID}, nil
	}
}
