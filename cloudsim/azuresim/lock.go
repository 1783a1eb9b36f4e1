package azuresim

import (
	"net/http"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// LockLevel says what a management lock forbids.
type LockLevel string

// The levels.
const (
	CanNotDelete LockLevel = "CanNotDelete" // deletes
	ReadOnly     LockLevel = "ReadOnly"     // every write
)

type lock struct{ level LockLevel }

// Lock puts a management lock on a scope: the ARM ID of a resource, a resource
// group or the subscription, or the bare name of a resource group. The function
// that it returns removes the lock, which takes effect after [Latencies.Unlock].
func (s *Sim) Lock(scope string, level LockLevel) (unlock func(), err error) {
	added := &lock{level: level}
	var key string
	err = s.change("locking "+scope, func(c *cloud) *problem {
		if level != CanNotDelete && level != ReadOnly {
			return invalid("level", "The lock level '%s' is invalid.", level)
		}
		var ok bool
		if key, ok = c.scopeKey(scope); !ok {
			return newProblem(http.StatusNotFound, "NotFound", "The scope does not exist.")
		}
		c.locks[key] = append(c.locks[key], added)
		return nil
	})
	if err != nil {
		return nil, err
	}
	c := s.cloud
	return func() {
		c.kernel.Do(func() {
			// A removed lock goes on refusing for a while: microsoft/AzureTRE#4664.
			c.kernel.After(c.kernel.Draw(c.config.Latencies.Unlock, "unlock", key), func() {
				c.locks[key] = slices.DeleteFunc(c.locks[key], func(l *lock) bool { return l == added })
			})
		})
	}, nil
}

// scopeKey reports whether a scope exists, and gives its key among the locks.
func (c *cloud) scopeKey(scope string) (string, bool) {
	if !strings.HasPrefix(scope, "/") {
		scope = armID{subscription: c.config.Subscription, group: scope}.groupPath()
	}
	segments := split(scope)
	if v, ok := match(segments, "subscriptions", "*"); ok {
		return strings.ToLower(armID{subscription: v[0]}.subscriptionPath()), strings.EqualFold(v[0], c.config.Subscription)
	}
	if v, ok := match(segments, "subscriptions", "*", "resourceGroups", "*"); ok {
		id := armID{subscription: v[0], group: v[1]}
		return id.key(), c.group(id) != nil
	}
	id, rest, ok := cutID(segments)
	return id.key(), ok && len(rest) == 0 && c.find(id) != nil
}

// checkLocks applies the locks on a resource and on the scopes above it:
// lock-resources.md; wording from hashicorp/terraform-provider-azurerm#17478.
func (c *cloud) checkLocks(id armID, verb cloudsim.Verb) *problem {
	if !verb.Writes() || len(c.locks) == 0 {
		return nil
	}
	forbids := func(l *lock) bool { return verb == cloudsim.Delete || l.level == ReadOnly }
	var locked []string
	for _, scope := range slices.Compact([]string{id.subscriptionPath(), id.groupPath(), id.String()}) {
		if slices.ContainsFunc(c.locks[strings.ToLower(scope)], forbids) {
			locked = append(locked, strings.Replace(scope, "/resourceGroups/", "/resourcegroups/", 1))
		}
	}
	if len(locked) == 0 {
		return nil
	}
	action := "write"
	if verb == cloudsim.Delete {
		action = "delete"
	}
	return gatewayProblem(http.StatusConflict, "ScopeLocked",
		"The scope '%s' cannot perform %s operation because following scope(s) are locked: '%s'. Please remove the lock and try again.",
		id, action, strings.Join(locked, ","))
}
