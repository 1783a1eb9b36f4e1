package openstack_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/internal/scenario"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/openstack"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/openstack"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestConformance(t *testing.T) {
	for _, convention := range []cleanup.Convention{cleanup.MCM, cleanup.CAPI} {
		t.Run(string(convention), func(t *testing.T) {
			t.Parallel()
			providertest.Run(t, providertest.Suite{New: func(t *testing.T) providertest.Harness {
				if convention == cleanup.CAPI && strings.HasSuffix(t.Name(), "/kinds-off/nic") {
					t.Skip("only its ports show whose a server of CAPO's is, so with ports switched off it is blocked")
				}
				return harnessOn(openstacksim.New(openstacksim.Config{}), convention)
			}})
		})
	}
}

func harnessOn(sim *openstacksim.Sim, convention cleanup.Convention) scenariotest.Harness {
	return scenariotest.Harness{
		Driver:  scenarios.Driver{Sim: sim, Clock: cloudsim.NewFastClock(1), Convention: convention},
		Cloud:   sim,
		Connect: func(context.Context) (cleanup.Provider, error) { return openstack.New(scenarios.Config(sim)) },
		Seed: func(spec providertest.Spec) (cleanup.Machine, string, error) {
			return seedSpec(sim, convention, spec, false)
		},
	}
}

func seedSpec(sim *openstacksim.Sim, convention cleanup.Convention, spec providertest.Spec, failed bool) (m cleanup.Machine, providerID string, err error) {
	m, scheme := openstack.MCMMachine(openstack.MCMOwner(spec.Cluster), spec.Name), "openstack:///"+openstacksim.Region+"/"
	server := scenarios.MCMServer(spec.Cluster, spec.Name)
	address := openstacksim.FloatingIP{Description: spec.Name, Tags: scenarios.MCMTags(spec.Cluster), Age: server.Age}
	if convention == cleanup.CAPI {
		m, scheme = openstack.CAPIMachine(openstack.CAPIOwner(spec.Cluster, ""), spec.Name, &openstack.CAPISpec{BlockDevices: []string{"etcd"}}), "openstack:///"
		server, address.Tags = scenarios.CAPIServer(spec.Cluster, spec.Name), openstack.Tags(m.Owner.Tags)
		server.Metadata = map[string]string{"team": "a"} // A user's, which says nothing about the owner.
	}
	for i := range server.Volumes {
		// CAPO sets the flag on every volume, so one without it is not the machine's to delete.
		server.Volumes[i].DeleteOnTermination, server.Volumes[i].New.Age = spec.Cascade || convention == cleanup.CAPI, server.Age+time.Minute
	}
	server.Ports[0].New.Age = server.Age + 2*time.Minute

	var errs scenario.Errors
	if spec.NoVM {
		errs.Made(sim.AddPort(server.Ports[0].New))
		for _, volume := range server.Volumes {
			errs.Made(sim.AddVolume(volume.New))
		}
	} else {
		if convention == cleanup.MCM && spec.Cascade {
			scenarios.NovasParts(&server)
		}
		if failed {
			server.Status = "ERROR"
		}
		for _, foreign := range spec.Attached {
			volume := openstacksim.Volume{Name: foreign.Name, Age: time.Hour}
			if foreign.PersistentVolume {
				volume.Metadata = scenario.Merged(server.Metadata, scenarios.CSIMetadata(spec.Cluster))
			}
			server.Volumes = append(server.Volumes, openstacksim.VolumeAttachment{New: volume, DeleteOnTermination: foreign.Cascade})
		}
		vm := errs.Made(sim.AddServer(server))
		address.Port, providerID = portOf(sim, vm).ID, scheme+vm.ID
	}
	if spec.Address {
		errs.Made(sim.AddFloatingIP(address))
	}
	return m, providerID, errs.Err()
}

func portOf(sim *openstacksim.Sim, vm cloudsim.Resource) cloudsim.Resource {
	for _, r := range sim.Snapshot().Resources {
		if r.Kind == cloudsim.NIC && len(r.Holders) > 0 && r.Holders[0].UID == vm.UID {
			return r
		}
	}
	return cloudsim.Resource{}
}
