package azuresim

import (
	"net/http"
	"slices"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// permissionsEndpoint lists what the caller may do in a group. It answers as one role that has
// every action but those of its own calls which the faults deny, such as a [cloudsim.Role].
func (c *cloud) permissionsEndpoint(r *kernel.Request, segments []string) (endpoint, bool) {
	v, ok := match(segments, "subscriptions", "*", "resourceGroups", "*", "providers", "Microsoft.Authorization", "permissions")
	if !ok || r.Method != http.MethodGet {
		return endpoint{}, false
	}
	type role struct {
		Actions    []string `json:"actions"`
		NotActions []string `json:"notActions"`
	}
	return endpoint{id: armID{subscription: v[0], group: v[1], kind: ResourceGroup}, verb: cloudsim.Read, serve: func(*request) (kernel.Response, *problem) {
		denied := slices.DeleteFunc(actions(), func(action string) bool { return !c.kernel.Denies(action) })
		return reply(http.StatusOK, map[string][]role{"value": {{Actions: []string{"*"}, NotActions: denied}}}), nil
	}}, true
}

func actions() []string {
	all := []string{
		"Microsoft.Resources/tags/write", "Microsoft.Resources/subscriptions/resources/read", "Microsoft.Resources/subscriptions/resourceGroups/resources/read",
		computeProvider + "/locations/operations/read", computeProvider + "/locations/diskOperations/read", networkProvider + "/locations/operations/read",
		balancerType + "/read", balancerType + "/inboundNatRules/delete",
	}
	for _, kind := range kinds() {
		all = append(all, armType(kind)+"/read", armType(kind)+"/write", armType(kind)+"/delete")
	}
	for _, joined := range []string{"networkInterfaces", "publicIPAddresses", "networkSecurityGroups", "virtualNetworks/subnets", "loadBalancers/backendAddressPools"} {
		all = append(all, networkProvider+"/"+joined+"/join/action")
	}
	return all
}
