package awssim

import (
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// groupSetXML lists security groups. Any ID is taken to exist.
type groupSetXML struct {
	Groups []groupXML `xml:"item"`
}

type groupXML struct {
	ID string `xml:"groupId"`
}

// groupSet is nil for an interface that was given no group.
func (n *networkInterface) groupSet() *groupSetXML {
	if len(n.groups) == 0 {
		return nil
	}
	set := &groupSetXML{}
	for _, id := range n.groups {
		set.Groups = append(set.Groups, groupXML{id})
	}
	return set
}

func (c *cloud) describeInterfaceAttribute(r *request) handler {
	id := r.target("NetworkInterfaceId")
	if attribute := r.text("Attribute"); attribute != "groupSet" {
		r.unmodelled("the attribute %q", attribute)
	}
	return func(x kernel.Exchange) (any, error) {
		n, err := find[*networkInterface](c, x.Call, cloudsim.NIC, id)
		if err != nil {
			return nil, err
		}
		return struct {
			ID     string       `xml:"networkInterfaceId"`
			Groups *groupSetXML `xml:"groupSet"`
		}{id, n.groupSet()}, nil
	}
}
