package importers

import (
	"cmp"
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func owners(ctx context.Context, c client.Client, infraMachine metav1.ObjectMeta) (*clusterv1.Machine, *clusterv1.Cluster, error) {
	machine, err := util.GetOwnerMachine(ctx, c, infraMachine)
	if machine == nil {
		return nil, nil, cmp.Or(err, errors.New("no owning Machine"))
	}
	cluster, err := util.GetClusterFromMetadata(ctx, c, machine.ObjectMeta)
	return machine, cluster, err
}
