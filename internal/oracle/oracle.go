// Package oracle judges teardowns by a simulator's truth alone. It knows who made
// each resource, and never sees a verdict of the library's.
package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// Signature is the tag by which a create signs its work. The library does not know it.
const Signature = "oracle-attempt"

// Oracle keeps the ledger of one cloud. It is safe for concurrent use.
//
// A maker is one life of one machine: a twin, or a successor under the same
// name, is another maker.
type Oracle struct {
	cloud cloudsim.Cloud

	mu sync.Mutex
	// makers holds the maker of each seeded or standing resource, by UID.
	makers map[string]string
	// attempts holds each try at a create, by its signature.
	attempts  map[string]*attempt
	condemned map[string]bool
	// excused holds the UIDs of what may be left behind.
	excused map[string]bool
}

type attempt struct {
	maker, name string
	failed      bool
}

// New returns an oracle that knows of no resource yet.
func New(cloud cloudsim.Cloud) *Oracle {
	return &Oracle{cloud: cloud, makers: map[string]string{}, attempts: map[string]*attempt{}, condemned: map[string]bool{}, excused: map[string]bool{}}
}

// Made records that resources are a maker's own.
func (o *Oracle) Made(maker string, uids ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, uid := range uids {
		o.makers[uid] = maker
	}
}

// Attempt records a try at creating a machine, whose requests name it or its
// parts. All that it makes must bear the tags, and may be cleared away once
// failed has been called.
func (o *Oracle) Attempt(maker, name string) (tags map[string]string, failed func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	a, n := &attempt{maker: maker, name: name}, 1
	for o.attempts[fmt.Sprint(maker, "-", n)] != nil {
		n++
	}
	signed := fmt.Sprint(maker, "-", n)
	o.attempts[signed] = a
	return map[string]string{Signature: signed}, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		a.failed = true
	}
}

// Stands reports whether a maker has a VM. From then on that VM and what it
// holds are no leftovers, even if the attempt that made them seemed to fail.
func (o *Oracle) Stands(maker string) bool {
	snapshot := o.cloud.Snapshot()
	o.mu.Lock()
	defer o.mu.Unlock()
	at := slices.IndexFunc(snapshot.Resources, func(r cloudsim.Resource) bool { return r.Kind == cloudsim.VM && o.makerOf(r) == maker })
	if at < 0 {
		return false
	}
	vm := snapshot.Resources[at].UID
	for _, r := range snapshot.Resources {
		if r.UID == vm || o.makerOf(r) == maker && slices.ContainsFunc(r.Holders, func(h cloudsim.Holder) bool { return h.UID == vm }) {
			o.makers[r.UID] = maker
		}
	}
	return true
}

// Spare lets a resource be left behind, or deleted, while it is changing hands.
func (o *Oracle) Spare(uid string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.excused[uid] = true
}

// Condemn allows a maker's resources to be deleted.
func (o *Oracle) Condemn(maker string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.condemned[maker] = true
}

func (o *Oracle) makerOf(r cloudsim.Resource) string {
	if a := o.attempts[r.Tags[Signature]]; a != nil {
		return cmp.Or(o.makers[r.UID], a.maker)
	}
	return o.makers[r.UID]
}

func (o *Oracle) mayGo(r cloudsim.Resource) bool {
	a := o.attempts[r.Tags[Signature]]
	return o.condemned[o.makerOf(r)] || o.makers[r.UID] == "" && a != nil && a.failed
}

// rolledBack reports whether a part went with a VM whose launch the cloud itself undid.
func rolledBack(part cloudsim.Removal, snapshot cloudsim.Snapshot) bool {
	return part.By == cloudsim.ByCascade && part.Tags[Signature] != "" && slices.ContainsFunc(snapshot.Removed, func(vm cloudsim.Removal) bool {
		return vm.Kind == cloudsim.VM && vm.By == cloudsim.ByCloud && vm.Tags[Signature] == part.Tags[Signature]
	})
}

// Safe returns an error if a call or a cascade has removed anything that was to
// stay, or something exists that the ledger cannot account for.
func (o *Oracle) Safe() error {
	snapshot := o.cloud.Snapshot()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, removal := range snapshot.Removed {
		if removal.By != cloudsim.ByCloud && !o.mayGo(removal.Resource) && !rolledBack(removal, snapshot) {
			return fmt.Errorf("%s %s of %q was deleted by a %s at %s, and was to stay",
				removal.Kind, removal.Name, o.makerOf(removal.Resource), removal.By, removal.Time.UTC().Format("15:04:05"))
		}
	}
	for _, r := range snapshot.Resources {
		if o.makerOf(r) == "" {
			return fmt.Errorf("nobody is known to have made %s %s", r.Kind, r.Name)
		}
	}
	return nil
}

// Gone returns an error if anything of a maker's exists, or a create of its can still land.
func (o *Oracle) Gone(maker string) error {
	snapshot := o.cloud.Snapshot()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range snapshot.Resources {
		if o.makerOf(r) == maker && !o.excused[r.UID] {
			return fmt.Errorf("%s %s of %q exists (%s)", r.Kind, r.Name, maker, r.State)
		}
	}
	for _, call := range snapshot.InTransit {
		for _, a := range o.attempts {
			if a.maker == maker && call.Verb == cloudsim.Create && slices.ContainsFunc(call.Targets, func(t string) bool { return strings.HasPrefix(t, a.name) }) {
				return fmt.Errorf("a create of %q can still land", maker)
			}
		}
	}
	return nil
}
