package cleanup

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// forgetAfter is how long a machine that nobody asks about is remembered.
const forgetAfter = time.Hour

// memory is what an engine and its views share.
type memory struct {
	mu       sync.Mutex
	machines map[machineKey]*record
	tidied   time.Time
}

type machineKey struct{ scope, owner, name string }

// record is the memory of one machine.
type record struct {
	key machineKey
	// turn is held for a pass, so that two callers do not send the same calls.
	// It is a channel so that the wait can end with a context.
	turn chan struct{}
	// histories is guarded by turn. Requests that mean different resources by
	// one name have one each: what one showed to be owned proves nothing to another.
	histories map[string]*history

	// These are guarded by memory.mu.
	users   int
	touched time.Time
}

// open returns the machine's record, which stays in memory until it is closed.
func (m *memory) open(key machineKey, now time.Time) *record {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now.Sub(m.tidied) > forgetAfter/4 {
		m.tidied = now
		for key, r := range m.machines {
			if r.users == 0 && now.Sub(r.touched) > forgetAfter {
				delete(m.machines, key)
			}
		}
	}
	r := m.machines[key]
	if r == nil {
		r = &record{key: key, turn: make(chan struct{}, 1), histories: map[string]*history{}}
		m.machines[key] = r
	}
	r.users++
	return r
}

func (m *memory) close(r *record, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.users--
	r.touched = now
	if r.users == 0 && len(r.histories) == 0 {
		delete(m.machines, r.key)
	}
}

// withTurn runs f as the machine's only pass.
func (e *Engine) withTurn(ctx context.Context, m Machine, f func(*record)) error {
	r := e.memory.open(machineKey{e.scope.Key, m.Owner.id(), m.Name}, e.clock.Now())
	defer func() { e.memory.close(r, e.clock.Now()) }()
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case r.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-r.turn }()
	f(r)
	return nil
}

// meaning identifies which resources a request means by the machine's name.
func (m Machine) meaning() string {
	return fmt.Sprintf("%q %q %q %v %v", m.Owner.Convention, m.ProviderID, m.Expect, m.AllInstances, m.NothingRetained)
}

// history returns the history of m's teardown, or a new one that is not yet stored.
func (r *record) history(m Machine, now time.Time) *history {
	if h, ok := r.histories[m.meaning()]; ok {
		return h
	}
	return newHistory(now)
}
