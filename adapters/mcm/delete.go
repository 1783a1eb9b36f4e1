package mcm

import (
	"context"
	"strings"

	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"

	"github.com/machinegraph/machinegraph/cleanup"
)

// DeleteMachine succeeds only once all of the machine was read to be gone. It
// never answers NotFound, on which MCM would drop the Machine whatever is left.
func (a *adapter) DeleteMachine(ctx context.Context, request *driver.DeleteMachineRequest) (*driver.DeleteMachineResponse, error) {
	if request == nil || request.Machine == nil {
		return nil, noMachine()
	}
	tearDown := a.deleteReal
	// The orphan collector makes its Machines up (machinecontroller/machine_safety.go).
	if request.Machine.UID == "" {
		tearDown = a.deleteOrphan
	}
	if err := tearDown(ctx, request); err != nil {
		return nil, err
	}
	return &driver.DeleteMachineResponse{}, nil
}

// deleteReal makes one pass, since MCM comes back by itself.
func (a *adapter) deleteReal(ctx context.Context, request *driver.DeleteMachineRequest) error {
	key := pauseKeyOf(request)
	if err := a.pauses.answer(key); err != nil {
		return err
	}
	engine, m, err := a.open(ctx, request.Machine, request.MachineClass, request.Secret)
	if err != nil {
		return failure(err)
	}
	m.LastCreate = a.lastCreate(request.Machine)
	result, err := engine.Step(ctx, m)
	if result.Done {
		return nil
	}
	notYet := unfinished(result, err)
	if !result.Stalled {
		a.pauses.begin(key, result.RetryAfter, notYet)
	}
	return notYet
}

// deleteOrphan waits for the end of what the listed ID names, and of nothing
// else: the name may be a healthy machine's too. Of a spec it uses only what
// to keep, as the class is whichever one listed the orphan.
func (a *adapter) deleteOrphan(ctx context.Context, request *driver.DeleteMachineRequest) error {
	if request.Machine.Spec.ProviderID == "" {
		return answer(codes.InvalidArgument, "orphan "+request.Machine.Name+" has no provider ID, and its name alone may be a healthy machine's", nil)
	}
	ctx, cancel := context.WithTimeout(ctx, a.config.OrphanTimeout)
	defer cancel()
	c, err := a.connect(ctx, request.MachineClass, request.Secret)
	if err != nil {
		return failure(err)
	}
	m := cleanup.Machine{Name: request.Machine.Name, Owner: c.Owner, ProviderID: request.Machine.Spec.ProviderID}
	m.Keep = a.classes.keep(m.Name)
	if strings.HasPrefix(m.ProviderID, idScheme) {
		m.Expect = a.listed.Load().of(request.MachineClass, m.Name)
		return deleteLeftovers(ctx, c, m)
	}
	m.Keep = keptOfVM(ctx, c.engine, m)
	return run(ctx, c.engine, m)
}

func run(ctx context.Context, engine *cleanup.Engine, m cleanup.Machine) error {
	if result, err := engine.Run(ctx, m); !result.Done {
		return unfinished(result, err)
	}
	return nil
}
