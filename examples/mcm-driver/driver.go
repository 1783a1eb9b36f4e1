package main

import (
	"context"

	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/status"

	"github.com/machinegraph/machinegraph/adapters/mcm"
)

// simDriver is the driver that gets wrapped. It knows only VMs, and deletes nothing.
type simDriver struct{}

// failed keeps the SDK's error, in which the engine recognises a spent token.
func failed(err error) error { return status.WrapError(codes.Unavailable, err.Error(), err) }

func (simDriver) CreateMachine(ctx context.Context, request *driver.CreateMachineRequest) (*driver.CreateMachineResponse, error) {
	cloud, err := cloudOf(ctx, request.MachineClass, request.Secret)
	if err != nil {
		return nil, failed(err)
	}
	id, wait, err := cloud.Create(ctx, request.Machine.Name, request.Secret.Data["userData"], mcm.AttemptFrom(ctx))
	if err == nil {
		err = wait(ctx)
	}
	if err != nil {
		return nil, failed(err)
	}
	return &driver.CreateMachineResponse{ProviderID: id, NodeName: request.Machine.Name}, nil
}

func (d simDriver) GetMachineStatus(ctx context.Context, request *driver.GetMachineStatusRequest) (*driver.GetMachineStatusResponse, error) {
	list, err := d.ListMachines(ctx, &driver.ListMachinesRequest{MachineClass: request.MachineClass, Secret: request.Secret})
	if err != nil {
		return nil, err
	}
	for id, name := range list.MachineList {
		if name == request.Machine.Name {
			return &driver.GetMachineStatusResponse{ProviderID: id, NodeName: name}, nil
		}
	}
	return nil, status.Error(codes.NotFound, "no VM is named "+request.Machine.Name)
}

func (simDriver) ListMachines(ctx context.Context, request *driver.ListMachinesRequest) (*driver.ListMachinesResponse, error) {
	cloud, err := cloudOf(ctx, request.MachineClass, request.Secret)
	if err != nil {
		return nil, failed(err)
	}
	vms, err := cloud.VMs(ctx)
	if err != nil {
		return nil, failed(err)
	}
	return &driver.ListMachinesResponse{MachineList: vms}, nil
}

func (simDriver) DeleteMachine(context.Context, *driver.DeleteMachineRequest) (*driver.DeleteMachineResponse, error) {
	return nil, status.Error(codes.Unimplemented, "the adapter deletes machines")
}

func (simDriver) InitializeMachine(context.Context, *driver.InitializeMachineRequest) (*driver.InitializeMachineResponse, error) {
	return nil, status.Error(codes.Unimplemented, "a new VM needs nothing more")
}

// GetVolumeIDs finds none, as no CSI driver serves the simulators.
func (simDriver) GetVolumeIDs(context.Context, *driver.GetVolumeIDsRequest) (*driver.GetVolumeIDsResponse, error) {
	return &driver.GetVolumeIDsResponse{}, nil
}
