package azure

import (
	"context"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
)

// putVM sends the create of m1 as MCM's driver would, over an existing NIC, and does not wait for it.
func (w *world) putVM(osDiskGB int32) error {
	config := Config(w.Sim)
	client, err := armcompute.NewVirtualMachinesClient(config.Subscription, config.Credential, config.ClientOptions)
	if err != nil {
		return err
	}
	_, err = client.BeginCreateOrUpdate(context.Background(), config.ResourceGroup, "m1", armcompute.VirtualMachine{
		Location: new(azuresim.DefaultLocation),
		Tags:     pointers(mcmTags()),
		Properties: &armcompute.VirtualMachineProperties{
			HardwareProfile: &armcompute.HardwareProfile{VMSize: new(armcompute.VirtualMachineSizeTypesStandardD2SV3)},
			OSProfile:       &armcompute.OSProfile{ComputerName: new("m1"), AdminUsername: new("core")},
			NetworkProfile: &armcompute.NetworkProfile{NetworkInterfaces: []*armcompute.NetworkInterfaceReference{
				{ID: new(w.find(cloudsim.NIC, "m1-nic").ID)},
			}},
			StorageProfile: &armcompute.StorageProfile{
				ImageReference: &armcompute.ImageReference{Publisher: new("sap"), Offer: new("gardenlinux"), SKU: new("greatest"), Version: new("latest")},
				OSDisk: &armcompute.OSDisk{
					Name: new("m1-os-disk"), CreateOption: new(armcompute.DiskCreateOptionTypesFromImage), DiskSizeGB: &osDiskGB,
				},
			},
		},
	}, nil)
	return err
}

// refusedCreate asks for an OS disk that is smaller than its image.
func (w *world) refusedCreate() {
	if w.putVM(1) == nil {
		w.Check(errors.New("the create was not refused"))
	}
}

// putNIC creates m1's NIC through the API, so that lists lag behind it.
func (w *world) putNIC() {
	config := Config(w.Sim)
	client, err := armnetwork.NewInterfacesClient(config.Subscription, config.Credential, config.ClientOptions)
	if err != nil {
		w.Check(err)
		return
	}
	subnet := "/subscriptions/" + config.Subscription + "/resourceGroups/" + config.ResourceGroup +
		"/providers/Microsoft.Network/virtualNetworks/net/subnets/nodes"
	_, err = client.BeginCreateOrUpdate(context.Background(), config.ResourceGroup, "m1-nic", armnetwork.Interface{
		Location: new(azuresim.DefaultLocation),
		Tags:     pointers(mcmTags()),
		Properties: &armnetwork.InterfacePropertiesFormat{IPConfigurations: []*armnetwork.InterfaceIPConfiguration{{
			Name: new("primary"),
			Properties: &armnetwork.InterfaceIPConfigurationPropertiesFormat{
				Subnet:                    &armnetwork.Subnet{ID: &subnet},
				PrivateIPAddress:          new("10.250.0.9"),
				PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic),
			},
		}}},
	}, nil)
	w.Check(err)
}

func pointers(tags map[string]string) map[string]*string {
	converted := map[string]*string{}
	for key, value := range tags {
		converted[key] = &value
	}
	return converted
}
