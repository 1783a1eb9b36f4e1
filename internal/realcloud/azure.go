package realcloud

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/azure"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// Azure is a resource group that has the scope's name.
type Azure struct {
	Scope                  Name
	Subscription, Location string
	Credential             azcore.TokenCredential
	Options                *arm.ClientOptions
	// Size is an x86 size that takes three data disks: Standard_D2s_v5.
	Size string

	compute *armcompute.ClientFactory
	network *armnetwork.ClientFactory
}

func (a *Azure) name() Name { return a.Scope }

func (a *Azure) byHand() string {
	return fmt.Sprintf("run:\n  az group delete --subscription %s --name %s", a.Subscription, a.Scope)
}

func (a *Azure) provider(context.Context) (cleanup.Provider, error) {
	return azure.New(azure.Config{Subscription: a.Subscription, ResourceGroup: string(a.Scope), Credential: a.Credential, ClientOptions: a.Options})
}

func (a *Azure) tags(keys ...string) map[string]*string {
	tags := map[string]*string{runTag: new(string(a.Scope))}
	for _, key := range keys {
		tags[key] = new("1")
	}
	return tags
}

// await waits for what a Begin method has begun.
func await[T any](ctx context.Context, poller *runtime.Poller[T], err error) error {
	if err == nil {
		_, err = poller.PollUntilDone(ctx, nil)
	}
	return err
}

func (a *Azure) addDisk(ctx context.Context, cluster string, disk providertest.ForeignDisk) error {
	tags := a.tags()
	if disk.PersistentVolume {
		tags = a.tags("kubernetes.io-cluster-" + cluster)
		tags["k8s-azure-created-by"] = new("kubernetes-azure-dd")
	}
	return a.addEmptyDisk(ctx, disk.Name, tags)
}

func (a *Azure) addEmptyDisk(ctx context.Context, name string, tags map[string]*string) error {
	poller, err := a.compute.NewDisksClient().BeginCreateOrUpdate(ctx, string(a.Scope), name, armcompute.Disk{
		Location: &a.Location, Tags: tags,
		Properties: &armcompute.DiskProperties{DiskSizeGB: new(int32(4)), CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionEmpty)}},
	}, nil)
	return await(ctx, poller, err)
}

func (a *Azure) addMachine(ctx context.Context, spec providertest.Spec) (machine, error) {
	m := machine{Machine: azure.MCMMachine(azure.MCMOwner(spec.Cluster), spec.Name, &azure.MCMSpec{DataDisks: []azure.MCMDataDisk{{}}}), parts: 2}
	tags := a.tags("kubernetes.io-cluster-" + spec.Cluster)
	if spec.Address {
		m.parts++
		m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.IP, Name: spec.Name + "-ip"}) // MCM makes none.
	}
	if err := a.addNIC(ctx, spec, tags); err != nil {
		return m, err
	}
	if spec.NoVM {
		return m, a.addEmptyDisk(ctx, spec.Name+"-0-data-disk", tags)
	}
	m.parts, m.providerID = m.parts+2, "azure:///"+a.Location+"/"+spec.Name
	return m, a.addVM(ctx, spec, tags)
}

func deleteOption[T ~string](cascade bool) *T {
	if cascade {
		return new(T("Delete"))
	}
	return new(T("Detach"))
}

// addNIC gives it a Standard address, which admits no traffic.
func (a *Azure) addNIC(ctx context.Context, spec providertest.Spec, tags map[string]*string) error {
	config := &armnetwork.InterfaceIPConfigurationPropertiesFormat{Subnet: &armnetwork.Subnet{ID: new(a.networkID() + "/subnets/nodes")}}
	if spec.Address {
		poller, err := a.network.NewPublicIPAddressesClient().BeginCreateOrUpdate(ctx, string(a.Scope), spec.Name+"-ip", armnetwork.PublicIPAddress{
			Location: &a.Location, Tags: tags, SKU: &armnetwork.PublicIPAddressSKU{Name: new(armnetwork.PublicIPAddressSKUNameStandard)},
			Properties: &armnetwork.PublicIPAddressPropertiesFormat{PublicIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic)},
		}, nil)
		if err := await(ctx, poller, err); err != nil {
			return err
		}
		config.PublicIPAddress = &armnetwork.PublicIPAddress{
			ID:         a.id(graph.IP, spec.Name+"-ip"),
			Properties: &armnetwork.PublicIPAddressPropertiesFormat{DeleteOption: deleteOption[armnetwork.DeleteOptions](spec.Cascade)},
		}
	}
	poller, err := a.network.NewInterfacesClient().BeginCreateOrUpdate(ctx, string(a.Scope), spec.Name+"-nic", armnetwork.Interface{
		Location: &a.Location, Tags: tags,
		Properties: &armnetwork.InterfacePropertiesFormat{IPConfigurations: []*armnetwork.InterfaceIPConfiguration{{Name: new("primary"), Properties: config}}},
	}, nil)
	return await(ctx, poller, err)
}

func (a *Azure) addVM(ctx context.Context, spec providertest.Spec, tags map[string]*string) error {
	diskOption := deleteOption[armcompute.DiskDeleteOptionTypes]
	disks := []*armcompute.DataDisk{{
		Name: new(spec.Name + "-0-data-disk"), Lun: new(int32(0)), DiskSizeGB: new(int32(4)),
		CreateOption: new(armcompute.DiskCreateOptionTypesEmpty), DeleteOption: diskOption(spec.Cascade),
	}}
	for i, disk := range spec.Attached {
		disks = append(disks, &armcompute.DataDisk{
			ManagedDisk: &armcompute.ManagedDiskParameters{ID: a.id(graph.Disk, disk.Name)}, Lun: new(int32(i + 1)),
			CreateOption: new(armcompute.DiskCreateOptionTypesAttach), DeleteOption: diskOption(disk.Cascade),
		})
	}
	poller, err := a.compute.NewVirtualMachinesClient().BeginCreateOrUpdate(ctx, string(a.Scope), spec.Name, armcompute.VirtualMachine{
		Location: &a.Location, Tags: tags,
		Properties: &armcompute.VirtualMachineProperties{
			HardwareProfile: &armcompute.HardwareProfile{VMSize: new(armcompute.VirtualMachineSizeTypes(cmp.Or(a.Size, "Standard_D2s_v5")))},
			// Azure insists on a way to log in. Nobody learns this one.
			OSProfile: &armcompute.OSProfile{ComputerName: &spec.Name, AdminUsername: new("machinegraph"), AdminPassword: new("a1-" + rand.Text())},
			NetworkProfile: &armcompute.NetworkProfile{NetworkInterfaces: []*armcompute.NetworkInterfaceReference{{
				ID:         a.id(graph.NIC, spec.Name+"-nic"),
				Properties: &armcompute.NetworkInterfaceReferenceProperties{DeleteOption: deleteOption[armcompute.DeleteOptions](spec.Cascade)},
			}}},
			StorageProfile: &armcompute.StorageProfile{
				ImageReference: &armcompute.ImageReference{Publisher: new("Canonical"), Offer: new("ubuntu-24_04-lts"), SKU: new("server"), Version: new("latest")},
				OSDisk:         &armcompute.OSDisk{Name: new(spec.Name + "-os-disk"), CreateOption: new(armcompute.DiskCreateOptionTypesFromImage), DeleteOption: diskOption(spec.Cascade)},
				DataDisks:      disks,
			},
		},
	}, nil)
	return await(ctx, poller, err)
}

func (a *Azure) open(ctx context.Context) error {
	var computeErr, networkErr error
	a.compute, computeErr = armcompute.NewClientFactory(a.Subscription, a.Credential, a.Options)
	a.network, networkErr = armnetwork.NewClientFactory(a.Subscription, a.Credential, a.Options)
	if err := errors.Join(computeErr, networkErr); err != nil {
		return err
	}
	if err := a.addGroup(ctx); err != nil {
		return err
	}
	poller, err := a.network.NewVirtualNetworksClient().BeginCreateOrUpdate(ctx, string(a.Scope), string(a.Scope), armnetwork.VirtualNetwork{
		Location: &a.Location, Tags: a.tags(),
		Properties: &armnetwork.VirtualNetworkPropertiesFormat{
			AddressSpace: &armnetwork.AddressSpace{AddressPrefixes: []*string{new(addressRange)}},
			Subnets:      []*armnetwork.Subnet{{Name: new("nodes"), Properties: &armnetwork.SubnetPropertiesFormat{AddressPrefix: new(addressRange)}}},
		},
	}, nil)
	return await(ctx, poller, err)
}
