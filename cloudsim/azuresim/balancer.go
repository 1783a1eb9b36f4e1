package azuresim

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// NATRule is the kind of a load balancer's inbound NAT rule, and of calls about a load
// balancer. A snapshot holds the rules, and leaves the load balancer out.
const NATRule cloudsim.Kind = "inbound-nat-rule"

const balancerType = networkProvider + "/loadBalancers"

// LoadBalancer describes a load balancer to seed, in the resource group of the [Config].
// It can be read, and its rules deleted.
type LoadBalancer struct {
	Name            string
	Tags            map[string]string
	InboundNATRules []string
}

type balancer struct {
	// record has its tags, and the one operation that it runs at a time.
	record
	path string
	// rules are by lower-case name.
	rules map[string]*natRule
}

type natRule struct{ name, uid, state string }

// AddLoadBalancer adds a load balancer at once, and returns its rules.
func (s *Sim) AddLoadBalancer(spec LoadBalancer) (rules []cloudsim.Resource, err error) {
	err = s.change("adding load balancer "+spec.Name, func(c *cloud) *problem {
		id := c.named(NATRule, "", spec.Name)
		b := &balancer{record: c.newRecord(id, c.config.Location, spec.Tags), path: id.sibling(balancerType + "/" + spec.Name), rules: map[string]*natRule{}}
		key := strings.ToLower(b.path)
		if c.balancers[key] != nil {
			return newProblem(http.StatusConflict, "Conflict", "The resource exists already.")
		}
		if p := cmp.Or(checkName(id), checkTags(spec.Tags)); p != nil {
			return p
		}
		b.uid, c.balancers[key] = c.kernel.FreshUUID("resource", key), b
		for _, name := range spec.InboundNATRules {
			b.rules[strings.ToLower(name)] = &natRule{name, c.kernel.FreshUUID("resource", key+name), succeeded}
			rules = append(rules, c.describeRule(b, b.rules[strings.ToLower(name)]))
		}
		return nil
	})
	return rules, err
}

func (b *balancer) ruleID(rule *natRule) string { return b.path + "/inboundNatRules/" + rule.name }

// userOfRule returns the NIC and the name of its configuration that refer to a rule, if one does.
func (c *cloud) userOfRule(b *balancer, rule *natRule) (*nic, string) {
	for _, r := range c.group(b.id).shelves[cloudsim.NIC].existing() {
		n, _ := r.(*nic)
		for _, config := range n.configs {
			if slices.ContainsFunc(config.settings.InboundNATRules, func(r reference) bool { return strings.EqualFold(r.ID, b.ruleID(rule)) }) {
				return n, config.name
			}
		}
	}
	return nil, ""
}

func (c *cloud) describeRule(b *balancer, rule *natRule) cloudsim.Resource {
	described := cloudsim.Resource{Kind: NATRule, Name: rule.name, ID: b.ruleID(rule), UID: rule.uid, State: rule.state, Created: b.created}
	if n, _ := c.userOfRule(b, rule); n != nil {
		described.Holders = []cloudsim.Holder{{UID: n.uid}}
	}
	return described
}

func (c *cloud) natRules() (all []cloudsim.Resource) {
	for _, b := range c.balancers {
		if c.group(b.id) == nil {
			continue // It went with its group.
		}
		for _, rule := range b.rules {
			all = append(all, c.describeRule(b, rule))
		}
	}
	return all
}

func (c *cloud) balancerEndpoint(r *kernel.Request, segments []string) (endpoint, bool) {
	const length = 8
	v, ok := match(segments[:min(length, len(segments))], "subscriptions", "*", "resourceGroups", "*", "providers", networkProvider, "loadBalancers", "*")
	if !ok {
		return endpoint{}, false
	}
	e := endpoint{id: armID{subscription: v[0], group: v[1], kind: NATRule}, searchesFor: v[2]}
	key := strings.ToLower(e.id.sibling(balancerType + "/" + v[2]))
	if len(segments) == length {
		e.verb, e.action = cloudsim.Read, balancerType+"/read"
		e.serve = func(r *request) (kernel.Response, *problem) { return c.getBalancer(r, c.balancers[key], v[2]) }
		return e, r.Method == http.MethodGet
	}
	rule, ok := match(segments[length:], "inboundNatRules", "*")
	if !ok {
		return e, false
	}
	e.verb, e.action, e.searchesFor = cloudsim.Delete, balancerType+"/inboundNatRules/delete", rule[0]
	e.serve = func(r *request) (kernel.Response, *problem) {
		return c.deleteRule(r, c.balancers[key], strings.ToLower(rule[0]))
	}
	return e, r.Method == http.MethodDelete
}

type ruleBody struct {
	envelope
	Properties struct {
		ProvisioningState string     `json:"provisioningState"`
		Backend           *reference `json:"backendIPConfiguration,omitempty"`
	} `json:"properties"`
}

func (c *cloud) getBalancer(r *request, b *balancer, name string) (kernel.Response, *problem) {
	if b == nil {
		return kernel.Response{}, gatewayProblem(http.StatusNotFound, "ResourceNotFound",
			"The Resource '%s/%s' under resource group '%s' was not found.", balancerType, name, r.id.group)
	}
	var body struct {
		envelope
		Properties struct {
			ProvisioningState string     `json:"provisioningState"`
			ResourceGUID      string     `json:"resourceGuid"`
			Rules             []ruleBody `json:"inboundNatRules"`
		} `json:"properties"`
	}
	body.envelope = envelope{Name: b.id.name, ID: b.path, Type: balancerType, Location: b.location, Tags: b.tags, Etag: b.etag()}
	body.Properties.ProvisioningState, body.Properties.ResourceGUID = b.state, b.uid
	for _, key := range slices.Sorted(maps.Keys(b.rules)) {
		rule := b.rules[key]
		entry := ruleBody{envelope: envelope{Name: rule.name, ID: b.ruleID(rule), Type: balancerType + "/inboundNatRules"}}
		entry.Properties.ProvisioningState = rule.state
		if n, config := c.userOfRule(b, rule); n != nil {
			entry.Properties.Backend = refer(c.spell(&b.record, n.id) + "/ipConfigurations/" + config)
		}
		body.Properties.Rules = append(body.Properties.Rules, entry)
	}
	return reply(http.StatusOK, body), nil
}

// deleteRule takes a rule that is in use too. No source says that Azure refuses, and this is the harder case for a client.
func (c *cloud) deleteRule(r *request, b *balancer, key string) (kernel.Response, *problem) {
	if b == nil || b.rules[key] == nil {
		return reply(http.StatusNoContent, nil), nil
	}
	if p := c.checkIdle(r, &b.record); p != nil {
		return kernel.Response{}, p
	}
	rule, w := b.rules[key], c.plainWork(r, updating, c.config.Latencies.DeleteIP)
	w.settle = func(outcome *problem) *problem {
		if rule.state = failed; outcome == nil {
			c.kernel.Removed(c.describeRule(b, rule), cloudsim.ByCall, false)
			delete(b.rules, key)
		}
		return outcome
	}
	rule.state = deleting
	return c.accepted(r, c.begin(r, &b.record, w)), nil
}
