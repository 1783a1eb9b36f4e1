package azure

import (
	"context"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v4"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// read GETs one resource. Only a GET tells the truth about it: lists lag both ways.
func (p *Provider) read(ctx context.Context, id resourceID) (record, error) {
	switch id.kind {
	case graph.VM:
		vm, err := readDocument[armcompute.VirtualMachine](ctx, p, id, nil)
		return vmRecord(id, vm), classify(err)
	case graph.Disk:
		response, err := p.disks.Get(ctx, id.group, id.name, nil)
		return diskRecord(id, response.Disk), classify(err)
	case NATRule:
		return p.readNATRule(ctx, id)
	case graph.NIC:
		response, err := p.nics.Get(ctx, id.group, id.name, nil)
		return nicRecord(id, response.Interface), classify(err)
	}
	response, err := p.ips.Get(ctx, id.group, id.name, nil)
	return ipRecord(id, response.PublicIPAddress), classify(err)
}

// list returns the group's resources of one kind. A missing group has none.
func (p *Provider) list(ctx context.Context, kind graph.Kind) ([]record, error) {
	link := p.url(strings.TrimSuffix(p.idOf(kind, "").String(), "/"), p.versions.of(kind), nil)
	id := func(name *string) resourceID { return p.idOf(kind, facts.Value(name)) }
	switch kind {
	case graph.VM:
		return listAt(ctx, p, link, func(vm document[armcompute.VirtualMachine]) record { return vmRecord(id(vm.model.Name), vm) })
	case graph.Disk:
		return listAt(ctx, p, link, func(disk armcompute.Disk) record { return diskRecord(id(disk.Name), disk) })
	case graph.NIC:
		return listAt(ctx, p, link, func(nic armnetwork.Interface) record { return nicRecord(id(nic.Name), nic) })
	}
	return listAt(ctx, p, link, func(ip armnetwork.PublicIPAddress) record { return ipRecord(id(ip.Name), ip) })
}
