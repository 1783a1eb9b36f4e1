package doctor

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/internal/compat"
	"github.com/machinegraph/machinegraph/providers/azure"
)

const (
	vms, disks = "Microsoft.Compute/virtualMachines", "Microsoft.Compute/disks"
	network    = "Microsoft.Network/"
	nics, ips  = network + "networkInterfaces", network + "publicIPAddresses"

	// searchSubscription is of no use in a role that is assigned on the group alone.
	searchSubscription = "Microsoft.Resources/subscriptions/resources/read"
)

func azurePermissions() []Permission {
	return slices.Concat(
		needed("finding a machine", vms+"/read", disks+"/read", nics+"/read", ips+"/read"),
		needed("deleting it", vms+"/delete", disks+"/delete", nics+"/delete", ips+"/delete"),
		optional("searching in one call, other groups too", searchSubscription, "Microsoft.Resources/subscriptions/resourceGroups/resources/read"),
		optional("the cause of a failed delete", "Microsoft.Compute/locations/operations/read", "Microsoft.Compute/locations/diskOperations/read", network+"locations/operations/read"),
		optional("marking parts, so that they are found after a restart", "Microsoft.Resources/tags/write"),
		optional("saving a volume from the cascade", vms+"/write", disks+"/write", nics+"/join/action"),
		optional("healing a Failed NIC or address; saving an address from the cascade", nics+"/write", ips+"/write", ips+"/join/action",
			network+"virtualNetworks/subnets/join/action", network+"networkSecurityGroups/join/action", network+"loadBalancers/backendAddressPools/join/action"),
		optional("CAPZ's inbound NAT rules", network+"loadBalancers/read", network+"loadBalancers/inboundNatRules/delete"),
	)
}

// role is one entry of https://learn.microsoft.com/rest/api/authorization/permissions/list-for-resource-group.
type role struct{ Actions, NotActions []string }

func (r role) grants(action string) bool {
	matches := func(pattern string) bool {
		matched, _ := regexp.MatchString("(?i)^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", action) // It is quoted.
		return matched
	}
	return slices.ContainsFunc(r.Actions, matches) && !slices.ContainsFunc(r.NotActions, matches)
}

// Azure asks what the caller's roles allow in the resource group.
func Azure(ctx context.Context, config azure.Config) (Report, error) {
	report := Report{Permissions: azurePermissions(), Method: "Found by asking for the roles on the resource group. Deny assignments, policies and locks do not show."}
	roles, err := listRoles(ctx, config)
	refusal, refused := compat.AsType[*azcore.ResponseError](err)
	switch {
	case refused && refusal.StatusCode == http.StatusNotFound:
		return Report{}, &cleanup.Error{Class: cleanup.Invalid, Code: refusal.ErrorCode, Message: "the place does not exist", Err: err}
	case refused && refusal.StatusCode == http.StatusUnauthorized:
		return Report{}, &cleanup.Error{Class: cleanup.Denied, Code: refusal.ErrorCode, Err: err}
	case err != nil && (!refused || refusal.StatusCode != http.StatusForbidden):
		return Report{}, err
	}
	for i := range report.Permissions {
		switch p := &report.Permissions[i]; {
		case refused:
			p.Detail = "the query was refused"
		case !slices.ContainsFunc(roles, func(r role) bool { return r.grants(p.Name) }):
			p.State = Missing
		case p.Name == searchSubscription:
			p.Detail = "the role may hold for this group alone"
		default:
			p.State = Granted
		}
	}
	type definition struct {
		Name                      string
		Actions, AssignableScopes []string
	}
	return withPolicy(report, "Give it to az role definition create, and assign the role.", func(names []string) definition {
		return definition{"machinegraph", names, []string{"/subscriptions/" + config.Subscription}}
	})
}

func listRoles(ctx context.Context, config azure.Config) (roles []role, _ error) {
	client, err := arm.NewClient("machinegraph", "v1.0.0", config.Credential, config.ClientOptions)
	if err != nil {
		return nil, err
	}
	endpoint := strings.TrimSuffix(client.Endpoint(), "/")
	link := fmt.Sprintf("%s/subscriptions/%s/resourcegroups/%s/providers/Microsoft.Authorization/permissions?api-version=2022-04-01",
		endpoint, url.PathEscape(config.Subscription), url.PathEscape(config.ResourceGroup))
	for link != "" {
		request, err := runtime.NewRequest(ctx, http.MethodGet, link)
		if err != nil {
			return nil, err
		}
		if own, _ := url.Parse(endpoint); own == nil || request.Raw().URL.Scheme != own.Scheme || request.Raw().URL.Hostname() != own.Hostname() {
			return nil, fmt.Errorf("an answer links to %s, which is not the endpoint", request.Raw().URL.Host)
		}
		response, err := client.Pipeline().Do(request) //nolint:bodyclose // The pipeline has read and closed it.
		if err != nil {
			return nil, err
		}
		if response.StatusCode != http.StatusOK {
			return nil, runtime.NewResponseError(response)
		}
		var page struct {
			Value    []role
			NextLink string
		}
		if err := runtime.UnmarshalAsJSON(response, &page); err != nil {
			return nil, err
		}
		roles, link = append(roles, page.Value...), page.NextLink
	}
	return roles, nil
}
