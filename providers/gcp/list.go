package gcp

import (
	"context"
	"iter"
	"net/http"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// pages is the transport of one listing. A generated List leaves its context off
// the request, and its iterator would follow empty pages without end.
type pages struct {
	*Provider
	ctx   context.Context
	count int
	about []resourceID
}

func (p *pages) RoundTrip(request *http.Request) (*http.Response, error) {
	if p.count++; p.count > facts.MaxPages {
		return nil, &cleanup.Error{Err: facts.TooManyPages()}
	}
	return facts.Page(p.ctx, p.count == 1, func() (*http.Response, error) {
		p.charge(p.ctx, quotaLists)
		response, err := p.connection.RoundTrip(request.WithContext(p.ctx))
		if err == nil {
			if err = googleapi.CheckResponse(response); err == nil {
				return response, nil
			}
			_ = response.Body.Close() // It has been read.
		}
		return nil, classifyRead(err, p.about...)
	})
}

// listAll reads every page, through a client of its own. Such a client does no
// I/O to start and holds nothing to close.
func listAll[Client, T any](ctx context.Context, p *Provider,
	newClient func(context.Context, ...option.ClientOption) (Client, error), start func(Client) iter.Seq2[T, error], about ...resourceID,
) (all []T, err error) {
	client, err := newClient(ctx, p.connection.options(&pages{Provider: p, ctx: ctx, about: about})...)
	if err != nil {
		return nil, err
	}
	for item, err := range start(client) {
		if err != nil {
			return nil, classifyRead(err, about...)
		}
		all = append(all, item)
		facts.NoteListed(ctx, 1)
	}
	return all, nil
}

// list returns what matches in the collection that in names.
func (p *Provider) list(ctx context.Context, in resourceID, filter string) ([]record, error) {
	if in.kind() == graph.VM {
		found, err := listAll(ctx, p, compute.NewInstancesRESTClient, func(c *compute.InstancesClient) iter.Seq2[*computepb.Instance, error] {
			return c.List(ctx, &computepb.ListInstancesRequest{Project: in.project, Zone: in.location, Filter: optional(filter)}, noRetry()).All()
		})
		return facts.Map(found, func(instance *computepb.Instance) record { return instanceRecord(in, instance) }), err
	}
	if in.kind() == graph.IP {
		found, err := listAll(ctx, p, compute.NewAddressesRESTClient, func(c *compute.AddressesClient) iter.Seq2[*computepb.Address, error] {
			return c.List(ctx, &computepb.ListAddressesRequest{Project: in.project, Region: in.location, Filter: &filter}, noRetry()).All()
		})
		return facts.Map(found, func(address *computepb.Address) record { return addressRecord(in, address) }), err
	}
	found, err := p.listDisks(ctx, in, filter)
	return facts.Map(found, func(disk *computepb.Disk) record { return diskRecord(in, disk) }), err
}

func (p *Provider) listDisks(ctx context.Context, in resourceID, filter string) ([]*computepb.Disk, error) {
	if in.regional {
		return listAll(ctx, p, compute.NewRegionDisksRESTClient, func(c *compute.RegionDisksClient) iter.Seq2[*computepb.Disk, error] {
			return c.List(ctx, &computepb.ListRegionDisksRequest{Project: in.project, Region: in.location, Filter: &filter}, noRetry()).All()
		})
	}
	return listAll(ctx, p, compute.NewDisksRESTClient, func(c *compute.DisksClient) iter.Seq2[*computepb.Disk, error] {
		return c.List(ctx, &computepb.ListDisksRequest{Project: in.project, Zone: in.location, Filter: &filter}, noRetry()).All()
	})
}

// listOperations returns the zone's operations that match.
func (p *Provider) listOperations(ctx context.Context, filter string) ([]operation, error) {
	found, err := listAll(ctx, p, compute.NewZoneOperationsRESTClient, func(c *compute.ZoneOperationsClient) iter.Seq2[*computepb.Operation, error] {
		return c.List(ctx, &computepb.ListZoneOperationsRequest{Project: p.project, Zone: p.zone, Filter: &filter}, noRetry()).All()
	})
	return facts.Map(found, func(op *computepb.Operation) operation { return newOperation(p.inZone(operations, ""), op) }), err
}

// listReferrers returns the links of the groups that an instance is in.
func (p *Provider) listReferrers(ctx context.Context, vm resourceID) ([]string, error) {
	found, err := listAll(ctx, p, compute.NewInstancesRESTClient, func(c *compute.InstancesClient) iter.Seq2[*computepb.Reference, error] {
		return c.ListReferrers(ctx, &computepb.ListReferrersInstancesRequest{Project: vm.project, Zone: vm.location, Instance: vm.name}, noRetry()).All()
	}, vm)
	return facts.Map(found, (*computepb.Reference).GetReferrer), err
}
