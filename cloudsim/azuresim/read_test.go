package azuresim_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
)

func (w *world) listNICs() (names []string, emptyPages int) {
	for pager := w.nics.NewListPager(group, nil); pager.More(); {
		page := must(pager.NextPage(w.Context()))
		if len(page.Value) == 0 && page.NextLink != nil {
			emptyPages++
		}
		for _, nic := range page.Value {
			names = append(names, *nic.Name)
		}
	}
	return names, emptyPages
}

func TestPaging(t *testing.T) {
	simulate(t, azuresim.Config{PageSize: 2}, func(w *world) {
		var want []string
		for i := range 41 {
			want = append(want, must(w.AddNIC(azuresim.NIC{Name: fmt.Sprintf("nic-%02d", i)})).Name)
		}
		got, emptyPages := w.listNICs()
		equal(w, "names", fmt.Sprint(got), fmt.Sprint(want))
		equal(w, "some page is empty", emptyPages > 0, true)
		equal(w, "calls", len(w.Calls()), 21+emptyPages)
	})
}

func TestStaleReads(t *testing.T) {
	stale := azuresim.Staleness{
		ReadMissesNew: cloudsim.Exactly(10 * time.Second), ReadShowsDeleted: cloudsim.Exactly(10 * time.Second),
		ListMissesNew: cloudsim.Exactly(20 * time.Second), ListShowsDeleted: cloudsim.Exactly(20 * time.Second),
	}
	simulate(t, azuresim.Config{Staleness: stale}, func(w *world) {
		thenSees := func(inGet, inList bool) {
			w.Helper()
			names, _ := w.listNICs()
			equal(w, "in the list", len(names) == 1, inList)
			equal(w, "in a GET", w.send(http.MethodGet, nicPath+"nic", "").status == 200, inGet)
			time.Sleep(10 * time.Second)
		}
		must(w.putNIC("nic", newNIC("")))
		thenSees(false, false)
		thenSees(true, false)
		thenSees(true, true)
		w.ok(w.deleteNIC())
		w.untilGone(cloudsim.NIC, "nic")
		w.answers(w.send(http.MethodDelete, nicPath+"nic", ""), 204, "")
		thenSees(true, true)
		thenSees(false, true)
		thenSees(false, false)
	})
}

func TestASuccessorHasANewIdentity(t *testing.T) {
	run(t, func(w *world) {
		identities := func() []string {
			w.machine(true)
			return []string{*w.vm().Properties.VMID, *w.disk("os").Properties.UniqueID, *w.nic().Properties.ResourceGUID, *w.ip().Properties.ResourceGUID}
		}
		first := identities()
		w.ok(w.Evict("vm", cloudsim.EvictDelete))
		settle()
		all := slices.Concat(first, identities())
		slices.Sort(all)
		equal(w, "identities", len(slices.Compact(all)), 8)
	})
}

func TestARunReplaysWhateverTheOrderOfCalls(t *testing.T) {
	ends := func(seed uint64, names ...string) map[string]string {
		removed := map[string]string{}
		simulate(t, azuresim.Config{Config: cloudsim.Config{Seed: seed}}, func(w *world) {
			for _, name := range names {
				must(w.AddNIC(azuresim.NIC{Name: name}))
				must(w.AddVM(azuresim.VM{Name: name, NICs: []azuresim.Ref{{Name: name, Cascade: true}}, OSDisk: azuresim.VMDisk{Cascade: true}}))
			}
			var wg sync.WaitGroup
			for _, name := range names {
				wg.Go(func() { must(w.vms.BeginDelete(w.Context(), group, name, nil)) })
			}
			wg.Wait()
			settle()
			for _, r := range w.Snapshot().Removed {
				removed[r.ID] = r.UID + r.Time.String()
			}
		})
		return removed
	}
	first := ends(1, "a", "b", "c")
	if len(first) != 9 || !maps.Equal(first, ends(1, "c", "a", "b")) || maps.Equal(first, ends(2, "a", "b", "c")) {
		t.Errorf("the run does not follow from the seed alone: %v", first)
	}
}

func BenchmarkGetAmongTenThousand(b *testing.B) {
	sim := azuresim.New(azuresim.Config{Config: cloudsim.Config{RoundTrip: cloudsim.Instant()}, NoRateLimits: true})
	for i := range 10_000 {
		name := fmt.Sprint("m", i)
		must(sim.AddNIC(azuresim.NIC{Name: name}))
		must(sim.AddVM(azuresim.VM{Name: name, NICs: []azuresim.Ref{{Name: name}}}))
	}
	request := must(http.NewRequestWithContext(b.Context(), http.MethodGet, azuresim.Endpoint+vmPath+"m5000?api-version=1", nil))
	for b.Loop() {
		response, err := sim.RoundTrip(request)
		if err != nil {
			b.Fatal(err)
		}
		_ = response.Body.Close()
	}
}
