package mcm

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
)

// pauses spares the cloud the passes that are not due. A driver cannot tell MCM
// when to come back, so until then it gets the last answer again.
type pauses struct {
	mu      sync.Mutex
	current map[pauseKey]pause
}

// pauseKey is a digest of a request. Another secret or class ends the pause.
type pauseKey [sha256.Size]byte

type pause struct {
	until  time.Time
	answer error
}

func pauseKeyOf(request *driver.DeleteMachineRequest) pauseKey {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %q", request.Machine.UID, request.Machine.Spec.ProviderID)
	if request.MachineClass != nil {
		fmt.Fprintf(digest, " %q", request.MachineClass.ProviderSpec.Raw)
	}
	if request.Secret != nil {
		fmt.Fprintf(digest, " %q", request.Secret.Data) // fmt sorts the keys.
	}
	return pauseKey(digest.Sum(nil))
}

// answer returns nil if a pass is due.
func (p *pauses) answer(key pauseKey) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if current := p.current[key]; time.Now().Before(current.until) {
		return current.answer
	}
	delete(p.current, key)
	return nil
}

func (p *pauses) begin(key pauseKey, wait time.Duration, answer error) {
	// The call that comes nearest to the time gets the pass.
	if wait -= time.Duration(machineutils.ShortRetry) / 2; wait <= 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		p.current = map[pauseKey]pause{}
	}
	now := time.Now()
	maps.DeleteFunc(p.current, func(_ pauseKey, old pause) bool { return now.After(old.until) })
	p.current[key] = pause{now.Add(wait), answer}
}
