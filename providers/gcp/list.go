package gcp

import (
	"context"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// fetch gets one page. An iterator's Next would follow empty pages without end.
type fetch[T any] = func(pageSize int, token string) (items []T, next string, err error)

// listAll reads every page. A generated List leaves its context off the request
// (apiv1 v1.75.0), so each listing has a client of its own that puts it on. Such
// a client does no I/O to start and holds nothing to close.
func listAll[Client, T any](ctx context.Context, p *Provider,
	newClient func(context.Context, ...option.ClientOption) (Client, error), start func(Client) fetch[T], about ...resourceID,
) (all []T, err error) {
	client, err := newClient(ctx, p.connection.options(relay{connection: p.connection, ctx: ctx})...)
	if err != nil {
		return nil, err
	}
	page, token := start(client), ""
	for range facts.MaxPages {
		p.charge(ctx, quotaLists)
		var items []T
		if items, token, err = page(0, token); err != nil {
			return nil, classify(err, about...)
		}
		if all = append(all, items...); token == "" {
			return all, nil
		}
	}
	return nil, facts.TooManyPages()
}

// list returns what matches in the collection that in names.
func (p *Provider) list(ctx context.Context, in resourceID, filter string) ([]record, error) {
	if in.kind() == graph.VM {
		found, err := listAll(ctx, p, compute.NewInstancesRESTClient, func(c *compute.InstancesClient) fetch[*computepb.Instance] {
			return c.List(ctx, &computepb.ListInstancesRequest{Project: in.project, Zone: in.location, Filter: optional(filter)}, noRetry()).InternalFetch
		})
		return facts.Map(found, func(instance *computepb.Instance) record { return instanceRecord(in, instance) }), err
	}
	if in.kind() == graph.IP {
		found, err := listAll(ctx, p, compute.NewAddressesRESTClient, func(c *compute.AddressesClient) fetch[*computepb.Address] {
			return c.List(ctx, &computepb.ListAddressesRequest{Project: in.project, Region: in.location, Filter: &filter}, noRetry()).InternalFetch
		})
		return facts.Map(found, func(address *computepb.Address) record { return addressRecord(in, address) }), err
	}
	found, err := p.listDisks(ctx, in, filter)
	return facts.Map(found, func(disk *computepb.Disk) record { return diskRecord(in, disk) }), err
}

func (p *Provider) listDisks(ctx context.Context, in resourceID, filter string) ([]*computepb.Disk, error) {
	if in.regional {
		return listAll(ctx, p, compute.NewRegionDisksRESTClient, func(c *compute.RegionDisksClient) fetch[*computepb.Disk] {
			return c.List(ctx, &computepb.ListRegionDisksRequest{Project: in.project, Region: in.location, Filter: &filter}, noRetry()).InternalFetch
		})
	}
	return listAll(ctx, p, compute.NewDisksRESTClient, func(c *compute.DisksClient) fetch[*computepb.Disk] {
		return c.List(ctx, &computepb.ListDisksRequest{Project: in.project, Zone: in.location, Filter: &filter}, noRetry()).InternalFetch
	})
}

// listOperations returns the zone's operations that match.
func (p *Provider) listOperations(ctx context.Context, filter string) ([]operation, error) {
	found, err := listAll(ctx, p, compute.NewZoneOperationsRESTClient, func(c *compute.ZoneOperationsClient) fetch[*computepb.Operation] {
		return c.List(ctx, &computepb.ListZoneOperationsRequest{Project: p.project, Zone: p.zone, Filter: &filter}, noRetry()).InternalFetch
	})
	return facts.Map(found, func(op *computepb.Operation) operation { return newOperation(p.inZone(operations, ""), op) }), err
}

// listReferrers returns the links of the groups that an instance is in.
func (p *Provider) listReferrers(ctx context.Context, vm resourceID) ([]string, error) {
	found, err := listAll(ctx, p, compute.NewInstancesRESTClient, func(c *compute.InstancesClient) fetch[*computepb.Reference] {
		return c.ListReferrers(ctx, &computepb.ListReferrersInstancesRequest{Project: vm.project, Zone: vm.location, Instance: vm.name}, noRetry()).InternalFetch
	}, vm)
	return facts.Map(found, (*computepb.Reference).GetReferrer), err
}
