package gcpsim

import (
	"cmp"
	"time"
)

// defaultGrace is the graceful shutdown of an instance that gives no duration.
const defaultGrace = 10 * time.Minute

type insertInstanceJSON struct {
	Name               string             `json:"name"`
	Description        string             `json:"description"`
	MachineType        string             `json:"machineType"`
	Labels             map[string]string  `json:"labels"`
	Tags               tagsJSON           `json:"tags"`
	Metadata           metadataJSON       `json:"metadata"`
	Disks              []attachedDiskJSON `json:"disks"`
	NetworkInterfaces  []nicJSON          `json:"networkInterfaces"`
	Scheduling         schedulingJSON     `json:"scheduling"`
	DeletionProtection bool               `json:"deletionProtection"`

	AdvancedMachineFeatures, CanIPForward, ConfidentialInstanceConfig, DisplayDevice harmless
	GuestAccelerators, Hostname, Kind, MinCPUPlatform, NetworkPerformanceConfig      harmless
	Params, ReservationAffinity, ResourcePolicies, ServiceAccounts                   harmless
	ShieldedInstanceConfig, Zone                                                     harmless
}

func (c *cloud) insertInstance(r *request) handler {
	var body insertInstanceJSON
	r.decode(&body)
	r.creates(body.Name)
	body.notePermissions(r)
	b := body.blueprint(r)
	return func(x exchange) (any, error) {
		switch {
		case len(body.Disks) == 0 || !body.Disks[0].Boot:
			return nil, invalidField("resource.disks", "", "The first disk must be a boot disk.")
		case len(body.NetworkInterfaces) == 0:
			return nil, invalidField("resource.networkInterfaces", "", "At least one network interface is required.")
		}
		plan, err := c.planLaunch(b)
		switch {
		case err != nil && asAPIError(err).code == codeIPInUse:
			return c.failLate(x, err), nil
		case err != nil:
			return nil, err
		}
		i := c.launch(plan)
		o := c.begin(x, &i.record)
		c.boot(i, o, x.Takes(c.Latencies.CreateVM), x.failure)
		return o.json(c), nil
	}
}

func (j insertInstanceJSON) blueprint(r *request) blueprint {
	b := blueprint{
		machineType: cmp.Or(j.MachineType, defaultMachineType), scheduling: j.Scheduling, nics: j.NetworkInterfaces,
		Instance: Instance{
			Name: j.Name, Zone: r.at.scope.name(), Description: j.Description, Labels: j.Labels,
			NetworkTags: j.Tags.Items, Metadata: map[string]string{}, DeletionProtection: j.DeletionProtection,
		},
	}
	if graceful := j.Scheduling.GracefulShutdown; graceful != nil && graceful.Enabled {
		b.GracefulShutdown = cmp.Or(graceful.MaxDuration.duration(), defaultGrace)
	}
	for _, item := range j.Metadata.Items {
		b.Metadata[item.Key] = item.Value
	}
	for _, d := range j.Disks {
		b.Disks = append(b.Disks, d.spec(r.at))
	}
	return b
}

func (j insertInstanceJSON) notePermissions(r *request) {
	r.alsoNeeds("compute.instances.setLabels", len(j.Labels) > 0)
	r.alsoNeeds("compute.instances.setTags", len(j.Tags.Items) > 0)
	r.alsoNeeds("compute.instances.setMetadata", len(j.Metadata.Items) > 0)
	r.alsoNeeds("compute.instances.setServiceAccount", len(j.ServiceAccounts) > 0)
	for _, d := range j.Disks {
		r.alsoNeeds("compute.disks.use", d.Source != "")
		r.alsoNeeds("compute.disks.create", d.Source == "" && d.Type != scratch)
		r.alsoNeeds("compute.disks.setLabels", d.InitializeParams != nil && len(d.InitializeParams.Labels) > 0)
	}
	for _, n := range j.NetworkInterfaces {
		r.alsoNeeds("compute.subnetworks.use", true)
		r.alsoNeeds("compute.subnetworks.useExternalIp", len(n.AccessConfigs) > 0)
		r.alsoNeeds("compute.addresses.use", len(n.AccessConfigs) > 0 && n.AccessConfigs[0].NatIP != "")
	}
}
