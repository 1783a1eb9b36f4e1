package realopenstack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/keypairs"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/attributestags"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/trunks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/machinegraph/machinegraph/providers/openstack"
)

type tags = map[string]string

// maker makes resources, and returns their IDs. After an error it makes no more.
type maker struct {
	*cloud
	clients
	ctx   context.Context
	err   error
	fatal func(...any)
}

func (m *maker) check(err error) bool {
	if m.err = cmp.Or(m.err, err); m.err != nil && m.fatal != nil {
		m.fatal(m.err)
	}
	return m.err == nil
}

func (m *maker) tag(collection, id string, with tags) string {
	if len(with) > 0 {
		m.check(attributestags.ReplaceAll(m.ctx, m.neutron, collection, id, attributestags.ReplaceAllOpts{Tags: openstack.Tags(with)}).Err)
	}
	return id
}

func (m *maker) port(name, description string, with tags) string {
	if m.err != nil {
		return ""
	}
	port, err := ports.Create(m.ctx, m.neutron, ports.CreateOpts{NetworkID: m.network, Name: name, Description: description, SecurityGroups: &[]string{}}).Extract()
	if !m.check(err) {
		return ""
	}
	return m.tag("ports", port.ID, with)
}

func (m *maker) trunk(name, parent string, subports ...string) string {
	options := trunks.CreateOpts{Name: name, PortID: parent}
	for i, port := range subports {
		options.Subports = append(options.Subports, trunks.Subport{PortID: port, SegmentationType: "vlan", SegmentationID: i + 1})
	}
	trunk, err := trunks.Create(m.ctx, m.neutron, options).Extract()
	if !m.check(err) {
		return ""
	}
	return trunk.ID
}

func (m *maker) floatingIP(description, port string, with tags) string {
	ip, err := floatingips.Create(m.ctx, m.neutron, floatingips.CreateOpts{FloatingNetworkID: m.public, Description: description, PortID: port}).Extract()
	if !m.check(err) {
		return ""
	}
	return m.tag("floatingips", ip.ID, with)
}

func (m *maker) volume(name, description string, with tags) string {
	return m.volumeFrom(volumes.CreateOpts{Name: name, Description: description, Metadata: with, ImageID: m.image})
}

func (m *maker) volumeFrom(options volumes.CreateOpts) string {
	if options.Size = 1; m.err != nil {
		return ""
	}
	volume, err := volumes.Create(m.ctx, m.cinder, options, nil).Extract()
	if !m.check(err) {
		return ""
	}
	m.awaitVolume(volume.ID, "available", "error")
	return volume.ID
}

// disk is a volume that a server is made with. With no ID, Nova makes it.
type disk struct {
	id      string
	cascade bool
}

// serverSpec describes a server. It boots from the first of its disks, if it has any. An empty port is Nova's to make.
type serverSpec struct {
	name, flavor, key string
	metadata          tags
	ports             []string
	disks             []disk
}

// launch does not wait for the server.
func (m *maker) launch(spec serverSpec) string {
	if m.err != nil {
		return ""
	}
	options := servers.CreateOpts{Name: spec.name, FlavorRef: cmp.Or(spec.flavor, "small"), ImageRef: m.image, Metadata: spec.metadata, Networks: "none"}
	var networks []servers.Network
	for _, port := range spec.ports {
		if networks = append(networks, servers.Network{Port: port}); port == "" {
			networks[len(networks)-1].UUID = m.network
		}
		options.Networks = networks
	}
	for i, d := range spec.disks {
		device := servers.BlockDevice{SourceType: servers.SourceVolume, DestinationType: servers.DestinationVolume, UUID: d.id, DeleteOnTermination: d.cascade}
		if i > 0 {
			device.BootIndex = -1
		}
		if d.id == "" {
			device.SourceType, device.UUID, device.VolumeSize = servers.SourceImage, m.image, 1
		}
		options.ImageRef, options.BlockDevice = "", append(options.BlockDevice, device)
	}
	server, err := servers.Create(m.ctx, m.nova, keypairs.CreateOptsExt{CreateOptsBuilder: options, KeyName: spec.key}, nil).Extract()
	if !m.check(err) {
		return ""
	}
	return server.ID
}

func (m *maker) server(spec serverSpec) string {
	id := m.launch(spec)
	m.awaitServer(id, "ACTIVE")
	return id
}

// act sends an action, given as JSON, to a server or a volume.
func (m *maker) act(service *gophercloud.ServiceClient, path, action string) {
	_, err := service.Post(m.ctx, service.ServiceURL(path, "action"), json.RawMessage(action), nil, nil) //nolint:bodyclose // gophercloud closes it.
	m.check(err)
}

const gone = "gone"

func (m *maker) awaitServer(id string, statuses ...string) {
	m.await("server "+id, statuses, func() (string, error) {
		server, err := servers.Get(m.ctx, m.nova, id).Extract()
		if err != nil || server.TaskState != "" {
			return "busy", err
		}
		return server.Status, nil
	})
}

func (m *maker) awaitVolume(id string, statuses ...string) {
	m.await("volume "+id, statuses, func() (string, error) {
		volume, err := volumes.Get(m.ctx, m.cinder, id).Extract()
		if err != nil {
			return "", err
		}
		return volume.Status, nil
	})
}

func (m *maker) await(what string, wanted []string, read func() (string, error)) {
	deadline := time.Now().Add(patience)
	for pause := 300 * time.Millisecond; m.err == nil; pause = min(2*pause, 2*time.Second) {
		time.Sleep(pause)
		status, err := read()
		if gophercloud.ResponseCodeIs(err, 404) {
			status, err = gone, nil
		}
		if !m.check(err) || slices.Contains(wanted, status) {
			return
		}
		if status == "ERROR" || time.Now().After(deadline) {
			m.check(fmt.Errorf("%s is %s, and not one of %q", what, status, wanted))
		}
	}
}
