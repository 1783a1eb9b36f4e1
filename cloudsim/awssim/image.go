package awssim

import (
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// imageKind is the kind of calls about an image. Snapshots leave images out.
const imageKind cloudsim.Kind = "image"

type imageXML struct {
	ID          string `xml:"imageId"`
	State       string `xml:"imageState"`
	RootType    string `xml:"rootDeviceType"`
	RootDevice  string `xml:"rootDeviceName"`
	RootSizeGiB int    `xml:"blockDeviceMapping>item>ebs>volumeSize"`
}

// describeImages knows every well-formed ID, as runInstances does.
func describeImages(r *request) handler {
	ids := r.targets("ImageId")
	if len(ids) == 0 {
		r.unmodelled("no ImageId")
	}
	return func(kernel.Exchange) (any, error) {
		var reply struct {
			Images []imageXML `xml:"imagesSet>item"`
		}
		for _, id := range ids {
			if !strings.HasPrefix(id, "ami-") {
				return nil, refusal("InvalidAMIID.Malformed", "Invalid id: %q (expecting \"ami-...\")", id)
			}
			reply.Images = append(reply.Images, imageXML{id, available, "ebs", rootDevice, 8})
		}
		return reply, nil
	}
}
