package mcm_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/status"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	corev1 "k8s.io/api/core/v1"

	"github.com/machinegraph/machinegraph/adapters/mcm"
	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

func stepPhrases() []string {
	return []string{
		machineutils.GetVMStatus, machineutils.InitiateDrain, machineutils.DelVolumesAttachments,
		machineutils.InitiateVMDeletion, machineutils.InitiateNodeDeletion, machineutils.InitiateFinalizerRemoval,
	}
}

func FuzzErrorsDecodeWhateverTheCloudSays(f *testing.F) {
	for _, text := range append(stepPhrases(),
		"unclosed [", "] stray", "[a] [b] [c]", "\xff[", "Initiate\nnode  drain", strings.Repeat("[é", 4000),
		status.Error(codes.NotFound, "gone").Error(),
	) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for class, want := range map[cleanup.Class]codes.Code{
			cleanup.Busy: codes.Unavailable, cleanup.Reserved: codes.Unavailable, cleanup.Throttled: codes.Unavailable,
			cleanup.NotFound: codes.Unavailable, cleanup.Unknown: codes.Unavailable,
			cleanup.Denied: codes.PermissionDenied, cleanup.Locked: codes.FailedPrecondition,
		} {
			f := newFixture(t, part(graph.Disk, "disk"))
			f.refuse = func() error { return &cleanup.Error{Class: class, Message: text} }
			err := f.delete()
			f.wantCode(err, want)
			for _, phrase := range stepPhrases() {
				if strings.Contains(err.Error(), phrase) {
					t.Errorf("%q would send MCM to another step", err)
				}
			}
		}
	})
}

func TestACreateKeepsItsCode(t *testing.T) {
	for err, want := range map[error]codes.Code{
		status.Error(codes.ResourceExhausted, "quota [cores"):                          codes.ResourceExhausted,
		fmt.Errorf("vm [a]: %w", status.Error(codes.Unavailable, "later")):             codes.Unavailable,
		errors.New("flattened: " + status.Error(codes.InvalidArgument, "bad").Error()): codes.InvalidArgument,
		errors.New("[no] [code]"):                       codes.Internal,
		status.Error(codes.OK, "an error all the same"): codes.Internal,
	} {
		f := newFixture(t)
		f.inner.create = func(context.Context) error { return err }
		_, got := f.create()
		f.wantCode(got, want)
	}
}

func TestAFailureToConnectIsNeverNotFound(t *testing.T) {
	for err, want := range map[error]codes.Code{
		status.Error(codes.NotFound, "no such project"):  codes.Unavailable,
		status.Error(codes.Unauthenticated, "no key"):    codes.Unauthenticated,
		fmt.Errorf("%w: no region", cleanup.ErrBadInput): codes.InvalidArgument,
	} {
		f := newFixture(t)
		f.connectErr = err
		f.wantCode(f.delete(), want)
		f.wantCode(f.deleteOrphan("fake:///a"), want)
		_, got := f.status()
		f.wantCode(got, want)
	}
}

func TestBadInput(t *testing.T) {
	connect := func(context.Context, *v1alpha1.MachineClass, *corev1.Secret) (mcm.Class, error) {
		return mcm.Class{}, nil
	}
	for _, config := range []mcm.Config{{}, {Connect: connect, OrphanTimeout: -1}, {Connect: connect, Options: []cleanup.Option{cleanup.WithParallelism(0)}}} {
		if _, err := mcm.Wrap(&inner{}, config); !errors.Is(err, cleanup.ErrBadInput) {
			t.Errorf("Wrap with %+v: %v", config, err)
		}
	}
	f := newFixture(t)
	f.class = nil
	f.wantCode(f.delete(), codes.InvalidArgument)
	f.machine = nil
	f.wantCode(f.delete(), codes.InvalidArgument)
}
