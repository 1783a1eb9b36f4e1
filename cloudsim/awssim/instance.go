package awssim

import (
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// State is the state of an instance. Only [Terminated] is final.
type State string

// The states.
const (
	Pending      State = "pending"
	Running      State = "running"
	Stopping     State = "stopping"
	Stopped      State = "stopped"
	ShuttingDown State = "shutting-down"
	Terminated   State = "terminated"
)

const (
	rootDevice    = "/dev/xvda"
	defaultSubnet = "subnet-0a1b2c3d4e5f60718"
	imageSnapshot = "snap-0a1b2c3d4e5f60718"
	capacityBlock = "capacity-block"
	vpcID         = "vpc-0a1b2c3d4e5f60718"
)

type instance struct {
	record
	blueprint   blueprint
	reservation string
	state       State
	reason      *stateReasonXML
	// launched moves with each start, unlike the primary interface's attach time.
	launched time.Time
	// tokenKey is its entry among the cloud's client tokens.
	tokenKey string

	terminationProtected, stopProtected bool

	spot       *spotRequest
	volumes    []*volumeAttachment
	interfaces []*networkInterface

	// A shutdown under way.
	shutdownEnds time.Time
	endedBy      cloudsim.Agent
	forced       bool
	// last is what it looked like just before it was terminated.
	last instanceXML
}

// ending reports whether the instance is past the point of no return.
func (i *instance) ending() bool { return i.state == ShuttingDown || i.state == Terminated }

func (i *instance) describe() (cloudsim.Resource, bool) {
	return i.resource(cloudsim.VM, string(i.state)), i.state != Terminated
}

func (i *instance) publish(c *cloud) {
	if c.resources[i.id] != nil {
		c.instances.publish(i.id, c.instanceXML(i))
	}
	if h := c.hostOf(i.blueprint); h != nil {
		h.publish(c)
	}
}

func (c *cloud) setState(i *instance, state State) {
	i.state = state
	i.epoch++
	i.publish(c)
}

func (i *instance) rootDevice() string {
	if len(i.blueprint.Volumes) == 0 {
		return rootDevice
	}
	return i.blueprint.Volumes[0].Device
}

func (i *instance) volumeAt(device string) *volumeAttachment {
	if at := slices.IndexFunc(i.volumes, func(a *volumeAttachment) bool { return a.device == device }); at >= 0 {
		return i.volumes[at]
	}
	return nil
}

func (i *instance) interfaceAt(card, index int) *networkInterface {
	for _, n := range i.interfaces {
		if n.attachment.card == card && n.attachment.index == index {
			return n
		}
	}
	return nil
}

// checkSettled refuses an instance that is neither running nor stopped.
func (i *instance) checkSettled(code string) error {
	if i.state != Running && i.state != Stopped {
		return refusal(code, "Instance '%s' is not 'running' or 'stopped'.", i.id)
	}
	return nil
}
