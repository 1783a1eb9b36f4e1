package doctor

import (
	"context"
	"net/http"
	"slices"

	"google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/internal/compat"
)

func gcpPermissions() []Permission {
	return slices.Concat(
		needed("finding a machine", "compute.instances.get", "compute.instances.list", "compute.disks.get", "compute.disks.list", "compute.addresses.get", "compute.addresses.list"),
		needed("deleting it", "compute.instances.delete", "compute.disks.delete", "compute.addresses.delete", "compute.addresses.deleteInternal"),
		optional("seeing a create or a delete that is under way", "compute.zoneOperations.list"),
		optional("the cause of a failed delete", "compute.zoneOperations.get", "compute.regionOperations.get"),
		optional("an instance that its managed group has abandoned", "compute.instances.listReferrers"),
		optional("marking parts, so that they are found after a restart", "compute.disks.setLabels", "compute.addresses.setLabels"),
		optional("saving a volume from the cascade", "compute.instances.setDiskAutoDelete", "compute.disks.update"),
		optional("lifting protection", "compute.instances.setDeletionProtection", "compute.instances.create"),
	)
}

// GCP asks Resource Manager which of the permissions the caller has on the project.
func GCP(ctx context.Context, project string, options []option.ClientOption) (Report, error) {
	report := Report{Permissions: gcpPermissions(), Method: "Found by testIamPermissions on the project. A grant with a condition, or on single resources, shows as missing."}
	service, err := cloudresourcemanager.NewService(ctx, options...)
	if err != nil {
		return Report{}, err
	}
	request := &cloudresourcemanager.TestIamPermissionsRequest{}
	for _, p := range report.Permissions {
		request.Permissions = append(request.Permissions, p.Name)
	}
	granted, err := service.Projects.TestIamPermissions(project, request).Context(ctx).Do()
	refusal, refused := compat.AsType[*googleapi.Error](err)
	switch {
	case refused && refusal.Code == http.StatusNotFound:
		return Report{}, &cleanup.Error{Class: cleanup.Invalid, Message: "the place does not exist: " + refusal.Message, Err: err}
	case refused && refusal.Code == http.StatusUnauthorized:
		return Report{}, &cleanup.Error{Class: cleanup.Denied, Message: refusal.Message, Err: err}
	case refused && refusal.Code == http.StatusForbidden: // As when Resource Manager's API is off.
		report.Method = "The query was refused: " + refusal.Message
	case err != nil:
		return Report{}, err
	default:
		for i, p := range report.Permissions {
			if report.Permissions[i].State = Missing; slices.Contains(granted.Permissions, p.Name) {
				report.Permissions[i].State = Granted
			}
		}
	}
	type definition struct {
		Title       string   `json:"title"`
		Permissions []string `json:"includedPermissions"`
	}
	return withPolicy(report, "Give it to gcloud iam roles create --file, and bind the role.", func(names []string) definition {
		return definition{"machinegraph", names}
	})
}
