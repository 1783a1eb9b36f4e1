package realopenstack

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/providers/providertest"
)

// firsts tells whether something comes up for the first time.
type firsts struct{ seen sync.Map }

func (f *firsts) is(what string) bool {
	_, again := f.seen.LoadOrStore(what, true)
	return !again
}

func TestTheReplyToEachCallIsLost(t *testing.T) {
	p := begin(t)
	server, persistent := p.whole(worker)
	var first firsts
	var lost atomic.Int64
	p.proxy.add(func(call providertest.Call, _ http.ResponseWriter, forward func()) bool {
		if !first.is(call.Name) {
			return false
		}
		forward()
		lost.Add(1)
		return breakConnection()
	})
	p.tearDown(p.engine(), withID(mcmMachine(worker), server), persistent)
	t.Logf("%d replies of %d were lost", lost.Load(), len(p.proxy.Calls()))
}

// crashing runs an engine until dies says so, and reports whether it did. dies can
// first send the call on. Nothing that the dead engine has sent since gets through.
func (p *project) crashing(m cleanup.Machine, dies func(call providertest.Call, forward func()) bool) (crashed bool) {
	ctx, crash := context.WithTimeout(p.ctx, patience)
	defer crash()
	var oneAtATime sync.Mutex
	defer p.proxy.add(func(call providertest.Call, _ http.ResponseWriter, forward func()) bool {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if crashed = crashed || dies(call, forward); crashed {
			crash()
			return breakConnection()
		}
		return false
	})()
	result, err := p.engine().Run(ctx, m)
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	if !crashed && !result.Done {
		p.t.Fatalf("the teardown ends %v, %v", result, err)
	}
	return crashed
}

// One machine bears them all: a process dies at each read that is new, and before and after each write.
func TestACrashAtEachCall(t *testing.T) {
	p := begin(t)
	server, persistent := p.whole(worker)
	var first firsts
	crashes := 0
	for p.crashing(withID(mcmMachine(worker), server), func(call providertest.Call, forward func()) bool {
		if first.is("before " + call.Name) {
			return true
		}
		after := call.Writes && first.is("after "+call.Name)
		if after {
			forward()
		}
		return after
	}) {
		crashes++
	}
	p.wantLeft(persistent)
	t.Logf("%d crashes in %d calls", crashes, len(p.proxy.Calls()))
}

// Here each crash has a machine of its own, and the process before it has all its memory.
func TestOneCrashAfterEachWrite(t *testing.T) {
	if !full() {
		t.Skip("FULL is not 1")
	}
	t.Parallel()
	crashAfter := func(p *project, n int) (writes int) {
		server, persistent := p.whole(worker)
		m := withID(mcmMachine(worker), server)
		p.crashing(m, func(call providertest.Call, forward func()) bool {
			if !call.Writes {
				return false
			}
			if writes++; writes == n {
				forward()
			}
			return writes == n
		})
		p.tearDown(p.engine(), m, persistent)
		return writes
	}
	for n := range crashAfter(newProject(t), 0) {
		t.Run(fmt.Sprint(n+1), func(t *testing.T) { crashAfter(begin(t), n+1) })
	}
}
