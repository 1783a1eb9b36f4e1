package doctor

import (
	"context"
	"slices"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/openstack"
)

// OpenStack lists each kind. No service has a dry run or a query of its policy, so every write is unknown.
func OpenStack(ctx context.Context, provider cleanup.Provider) (Report, error) {
	report := Report{
		Method:     "Found by listing each kind. OpenStack cannot tell whether a write would be allowed.",
		Policy:     "openstack role add --user USER --project PROJECT member",
		HowToApply: "Under the default policies the role member has it all; an administrator runs:",
	}
	kinds := []graph.Kind{graph.VM, graph.NIC, graph.Disk, graph.IP, openstack.Trunk}
	names := []string{"servers", "ports", "volumes", "floating IPs", "trunks"}
	lister, _ := provider.(cleanup.Lister)
	var writes []Permission
	for i, kind := range kinds {
		read := needed("finding a machine", "list "+names[i])[0]
		others := slices.DeleteFunc(slices.Clone(kinds), func(other graph.Kind) bool { return other == kind })
		switch _, err := lister.List(ctx, cleanup.ListQuery{Skip: others}); {
		case err == nil:
			read.State = Granted
		case cleanup.ClassOf(err) == cleanup.Denied:
			read.State = Missing
		default:
			return Report{}, err
		}
		report.Permissions, writes = append(report.Permissions, read), append(writes, needed("deleting it", "delete "+names[i])...)
	}
	report.Permissions = slices.Concat(report.Permissions, writes,
		optional("marking parts, so that they are found after a restart", "write tags and metadata"),
		optional("saving a volume from the cascade", "update a server's volume attachments"),
		optional("freeing a volume that a gone server still holds", "delete Cinder's attachments"),
	)
	return report, nil
}
