// Package instances is CAPG's package of that name once its Delete has lost the delete, and is called Deregister.
package instances

import (
	"context"
	_ "unsafe" // For linkname.

	"github.com/GoogleCloudPlatform/k8s-cloud-provider/pkg/cloud/meta"
	"google.golang.org/api/compute/v1"
	"sigs.k8s.io/cluster-api-provider-gcp/cloud/gcperrors"
	"sigs.k8s.io/cluster-api-provider-gcp/cloud/scope"
	"sigs.k8s.io/cluster-api-provider-gcp/cloud/services/compute/instances"
)

// Service serves one machine.
type Service struct{ scope *scope.MachineScope }

// New returns a machine's service.
func New(scope *scope.MachineScope) *Service { return &Service{scope} }

// Deregister takes the instance, if there is one, out of the control plane's group.
func (s *Service) Deregister(ctx context.Context) error {
	instance, err := s.scope.Cloud().Instances().Get(ctx, meta.ZonalKey(s.scope.Name(), s.scope.Zone()))
	if err != nil {
		return gcperrors.IgnoreNotFound(err)
	}
	return deregister(instances.New(s.scope), ctx, instance)
}

//go:linkname deregister sigs.k8s.io/cluster-api-provider-gcp/cloud/services/compute/instances.(*Service).deregisterControlPlaneInstance
func deregister(*instances.Service, context.Context, *compute.Instance) error //nolint:revive // The receiver comes first.
