package openstacksim_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

func TestSnapshotShowsHoldersAndAgents(t *testing.T) {
	simulate(t, openstacksim.Config{}, func(r rig) {
		server := r.made(r.AddServer(machine()))
		r.made(r.AddPort(openstacksim.Port{Name: "sub", Tags: []string{"k=v=w", "bare"}}))
		r.made(r.AddTrunk(openstacksim.Trunk{Name: "t", Port: "given", Subports: []string{"sub"}}))
		r.made(r.AddFloatingIP(openstacksim.FloatingIP{Address: "203.0.113.7", Port: "given"}))
		snapshot := r.Snapshot()
		var holds []string
		for _, part := range snapshot.Resources {
			for _, h := range part.Holders {
				holder := snapshot.Resources[slices.IndexFunc(snapshot.Resources, func(r cloudsim.Resource) bool { return r.UID == h.UID })]
				holds = append(holds, fmt.Sprint(holder.Name, ">", part.Name, " ", h.Cascade))
			}
		}
		if want := []string{"m>data false", "m>root true", "given>203.0.113.7 false", "m> true", "m>given false", "t>sub false", "given>t false"}; !slices.Equal(holds, want) {
			r.t.Errorf("the holds are %q, want %q", holds, want)
		}
		if sub, _ := snapshot.Find(cloudsim.NIC, "sub"); !maps.Equal(sub.Tags, map[string]string{"k": "v=w", "bare": ""}) {
			r.t.Errorf("the subport's tags are %v", sub.Tags)
		}

		r.want("DELETE "+servers+server, http.StatusNoContent)
		time.Sleep(time.Minute)
		var ends []string
		for _, removal := range r.Snapshot().Removed {
			ends = append(ends, fmt.Sprint(removal.Kind, " ", removal.By))
		}
		if want := []string{"nic cascade", "vm call", "disk cascade"}; !slices.Equal(ends, want) {
			r.t.Errorf("the removals are %q, want %q", ends, want)
		}
	})
}

func TestEventsFromOutside(t *testing.T) {
	simulate(t, openstacksim.Config{}, func(r rig) {
		r.made(r.AddServer(machine()))
		r.made(r.AttachVolume("m", openstacksim.VolumeAttachment{New: openstacksim.Volume{Name: "doomed"}, DeleteOnTermination: true}))
		r.must(r.Detach(r.made(r.AttachVolume("m", openstacksim.VolumeAttachment{New: openstacksim.Volume{Name: "saved"}, DeleteOnTermination: true}))))
		address := r.made(r.AddFloatingIP(openstacksim.FloatingIP{Address: "203.0.113.7"}))
		port := r.made(r.AttachPort("m", openstacksim.PortAttachment{ByNova: true}))
		r.must(r.AssociateFloatingIP(address, port))
		r.want("GET "+neutron+"floatingips/"+address, http.StatusOK, port)

		r.must(r.Evict("m", cloudsim.EvictDelete))
		r.wantLeft("disk/data", "disk/saved", "ip/203.0.113.7", "nic/given")
		r.want("GET "+neutron+"floatingips/"+address, http.StatusOK, `"port_id":null`)
	})
}

func TestABadSeedLeavesNothing(t *testing.T) {
	simulate(t, openstacksim.Config{}, func(r rig) {
		for i, spoil := range []func(*openstacksim.Server){
			func(s *openstacksim.Server) { s.Name = "" },
			func(s *openstacksim.Server) { s.Age = -1 },
			func(s *openstacksim.Server) { s.Status = "SOFT_DELETED" },
			func(s *openstacksim.Server) { s.Metadata = map[string]string{"a/b": ""} },
			func(s *openstacksim.Server) { s.Ports[1].ID = "missing" },
			func(s *openstacksim.Server) { s.Volumes[1].New.Status = "error" },
		} {
			spec := machine()
			spoil(&spec)
			if _, err := r.AddServer(spec); err == nil {
				r.t.Errorf("bad server %d was seeded", i)
			}
		}
		r.wantLeft()
	})
}
