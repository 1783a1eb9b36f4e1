package awssim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// blueprint is what an instance is made from, by a call, by the test, or again
// as a replacement.
type blueprint struct {
	Instance
	imageID, instanceType string
	spotTags              map[string]string
	hostID                string
	metadata              *metadataOptionsXML
	inCapacityBlock       bool
	// request is the spot request that is launching a replacement.
	request *spotRequest
}

// slot is where an interface sits on an instance.
type slot struct{ card, index int }

// complete fills in the zone, the devices and the slots.
func (c *cloud) complete(call cloudsim.Call, b *blueprint) (err error) {
	b.Volumes, b.NetworkInterfaces = slices.Clone(b.Volumes), slices.Clone(b.NetworkInterfaces)
	for n := range b.Volumes {
		a := &b.Volumes[n]
		a.Device = cmp.Or(a.Device, deviceName(n))
		a.New.Tags = maps.Clone(a.New.Tags)
	}
	for n := range b.NetworkInterfaces {
		a := &b.NetworkInterfaces[n]
		a.slot = cmp.Or(a.slot, &slot{index: n})
		a.New.Tags = maps.Clone(a.New.Tags)
	}
	first := b.NetworkInterfaces[0]
	if first.ID != "" && b.Zone == "" {
		n, err := find[*networkInterface](c, call, cloudsim.NIC, first.ID)
		if err != nil {
			return err
		}
		b.Zone = n.zone
	}
	b.Zone, err = c.zone(b.Zone, first.New.Subnet)
	return err
}

// deviceName returns the nth of /dev/xvda, /dev/xvdb ... /dev/xvdz, /dev/xvdba ...
func deviceName(n int) string {
	suffix := string(rune('a' + n%26))
	if n >= 26 {
		suffix = string(rune('a'+n/26)) + suffix
	}
	return "/dev/xvd" + suffix
}

func (c *cloud) checkBlueprint(call cloudsim.Call, b blueprint) error {
	switch {
	case b.Spot != "" && b.Spot != OneTime && b.Spot != Persistent:
		return refusal(codeInvalidValue, "Invalid spot instance type '%s'", b.Spot)
	case b.Spot != "" && (b.TerminationProtection || b.StopProtection):
		return refusal(codeInvalidCombination, "A spot instance cannot be protected from termination or from stopping.")
	}
	return cmp.Or(c.checkTags(b.Tags, nil), c.checkTags(b.spotTags, nil), c.checkVolumesOf(call, b), c.checkInterfacesOf(call, b))
}

func (c *cloud) checkVolumesOf(call cloudsim.Call, b blueprint) error {
	taken := map[string]bool{}
	for _, a := range b.Volumes {
		if taken[a.Device] || taken[a.ID] {
			return refusal("InvalidBlockDeviceMapping", "The device '%s' or its volume is used in more than one mapping", a.Device)
		}
		taken[a.Device], taken[cmp.Or(a.ID, a.Device)] = true, true
		if err := c.checkVolumeFor(call, a, b.Zone); err != nil {
			return err
		}
	}
	return nil
}

func (c *cloud) checkInterfacesOf(call cloudsim.Call, b blueprint) error {
	slots, ids := map[slot]bool{}, map[string]bool{}
	for _, a := range b.NetworkInterfaces {
		if slots[*a.slot] || a.ID != "" && ids[a.ID] {
			return refusal(codeInvalidValue, "Each network interface requires a unique ID and device index.")
		}
		slots[*a.slot], ids[a.ID] = true, true
		if err := c.checkInterfaceFor(call, a, b.Zone); err != nil {
			return err
		}
	}
	if !slots[slot{}] {
		return refusal(codeInvalidValue, "When specifying network interfaces, you must include a device at index 0.")
	}
	return nil
}

// replacement returns the blueprint of a successor, which gets children of its own.
func (b blueprint) replacement(keepTags bool) blueprint {
	next := blueprint{imageID: b.imageID, instanceType: b.instanceType, Instance: Instance{
		Zone: b.Zone, Spot: b.Spot, AutoScalingGroup: b.AutoScalingGroup, Managed: b.Managed,
	}}
	if keepTags {
		next.Tags = b.Tags
	}
	for n, a := range b.Volumes {
		if own := a.ID == "" && a.After == 0; own || n == 0 {
			a.ID, a.After = "", 0
			if !keepTags {
				a.New.Name, a.New.Tags = "", nil
			}
			next.Volumes = append(next.Volumes, a)
		}
	}
	for _, a := range b.NetworkInterfaces {
		if own := a.ID == "" && a.After == 0; own || *a.slot == (slot{}) {
			a.DeleteOnTermination = a.DeleteOnTermination || !own
			a.ID, a.After = "", 0
			if !keepTags {
				a.New.Name, a.New.Tags = "", nil
			}
			next.NetworkInterfaces = append(next.NetworkInterfaces, a)
		}
	}
	return next
}
