package awssim

import (
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
)

const (
	instancePrefix  = "i"
	volumePrefix    = "vol"
	interfacePrefix = "eni"
	addressPrefix   = "eipalloc"
	spotPrefix      = "sir"
	hostPrefix      = "h"

	maxBatch = 1000
)

func kindOf(id string) cloudsim.Kind {
	switch prefix, _, _ := strings.Cut(id, "-"); prefix {
	case instancePrefix:
		return cloudsim.VM
	case volumePrefix:
		return cloudsim.Disk
	case interfacePrefix:
		return cloudsim.NIC
	case addressPrefix:
		return cloudsim.IP
	case hostPrefix:
		return DedicatedHost
	case spotPrefix:
		return SpotRequest
	}
	return ""
}

// find returns the resource that a write names.
func find[R resource](c *cloud, call cloudsim.Call, kind cloudsim.Kind, id string) (found R, err error) {
	if id == "" {
		return found, missingParameter(string(kind) + " ID")
	}
	all, err := findAll[R](c, call, kind, []string{id})
	if err != nil {
		return found, err
	}
	return all[0], nil
}

// findAll fails as a whole if one ID is bad: api_op_TerminateInstances.go in
// aws-sdk-go-v2/service/ec2.
func findAll[R resource](c *cloud, call cloudsim.Call, kind cloudsim.Kind, ids []string) ([]R, error) {
	switch {
	case len(ids) == 0:
		return nil, refusal(codeInvalidCombination, "No IDs specified")
	case len(ids) > maxBatch:
		return nil, refusal(codeInvalidValue, "A request can name at most %d IDs", maxBatch)
	}
	var (
		found   []R
		missing []string
	)
	seen := map[string]bool{}
	for _, id := range ids {
		if err := checkID(kind, id); err != nil {
			return nil, err
		}
		if seen[id] {
			continue
		}
		seen[id] = true
		if r, ok := c.resources[id].(R); ok && c.sees(call, id, r.base().visibility) {
			found = append(found, r)
		} else {
			missing = append(missing, id)
		}
	}
	if len(missing) > 0 {
		return nil, c.notFound(kind, missing...)
	}
	return found, nil
}

func checkID(kind cloudsim.Kind, id string) error {
	_, digits, _ := strings.Cut(id, "-")
	if kindOf(id) == kind && (len(digits) == 8 || len(digits) == 17) && strings.Trim(digits, "0123456789abcdef") == "" {
		return nil
	}
	switch kind {
	case cloudsim.VM:
		return refusal("InvalidInstanceID.Malformed", "Invalid id: %q", id)
	case cloudsim.Disk:
		return refusal("InvalidVolumeID.Malformed", "Invalid id: %q", id)
	case cloudsim.NIC:
		return refusal("InvalidNetworkInterfaceId.Malformed", "Invalid id: %q", id)
	}
	return nil
}

// notFound has the messages of getmoto/moto#4903.
func (c *cloud) notFound(kind cloudsim.Kind, ids ...string) error {
	code, noun := "InvalidID", "ID"
	switch kind {
	case cloudsim.VM:
		code, noun = "InvalidInstanceID.NotFound", "instance ID"
	case cloudsim.Disk:
		code, noun = "InvalidVolume.NotFound", "volume"
	case cloudsim.NIC:
		code, noun = "InvalidNetworkInterfaceID.NotFound", "networkInterface ID"
		if c.Switches.AlternateNotFoundCodes {
			code = "InvalidNetworkInterface.NotFound"
		}
	case cloudsim.IP:
		code, noun = "InvalidAllocationID.NotFound", "allocation ID"
	case DedicatedHost:
		code, noun = "InvalidHostID.NotFound", "host ID"
	case SpotRequest:
		code, noun = "InvalidSpotInstanceRequestID.NotFound", "spot instance request ID"
	}
	if len(ids) > 1 {
		return refusal(code, "The %ss '%s' do not exist", noun, strings.Join(ids, ", "))
	}
	if kind == cloudsim.Disk { // Only this recorded message has a full stop.
		return refusal(code, "The volume '%s' does not exist.", strings.Join(ids, ""))
	}
	return refusal(code, "The %s '%s' does not exist", noun, strings.Join(ids, ""))
}
