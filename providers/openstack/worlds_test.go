package openstack_test

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/internal/oracle"
	"github.com/machinegraph/machinegraph/internal/scenario"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/openstack"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

func TestWorlds(t *testing.T) {
	scenariotest.Worlds{Switches: scenarios.Switches(), New: terrain}.Soak(t)
}

func terrain(c scenariotest.Climate) (scenariotest.Terrain, error) {
	// Without an operator, every volume whose delete the storm fails would end its world as blocked.
	config := openstacksim.Config{Config: c.Config, PageSize: c.PageSize, OperatorResets: 10 * time.Minute}
	err := scenario.SwitchOn(&config.Switches, c.Switches)
	sim := openstacksim.New(config)
	harness := harnessOn(sim, c.Convention)
	signer := &portSigner{Cloud: sim, Driver: harness.Driver}
	harness.Cloud, harness.Driver = signer, signer
	return scenariotest.Terrain{
		Harness: harness,
		SeedFailed: func(spec providertest.Spec) (cleanup.Machine, string, error) {
			return seedSpec(sim, c.Convention, spec, true)
		},
		Share: func(shared scenariotest.SharedDisk) (cloudsim.Resource, error) {
			return share(sim, c.Convention, shared)
		},
		Surround: func(vm cloudsim.Resource, withCopy bool) (own, foreign []cloudsim.Resource, err error) {
			return surround(sim, c.Convention, vm, withCopy)
		},
		Outsider:   scenarios.Outsider(sim),
		ForceFails: true,
		Twins:      true,
		PortsVouch: c.Convention == cleanup.CAPI,
		Unswept:    cloudsim.IP,
	}, err
}

// portSigner shows the oracle who made each port. Neither Neutron's create nor Nova
// puts tags on one, so a driver cannot sign it. The library sees none of this.
type portSigner struct {
	cloudsim.Cloud
	scenario.Driver

	mu      sync.Mutex
	creates []signedCreate
}

type signedCreate struct {
	name, signature string
	began           time.Time
}

func (s *portSigner) Create(ctx context.Context, cluster, name string, attempt cleanup.Attempt) (string, error) {
	began := s.Cloud.Snapshot().Time
	s.mu.Lock()
	s.creates = append(s.creates, signedCreate{name, attempt.Tags[oracle.Signature], began})
	s.mu.Unlock()
	return s.Driver.Create(ctx, cluster, name, attempt)
}

func (s *portSigner) Snapshot() cloudsim.Snapshot {
	snapshot := s.Cloud.Snapshot()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.creates) == 0 {
		return snapshot
	}
	var all []*cloudsim.Resource
	for i := range snapshot.Resources {
		all = append(all, &snapshot.Resources[i])
	}
	for i := range snapshot.Removed {
		all = append(all, &snapshot.Removed[i].Resource)
	}
	for _, port := range all {
		if port.Kind != cloudsim.NIC || port.Tags[oracle.Signature] != "" {
			continue
		}
		if signature := s.signatureOf(*port, all); signature != "" {
			port.Tags = maps.Clone(port.Tags)
			port.Tags[oracle.Signature] = signature
		}
	}
	return snapshot
}

func (s *portSigner) signatureOf(port cloudsim.Resource, all []*cloudsim.Resource) string {
	for _, vm := range all {
		if slices.Contains(port.Holders, cloudsim.Holder{UID: vm.UID, Cascade: true}) {
			return vm.Tags[oracle.Signature]
		}
	}
	for _, c := range slices.Backward(s.creates) {
		if port.Name == c.name+"-0" && !port.Created.Before(c.began) {
			return c.signature
		}
	}
	return ""
}

func share(sim *openstacksim.Sim, convention cleanup.Convention, shared scenariotest.SharedDisk) (cloudsim.Resource, error) {
	spec := openstacksim.Volume{Name: "shared", Multiattach: true, Age: time.Hour}
	if shared.Disguised {
		spec.Name, spec.Metadata = shared.First.Name, shared.First.Tags
		if convention == cleanup.CAPI {
			spec.Name, spec.Description = spec.Name+"-data", "Additional block device for "+spec.Name
		}
	}
	var errs scenario.Errors
	volume := errs.Made(sim.AddVolume(spec))
	errs.Made(sim.AttachVolume(shared.First.ID, openstacksim.VolumeAttachment{ID: volume.ID, DeleteOnTermination: shared.Cascade}))
	errs.Made(sim.AttachVolume(shared.Second.ID, openstacksim.VolumeAttachment{ID: volume.ID}))
	return volume, errs.Err()
}

// surround gives a machine a trunk of its own, a user's port with a floating IP, and a restored copy of its root volume.
func surround(sim *openstacksim.Sim, convention cleanup.Convention, vm cloudsim.Resource, withCopy bool) (own, foreign []cloudsim.Resource, _ error) {
	var errs scenario.Errors
	// Nova cannot delete a port of its own making that has become a trunk's parent, and no driver does that.
	if parent := portOf(sim, vm); parent.Name != "" {
		subport := errs.Made(sim.AddPort(openstacksim.Port{Name: "vlan-of-" + vm.Name, Tags: slices.Collect(maps.Keys(parent.Tags)), Age: time.Hour}))
		own = append(own, subport, errs.Made(sim.AddTrunk(openstacksim.Trunk{Name: parent.Name, Port: parent.ID, Subports: []string{subport.ID}, Age: time.Hour})))
	}
	port := errs.Made(sim.AttachPort(vm.ID, openstacksim.PortAttachment{New: openstacksim.Port{Name: "storage-of-" + vm.Name, Age: time.Hour}}))
	foreign = append(foreign, port, errs.Made(sim.AddFloatingIP(openstacksim.FloatingIP{Port: port.ID, Age: time.Hour})))
	if withCopy {
		restored := openstacksim.Volume{Name: vm.Name, Metadata: vm.Tags, FromSnapshot: true, Age: time.Hour}
		if convention == cleanup.CAPI {
			restored.Name, restored.Description = vm.Name+"-root", "Root volume for "+vm.Name
		}
		foreign = append(foreign, errs.Made(sim.AddVolume(restored)))
	}
	return own, foreign, errs.Err()
}
