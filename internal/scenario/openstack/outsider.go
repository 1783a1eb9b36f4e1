package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/internal/scenario"
)

const (
	nova    = openstacksim.Endpoint + openstacksim.ComputePath
	neutron = openstacksim.Endpoint + openstacksim.NetworkPath + "v2.0/"
	cinder  = openstacksim.Endpoint + openstacksim.VolumePath
)

// Outsider returns somebody else in a simulator's project.
func Outsider(sim *openstacksim.Sim) scenario.Outsider { return outsider{sim} }

type outsider struct{ sim *openstacksim.Sim }

func (o outsider) Keep(ctx context.Context, r cloudsim.Resource) error {
	method, target, body := http.MethodPost, nova+"servers/"+r.ID+"/metadata", fmt.Sprintf(`{"metadata":{%q:"yes"}}`, cleanup.TagKeep)
	if collection := map[cloudsim.Kind]string{cloudsim.NIC: "ports/", cloudsim.IP: "floatingips/", openstacksim.KindTrunk: "trunks/"}[r.Kind]; collection != "" {
		method, target, body = http.MethodPut, neutron+collection+r.ID+"/tags/"+cleanup.TagKeep+"=yes", ""
	} else if r.Kind == cloudsim.Disk {
		target = cinder + "volumes/" + r.ID + "/metadata"
	}
	_, _, err := scenario.Send(ctx, o.sim, method, target, body)
	return err
}

func (o outsider) AddDisk(name string) (cloudsim.Resource, error) {
	return o.sim.AddVolume(openstacksim.Volume{Name: name, Age: scenario.ForeignAge})
}

func (o outsider) AddVM(name string, tags map[string]string) (cloudsim.Resource, error) {
	server := openstacksim.Server{Name: name, Metadata: tags}
	NovasParts(&server)
	if tags != nil && len(tags) == 0 { // The owner's VM bears no tag, so it is CAPO's, whose port shows the owner.
		server.Ports = CAPIServer(Cluster, name).Ports
	}
	return o.sim.AddServer(server)
}

func (o outsider) Attach(vm, part cloudsim.Resource, cascade bool) error {
	if part.Kind == cloudsim.Disk {
		_, err := o.sim.AttachVolume(vm.ID, openstacksim.VolumeAttachment{ID: part.ID, DeleteOnTermination: cascade})
		return err
	}
	for _, r := range o.sim.Snapshot().Resources {
		if r.Kind == cloudsim.NIC && slices.ContainsFunc(r.Holders, func(h cloudsim.Holder) bool { return h.UID == vm.UID }) {
			return o.sim.AssociateFloatingIP(part.ID, r.ID)
		}
	}
	return errors.New("the server has no port")
}

func (o outsider) Detach(_ context.Context, _, part cloudsim.Resource) error {
	return o.sim.Detach(part.ID)
}

func (o outsider) Cascade(ctx context.Context, vm, disk cloudsim.Resource) error {
	client := Config(o.sim).Compute
	client.Microversion = "2.85"
	body := map[string]any{"volumeAttachment": map[string]any{"volumeId": disk.ID, "delete_on_termination": true}}
	_, err := client.Put(ctx, client.ServiceURL("servers", vm.ID, "os-volume_attachments", disk.ID), body, nil, &gophercloud.RequestOpts{OkCodes: []int{http.StatusAccepted}}) //nolint:bodyclose // gophercloud has closed it.
	return err
}

func (o outsider) Evict(vm cloudsim.Resource) error { return o.sim.Evict(vm.ID, cloudsim.EvictDelete) }

// Read reports the limit as used up at once, since OpenStack has none to draw on.
func (o outsider) Read(ctx context.Context) bool {
	_, _, _ = scenario.Send(ctx, o.sim, http.MethodGet, cinder+"volumes/"+scenario.Theirs, "")
	return true
}
