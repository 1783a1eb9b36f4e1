package bench

import (
	"context"
	"net/http"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/openstack"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// openStackSite has the machines that MCM's driver can make: a server, a port and a root volume.
type openStackSite struct {
	*openstacksim.Sim
	clients openstack.Config
}

func newOpenStack(setup Setup) (Site, error) {
	sim := openstacksim.New(openstacksim.Config{Config: setup.Config})
	return openStackSite{sim, scenarios.Config(sim)}, nil
}

func (openStackSite) Provider(via http.RoundTripper) (cleanup.Provider, error) {
	return openstack.New(scenarios.Config(via))
}

func (openStackSite) Owner() cleanup.Owner       { return openstack.MCMOwner(cluster) }
func (openStackSite) Batches(cloudsim.Kind) bool { return false }
func (openStackSite) ReadLimits() []ReadLimit    { return nil }

func (s openStackSite) Add(name string, shape Shape) (cleanup.Machine, error) {
	server := scenarios.MCMServer(cluster, name)
	if shape.Cascade {
		scenarios.NovasParts(&server)
	}
	if shape.Failed {
		server.Status = "SHUTOFF"
	}
	vm, err := s.AddServer(server)
	m := openstack.MCMMachine(s.Owner(), name)
	m.ProviderID = "openstack:///" + openstacksim.Region + "/" + vm.ID
	return m, err
}

func (s openStackSite) Get(ctx context.Context, r cloudsim.Resource) error {
	switch r.Kind {
	case cloudsim.VM:
		return servers.Get(ctx, s.clients.Compute, r.ID).Err
	case cloudsim.Disk:
		return volumes.Get(ctx, s.clients.Volume, r.ID).Err
	}
	return ports.Get(ctx, s.clients.Network, r.ID).Err
}

func (s openStackSite) Delete(ctx context.Context, resources ...cloudsim.Resource) error {
	switch id := resources[0].ID; resources[0].Kind {
	case cloudsim.VM:
		return servers.Delete(ctx, s.clients.Compute, id).Err
	case cloudsim.Disk:
		return volumes.Delete(ctx, s.clients.Volume, id, nil).Err
	default:
		return ports.Delete(ctx, s.clients.Network, id).Err
	}
}

// Remove makes the calls that gardener/machine-controller-manager-provider-openstack makes
// for each part (DeleteMachine in pkg/driver/executor/executor.go), but for its sign-in.
// That driver leaves alone what Nova made, and does not wait for a volume.
func (s openStackSite) Remove(ctx context.Context, r cloudsim.Resource) error {
	switch {
	case r.Kind == cloudsim.VM:
		return s.removeServer(ctx, r)
	case r.Name == "":
		return nil
	}
	byName := ports.List(s.clients.Network, ports.ListOpts{Name: r.Name})
	if r.Kind == cloudsim.Disk {
		byName = volumes.List(s.clients.Volume, volumes.ListOpts{Name: r.Name})
	}
	page, err := byName.AllPages(ctx)
	if err != nil {
		return err
	}
	if none, err := page.IsEmpty(); none || err != nil {
		return err
	}
	return s.Delete(ctx, r)
}

func (s openStackSite) removeServer(ctx context.Context, r cloudsim.Resource) error {
	const interval, patience = 10 * time.Second, 20 * time.Minute
	if err := s.Get(ctx, r); err != nil {
		return err
	}
	if err := s.Delete(ctx, r); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if err := s.Get(ctx, r); err != nil { // A 404 is the end that it waits for.
			return err
		}
		time.Sleep(interval)
	}
}

func (openStackSite) Throttled(err error) bool {
	return gophercloud.ResponseCodeIs(err, http.StatusTooManyRequests)
}

func (openStackSite) Missing(err error) bool {
	return gophercloud.ResponseCodeIs(err, http.StatusNotFound)
}
