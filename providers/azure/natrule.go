package azure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v4"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// NATRule is the kind of a load balancer's inbound NAT rule. It is read only if it is
// expected, as "balancer/rule" or by its ID. It has no tags, so its load balancer's count.
const NATRule graph.Kind = "inbound-nat-rule"

const balancerType = "Microsoft.Network/loadBalancers"

func (id resourceID) balancerPath() string {
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/%s/%s", id.subscription, id.group, balancerType, id.balancer)
}

func (p *Provider) natRuleID(balancer, rule string) (resourceID, error) {
	id := p.idOf(NATRule, rule)
	id.balancer = strings.ToLower(balancer)
	if err := cmp.Or(checkName("load balancer", balancer), checkName("rule", rule)); err != nil {
		return id, fmt.Errorf("an inbound NAT rule is expected as balancer/rule: %w", err)
	}
	return id, nil
}

func parseNATRuleID(text string) (resourceID, bool) {
	s := strings.Split(text, "/")
	if len(s) != 11 {
		return resourceID{}, false
	}
	id := resourceID{subscription: strings.ToLower(s[2]), group: strings.ToLower(s[4]), kind: NATRule, balancer: strings.ToLower(s[8]), name: s[10]}
	return id, strings.EqualFold(id.String(), text) && cmp.Or(checkName("", s[2]), checkName("", s[4]), checkName("", s[8]), checkName("", s[10])) == nil
}

// readNATRule reads the load balancer, which has both the tags and the rules.
func (p *Provider) readNATRule(ctx context.Context, id resourceID) (record, error) {
	balancer, _, err := get[armnetwork.LoadBalancer](ctx, p, p.url(id.balancerPath(), p.versions.Network, nil)) //nolint:bodyclose // The pipeline has read and closed it.
	if err != nil {
		return record{}, classify(err)
	}
	for _, rule := range facts.Value(balancer.Properties).InboundNatRules {
		if rule == nil || !strings.EqualFold(facts.Value(rule.Name), id.name) {
			continue
		}
		properties := facts.Value(rule.Properties)
		r := newRecord(id, rule.Name, balancer.Tags, string(facts.Value(properties.ProvisioningState)))
		r.UID = facts.Value(balancer.Properties.ResourceGUID) + "/" + strings.ToLower(id.name)
		r.addHolder(facts.Value(properties.BackendIPConfiguration).ID)
		r.addHolder(facts.Value(properties.BackendAddressPool).ID) // Such a rule serves a whole pool.
		return r, nil
	}
	return record{}, &cleanup.Error{Class: cleanup.NotFound, Message: "the load balancer has no such rule"}
}

// deleteNATRule goes by a read of a moment ago, as no source says that Azure refuses to delete a rule in use.
func (p *Provider) deleteNATRule(ctx context.Context, id resourceID, action cleanup.Action) error {
	if !action.JustRead {
		current, err := p.readNATRule(ctx, id)
		if err := cmp.Or(err, cleanup.Reserve(ctx, 0)); err != nil {
			return err
		}
		for _, text := range current.heldBy {
			holder, _, _ := cutID(text)
			if !slices.ContainsFunc(action.Resource.Holds, func(h graph.Hold) bool { return h.Holder == holder.ref() }) {
				return &cleanup.Error{Class: cleanup.Busy, Message: "it has come into use since it was read"}
			}
		}
	}
	_, err := p.natRules.BeginDelete(ctx, id.group, id.balancer, id.name, nil)
	return err
}
