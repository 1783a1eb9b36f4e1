package openstacksim_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

func TestDeploymentsThatLackSomething(t *testing.T) {
	simulate(t, openstacksim.Config{NoTrunks: true, NoCinder: true, ComputeMicroversion: 60}, func(r rig) {
		r.want("GET "+neutron+"trunks", http.StatusNotFound, "HTTPNotFound")
		r.want("GET "+neutron+"ports", http.StatusOK)
		r.want("GET "+volumes+"detail", http.StatusNotFound, "<h1>")
		r.want("GET "+servers+"detail", http.StatusNotAcceptable, "maximum is 2.60")
		r.want("GET "+openstacksim.ComputePath, http.StatusOK, `"version":"2.60"`)
	})
}

func TestASoftDeletedServerIsReclaimed(t *testing.T) {
	simulate(t, openstacksim.Config{SoftDelete: time.Hour}, func(r rig) {
		server := servers + r.made(r.AddServer(machine()))
		r.want("DELETE "+server, http.StatusNoContent)
		time.Sleep(50 * time.Minute)
		r.want("DELETE "+server, http.StatusNoContent) // The hour starts again.
		time.Sleep(50 * time.Minute)
		r.want("GET "+server, http.StatusOK, "SOFT_DELETED")
		time.Sleep(11 * time.Minute)
		r.wantLeft("disk/data", "nic/given")
	})
}

func TestAnOperatorResetsErrorDeleting(t *testing.T) {
	simulate(t, openstacksim.Config{OperatorResets: time.Hour}, func(r rig) {
		volume := volumes + r.made(r.AddVolume(openstacksim.Volume{Status: "error_deleting"}))
		r.want("DELETE "+volume, http.StatusBadRequest)
		time.Sleep(time.Hour)
		r.want("DELETE "+volume, http.StatusAccepted)
	})
}

func TestOnlyAnAdminSeesAnotherProject(t *testing.T) {
	for admin, status := range map[bool]int{false: http.StatusNotFound, true: http.StatusOK} {
		simulate(t, openstacksim.Config{Admin: admin}, func(r rig) {
			r.want("GET "+neutron+"ports/"+r.made(r.AddPort(openstacksim.Port{Project: "other"})), status)
			r.want("GET "+servers+r.made(r.AddServer(openstacksim.Server{Name: "m", Project: "other"})), status)
			r.want("GET "+servers+"detail", http.StatusOK, `"servers":[]`)
		})
	}
}

func TestPageSize(t *testing.T) {
	simulate(t, openstacksim.Config{PageSize: 1}, func(r rig) {
		r.made(r.AddVolume(openstacksim.Volume{Name: "old", Age: time.Hour}))
		newest := r.made(r.AddVolume(openstacksim.Volume{Name: "new"}))
		r.want("GET "+volumes+"detail?limit=5", http.StatusOK, `"name":"new"`, "marker="+newest)
		r.want("GET "+volumes+"detail?marker="+newest, http.StatusOK, `"name":"old"`)
	})
}

func TestSwitches(t *testing.T) {
	for _, on := range []bool{false, true} {
		either := func(off, set int) int { return map[bool]int{false: off, true: set}[on] }
		says := func(off, set string) string { return map[bool]string{false: off, true: set}[on] }
		simulate(t, openstacksim.Config{
			Config:    cloudsim.Config{RoundTrip: cloudsim.Instant()},
			Latencies: openstacksim.Latencies{DeleteVM: cloudsim.Exactly(10 * time.Second)},
			Switches: openstacksim.Switches{
				DeletedLingers: on, InterruptedBuildReadsActive: on, BoundTrunksCanGo: on, SubportsNameTheirTrunk: on, FiltersMindCase: on,
			},
		}, func(r rig) {
			spec := machine()
			spec.Status = "BUILD"
			server, subport := servers+r.made(r.AddServer(spec)), r.made(r.AddPort(openstacksim.Port{}))
			trunk := r.made(r.AddTrunk(openstacksim.Trunk{Port: "given", Subports: []string{subport}}))

			r.want("GET "+neutron+"ports?name=GIVEN", http.StatusOK, says(`"given"`, `"ports":[]`))
			r.want("GET "+neutron+"ports/"+subport, http.StatusOK, says(`"device_id":""`, `"device_id":"`+trunk))
			r.want("DELETE "+neutron+"trunks/"+trunk, either(http.StatusConflict, http.StatusNoContent))
			r.want("DELETE "+server, http.StatusNoContent)
			r.want("GET "+server, http.StatusOK, says(`task_state":"deleting"`, `"status":"ACTIVE"`))
			time.Sleep(11 * time.Second)
			r.want("GET "+server, either(http.StatusNotFound, http.StatusOK), says("itemNotFound", "DELETED"))
		})
	}
}
