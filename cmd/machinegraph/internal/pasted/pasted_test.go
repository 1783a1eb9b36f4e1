package pasted_test

import (
	"fmt"
	"testing"

	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/pasted"
)

func TestParse(t *testing.T) {
	const nic, uuid = "/subscriptions/S/resourcegroups/G/providers/Microsoft.Network/networkInterfaces/m-nic", "0f3c9a52-7b1e-4c58-9d2a-6e8f1b4c7d30"
	for text, want := range map[string]string{
		nic:                              "azure map[resource-group:G subscription:S] nic m-nic",
		nic + "/ipConfigurations/config": "azure map[resource-group:G subscription:S] nic m-nic",
		"https://portal.azure.com/#@tenant/resource" + nic + "/overview": "azure map[resource-group:G subscription:S] nic m-nic",
		"azure:///westeurope/m": "azure map[] vm m",
		"arn:aws-us-gov:ec2:us-gov-west-1:123456789012:elastic-ip/eipalloc-0123abcd": "aws map[region:us-gov-west-1] ip eipalloc-0123abcd",
		"aws:///us-west-2-lax-1a/i-0123456789abcdef0\r\n":                            "aws map[region:us-west-2] vm i-0123456789abcdef0",
		"aws:///i-0123456789abcdef0":                                                 "aws map[region:] vm i-0123456789abcdef0",
		"vol-0123456789abcdef0":                                                      "aws map[] disk vol-0123456789abcdef0",
		"gce:///p/europe-west1-b/m":                                                  "gcp map[project:p zone:europe-west1-b] vm m",
		"//compute.googleapis.com/projects/p/regions/europe-west1/addresses/a":       "gcp map[project:p zone:] ip a",
		"openstack:///" + uuid:                                                       "openstack map[region:] vm " + uuid,
		"openstack://one/" + uuid:                                                    "openstack map[region:one] vm " + uuid,

		"worker-1":       "",
		nic + "\n" + nic: "",
		"https://portal.azure.com/#@tenant/resource" + nic + "/extensions/monitor/overview": "",
		nic + "," + nic: "",
		"/subscriptions/S/resourceGroups/G/providers/Microsoft.Compute/virtualMachines/m/extensions/login":          "",
		"/subscriptions/S/resourceGroups/G/providers/Microsoft.Compute/virtualMachineScaleSets/s/virtualMachines/0": "",
		"arn:aws:ec2:eu-west-1:123456789012:snapshot/snap-0123abcd":                                                 "",
	} {
		got := ""
		if id, ok := pasted.Parse(text); ok {
			got = fmt.Sprint(id.Cloud, " ", id.Place, " ", id.Kind, " ", id.Name)
		}
		if got != want {
			t.Errorf("%q gives %q; want %q", text, got, want)
		}
	}
}
