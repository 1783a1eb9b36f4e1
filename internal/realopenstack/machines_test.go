package realopenstack

import (
	"maps"
	"os"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

const (
	ours   = "ours"
	worker = "worker"
)

func softDelete() bool { return os.Getenv("OPENSTACK_SOFT_DELETE") == "1" }

func merged(sets ...tags) tags {
	all := tags{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// mcmTags are a class's, which MCM writes as metadata.
func mcmTags(cluster string) tags {
	return tags{"kubernetes.io-cluster-" + cluster: "1", "kubernetes.io-role-node": "1"}
}

// mcmPortTags are their keys, which MCM puts on a port.
func mcmPortTags(cluster string) tags {
	return tags{"kubernetes.io-cluster-" + cluster: "", "kubernetes.io-role-node": ""}
}

func csiTags() tags { return tags{"cinder.csi.openstack.org/cluster": "kubernetes"} }

func mcmMachine(name string) cleanup.Machine {
	return openstack.MCMMachine(openstack.MCMOwner(ours), name)
}

func capiMachine(name string) cleanup.Machine {
	return openstack.CAPIMachine(openstack.CAPIOwner(ours, "default"), name, nil)
}

func withID(m cleanup.Machine, server string) cleanup.Machine {
	m.ProviderID = "openstack:///" + region + "/" + server
	return m
}

// parts are a machine's port and root volume, and the server that takes them.
type parts struct {
	port, root string
	spec       serverSpec
}

// mcmParts makes what MCM does before the server, for a class with a subnet and a root disk type.
func (m *maker) mcmParts(cluster, name string) parts {
	port, root := m.port(name, "", mcmPortTags(cluster)), m.volume(name, "", mcmTags(cluster))
	return parts{port, root, serverSpec{name: name, metadata: mcmTags(cluster), ports: []string{port}, disks: []disk{{id: root}}}}
}

func capoDescription(cluster string) string {
	return "Created by cluster-api-provider-openstack cluster " + cluster
}

// capoParts makes what CAPO does before the server. Only the port names the cluster.
func (m *maker) capoParts(cluster, name string) parts {
	port, root := m.port(name+"-0", capoDescription(cluster), nil), m.volume(name+"-root", "Root volume for "+name, nil)
	return parts{port, root, serverSpec{name: name, metadata: tags{}, ports: []string{port}, disks: []disk{{root, true}}}}
}

// whole makes a machine with one of everything: a trunk with a subport, a floating IP, a root volume and
// a second that only its attachment ties to it. It also has a persistent volume that is set to go with it.
func (m *maker) whole(name string) (server, persistent string) {
	made := m.mcmParts(ours, name)
	m.trunk(name, made.port, m.port("", "", mcmPortTags(ours)))
	m.floatingIP(name, made.port, mcmPortTags(ours))
	persistent = m.volume("claim", "", csiTags())
	made.spec.disks = append(made.spec.disks, disk{m.volume("scratch", "", mcmTags(ours)), true}, disk{persistent, true})
	return m.server(made.spec), persistent
}
