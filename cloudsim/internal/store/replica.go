package store

import (
	"strconv"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// Replica is a table that learns of changes late, as the read side of an
// eventually consistent API does. It never goes back to an older value.
type Replica[V any] struct {
	*Table[V]
	kernel   *kernel.Kernel
	versions map[string]*versions
}

type versions struct{ sent, applied int }

// NewReplica returns an empty replica. See [NewTable] for keys.
func NewReplica[V any](k *kernel.Kernel, keys func(V) []string) *Replica[V] {
	return &Replica[V]{Table: NewTable(keys), kernel: k, versions: map[string]*versions{}}
}

// Publish puts a value after a draw from lag. The first value of an identifier
// arrives at once: how long a new resource stays hidden is the cloud's own rule.
func (r *Replica[V]) Publish(id string, value V, lag cloudsim.Span) {
	r.send(id, lag, func() { r.Put(id, value) })
}

// Withdraw deletes a value after a draw from lag.
func (r *Replica[V]) Withdraw(id string, lag cloudsim.Span) {
	r.send(id, lag, func() { r.Delete(id) })
}

func (r *Replica[V]) send(id string, lag cloudsim.Span, change func()) {
	v, known := r.versions[id]
	if !known {
		v = &versions{}
		r.versions[id] = v
	}
	v.sent++
	version := v.sent
	apply := func() {
		if version > v.applied {
			v.applied = version
			change()
		}
	}
	if delay := r.kernel.Draw(lag, "replica", id, strconv.Itoa(version)); known && delay > 0 {
		r.kernel.After(delay, apply)
		return
	}
	apply()
}
