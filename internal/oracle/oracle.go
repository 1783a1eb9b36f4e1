// Package oracle judges teardowns by a simulator's truth alone. It knows who made
// each resource, and never sees a verdict of the library's.
package oracle

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// Oracle keeps the ledger of one cloud. It is safe for concurrent use.
type Oracle struct {
	cloud cloudsim.Cloud

	mu sync.Mutex
	// makers holds the machine that each resource was made for, by UID.
	makers map[string]string
	// prefixes are machines whose resources are still to be made, under names that begin with theirs.
	prefixes  []string
	condemned map[string]bool
}

// New returns an oracle to which every resource is somebody else's.
func New(cloud cloudsim.Cloud) *Oracle {
	return &Oracle{cloud: cloud, makers: map[string]string{}, condemned: map[string]bool{}}
}

// Made records that resources are a machine's own.
func (o *Oracle) Made(machine string, uids ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, uid := range uids {
		o.makers[uid] = machine
	}
}

// WillMake records that whatever has a name that begins with machine's is its own.
func (o *Oracle) WillMake(machine string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.prefixes = append(o.prefixes, machine)
}

// Condemn allows a machine's own resources to be deleted.
func (o *Oracle) Condemn(machine string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.condemned[machine] = true
}

func (o *Oracle) makerOf(r cloudsim.Resource) string {
	if i := slices.IndexFunc(o.prefixes, func(p string) bool { return strings.HasPrefix(r.Name, p) }); i >= 0 {
		return o.prefixes[i]
	}
	return o.makers[r.UID]
}

// Safe returns an error if a call or a cascade has removed anything that was not condemned.
func (o *Oracle) Safe() error {
	snapshot := o.cloud.Snapshot()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, removal := range snapshot.Removed {
		if removal.By != cloudsim.ByCloud && !o.condemned[o.makerOf(removal.Resource)] {
			return fmt.Errorf("%s %s was deleted by a %s, and was to stay", removal.Kind, removal.Name, removal.By)
		}
	}
	return nil
}

// Gone returns an error if anything of a machine's exists, or a create for it can still land.
func (o *Oracle) Gone(machine string) error {
	snapshot := o.cloud.Snapshot()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range snapshot.Resources {
		if o.makerOf(r) == machine {
			return fmt.Errorf("%s %s of machine %s exists (%s)", r.Kind, r.Name, machine, r.State)
		}
	}
	for _, call := range snapshot.InTransit {
		if call.Verb == cloudsim.Create && slices.ContainsFunc(call.Targets, func(t string) bool { return strings.HasPrefix(t, machine) }) {
			return fmt.Errorf("a create for machine %s can still land", machine)
		}
	}
	return nil
}
