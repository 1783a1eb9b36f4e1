package openstacksim_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

func TestFailedOperations(t *testing.T) {
	simulate(t, openstacksim.Config{}, func(r rig) {
		server, volume := servers+r.made(r.AddServer(machine())), volumes+r.made(r.AddVolume(openstacksim.Volume{Name: "free"}))
		port := neutron + "ports/" + r.made(r.AddPort(openstacksim.Port{Name: "free"}))
		r.Inject(cloudsim.Fault{FailOperation: cloudsim.Internal()})
		r.want("DELETE "+server, http.StatusNoContent)
		r.want("DELETE "+volume, http.StatusAccepted)
		r.want("DELETE "+port, http.StatusInternalServerError, "NeutronError") // Neutron has no later work to fail.
		time.Sleep(time.Minute)
		r.want("GET "+server, http.StatusOK, `"status":"ERROR"`, `task_state":null`)
		r.want("GET "+volume, http.StatusOK, "error_deleting")
		r.wantLeft("disk/data", "disk/free", "disk/root", "nic/free", "nic/given", "vm/m")
	})
}

func TestNoEffect(t *testing.T) {
	simulate(t, openstacksim.Config{}, func(r rig) {
		server, volume := servers+r.made(r.AddServer(openstacksim.Server{Name: "m"})), volumes+r.made(r.AddVolume(openstacksim.Volume{Name: "v"}))
		port := neutron + "ports/" + r.made(r.AddPort(openstacksim.Port{Name: "p"}))
		r.Inject(cloudsim.Fault{NoEffect: true})
		r.want("PUT "+port+"/tags/a", http.StatusCreated)
		r.want("DELETE "+server, http.StatusNoContent)
		r.want("DELETE "+volume, http.StatusAccepted)
		r.want("DELETE "+port, http.StatusNoContent)
		time.Sleep(time.Hour)
		r.want("GET "+port, http.StatusOK, `"tags":[]`)
		r.wantLeft("disk/v", "nic/p", "vm/m")
	})
}

func TestWhatIsNotModelledIsRefused(t *testing.T) {
	simulate(t, openstacksim.Config{}, func(r rig) {
		for _, line := range []string{
			"GET " + neutron + "routers", "GET " + servers + "detail?all_tenants=1", "DELETE " + volumes + "x?cascade=true",
			"POST " + servers + `x/action {"shelve":null}`, "POST " + servers + "x/action [", "POST " + neutron + `ports {"port":{"qos_policy_id":"x"}}`,
		} {
			r.want(line, http.StatusNotImplemented, "does not model")
		}
		for _, call := range r.Calls() {
			if !call.Unknown {
				r.t.Errorf("%s is not logged as unknown", call.Operation)
			}
		}
	})
}
