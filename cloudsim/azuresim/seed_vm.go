package azuresim

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// VM describes a virtual machine to seed.
type VM struct {
	Name string
	// Group defaults to the one in the [Config].
	Group string
	Tags  map[string]string
	// Age is how long ago it was made.
	Age time.Duration

	// NICs must exist, and there must be one at least. The first is the primary.
	NICs []Ref
	// OSDisk left empty is made with the VM, under a name of Azure's choosing.
	OSDisk    VMDisk
	DataDisks []VMDisk
	// Windows is its osType, in place of Linux.
	Windows bool

	// Failed says that the VM's last operation failed. Its instance view dates that
	// to its creation.
	Failed bool
	// FailedToStart says that it has run, was deallocated, and has just now failed
	// to start with AllocationFailed. It implies Failed and Deallocated.
	FailedToStart bool
	// MarkedForDeletion says that a delete was accepted and then failed. The
	// VM reads Failed and refuses every update.
	MarkedForDeletion bool
	Deallocated       bool
	// MaintenanceControl refuses a forced delete with 409. A plain one works.
	MaintenanceControl bool
	// ScaleSet names the Flexible scale set that the VM is a member of.
	ScaleSet string
	// GracePeriod, from 5 to 15 minutes, turns on the terminate notification,
	// which holds a delete up for that long.
	GracePeriod time.Duration
}

// VMDisk is a disk of a [VM].
type VMDisk struct {
	// Name is the name of a disk to make with the VM, which copies the VM's
	// tags. With Attach it is the name or ID of a disk that exists.
	Name   string
	Attach bool
	// Cascade sets deleteOption to Delete.
	Cascade bool
	// Missing says that the VM names the disk but never made it. The VM must have failed.
	Missing bool

	// Ephemeral is for an OS disk that is no resource of its own.
	Ephemeral bool

	// LUN is for a data disk.
	LUN int
	// ToBeDetached is for a data disk whose detach is stuck. A forced detach
	// ends that, and so does the VM's delete.
	ToBeDetached bool
}

// AddVM adds a virtual machine at once, and the disks that are made with it.
func (s *Sim) AddVM(spec VM) (cloudsim.Resource, error) {
	return s.seed(common{cloudsim.VM, spec.Name, spec.Group, spec.Tags, spec.Age}, func(c *cloud, id armID, top envelope) (resource, *problem) {
		if p := spec.check(); p != nil {
			return nil, p
		}
		v, wanted, p := c.planVM(id, vmBody{envelope: top, Properties: spec.properties(c, id)})
		if p != nil {
			return nil, p
		}
		v.created = v.created.Add(-spec.Age)
		c.add(v)
		c.hold(v, wanted)
		spec.settleDisks(c, v)
		spec.settleState(c, v)
		return v, nil
	})
}

func (spec VM) disks() []VMDisk { return append([]VMDisk{spec.OSDisk}, spec.DataDisks...) }

func (spec VM) check() *problem {
	switch os := spec.OSDisk; {
	case os.ToBeDetached:
		return invalid("OSDisk", "The OS disk cannot be detached.")
	case os.Ephemeral && (os.Attach || spec.Deallocated || spec.FailedToStart):
		return invalid("OSDisk", "An ephemeral OS disk cannot be attached, nor its VM deallocated.")
	case spec.FailedToStart && (os.Missing || spec.MarkedForDeletion):
		return invalid("FailedToStart", "A VM that failed to start has its OS disk, and no delete has marked it.")
	case slices.ContainsFunc(spec.DataDisks, func(d VMDisk) bool { return d.Ephemeral }):
		return invalid("DataDisks", "Only the OS disk can be ephemeral.")
	}
	for _, d := range spec.disks() {
		if d.Missing && (d.Attach || !spec.Failed && !spec.MarkedForDeletion) {
			return invalid("Missing", "Only a disk that a failed VM was to make can be missing.")
		}
	}
	return nil
}

func (spec VM) properties(c *cloud, id armID) vmProperties {
	var p vmProperties
	p.HardwareProfile = &hardwareProfile{VMSize: "Standard_D2s_v5"}
	p.OSProfile = &osProfile{ComputerName: spec.Name, AdminUsername: "azureuser"}
	p.ScaleSet = refer(unmodelledID(id, "Microsoft.Compute/virtualMachineScaleSets/%s", spec.ScaleSet))
	if grace := spec.GracePeriod; grace != 0 {
		timeout := fmt.Sprintf("PT%dM", grace/time.Minute)
		if rest := grace % time.Minute / time.Second; rest != 0 {
			timeout += fmt.Sprintf("%dS", rest)
		}
		p.ScheduledEventsProfile = &scheduledEventsProfile{Terminate: terminateNotification{Enable: true, NotBeforeTimeout: timeout}}
	}

	for i, ref := range spec.NICs {
		entry := nicEntry{ID: c.qualify(cloudsim.NIC, id.group, ref.Name)}
		if ref.Cascade || spec.ScaleSet != "" {
			entry.Properties.DeleteOption = optionFor(ref.Cascade)
		}
		if len(spec.NICs) > 1 {
			primary := i == 0
			entry.Properties.Primary = &primary
		}
		p.NetworkProfile.NetworkInterfaces = append(p.NetworkProfile.NetworkInterfaces, entry)
	}

	storage := &p.StorageProfile
	osDisk := spec.OSDisk.entry(c, id, fromImage)
	if spec.Windows {
		osDisk.OSType = "Windows"
	}
	storage.OSDisk = &osDisk
	if !spec.OSDisk.Attach {
		storage.ImageReference = imageReference{Publisher: "Canonical", Offer: "ubuntu-24_04-lts", SKU: "server", Version: "latest"}
	}
	for _, d := range spec.DataDisks {
		storage.DataDisks = append(storage.DataDisks, d.entry(c, id, empty))
	}
	return p
}

func (d VMDisk) entry(c *cloud, vm armID, implicitOption string) diskEntry {
	entry := diskEntry{LUN: &d.LUN, DeleteOption: optionFor(d.Cascade || d.Ephemeral)}
	if d.Attach {
		entry.CreateOption, entry.ManagedDisk.ID = attach, c.qualify(cloudsim.Disk, vm.group, d.Name)
	} else {
		entry.CreateOption, entry.Name, entry.DiskSizeGB = implicitOption, d.Name, c.config.ImageSizeGB
	}
	if d.Ephemeral {
		entry.DiffDiskSettings, entry.Caching = &diffDiskSettings{}, "ReadOnly"
	}
	return entry
}

// settleDisks leaves the VM's disks as a create long finished would have.
func (spec VM) settleDisks(c *cloud, v *vm) {
	made := v.created.Add(min(spec.Age, c.kernel.Scale(c.implicitDiskDelay(v))))
	for i, d := range spec.disks() {
		l := &v.disks[i]
		l.attaching = false
		l.detach = detachState{pending: d.ToBeDetached, stuck: d.ToBeDetached}
		if !d.Attach && !d.Missing && !d.Ephemeral {
			c.makeImplicitDisk(v, l, made)
			l.disk.backdate(l.disk.created)
		}
	}
}

func (spec VM) settleState(c *cloud, v *vm) {
	v.provisioned, v.diskIDsShown = !spec.OSDisk.Missing, true
	v.deallocated, v.marked = spec.Deallocated || spec.FailedToStart, spec.MarkedForDeletion
	v.settled, v.maintenanceControl = v.created, spec.MaintenanceControl
	if spec.FailedToStart || spec.MarkedForDeletion && !spec.Failed {
		v.settled = c.kernel.Now()
	}
	switch {
	case spec.FailedToStart:
		v.state, v.lastFailure = failed, newProblem(http.StatusConflict, "AllocationFailed",
			"Allocation failed. We do not have sufficient capacity for the requested VM size in this region.")
	case spec.MarkedForDeletion && !spec.Failed && c.config.Switches.FailedDeleteReadsDeleting:
		v.state = deleting
	case spec.OSDisk.Missing && !spec.MarkedForDeletion:
		v.state, v.lastFailure = failed, allocationFailed()
	case spec.Failed || spec.MarkedForDeletion:
		v.state, v.lastFailure = failed, internalExecutionError()
	}
}
