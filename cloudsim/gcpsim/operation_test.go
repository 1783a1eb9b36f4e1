package gcpsim_test

import (
	"fmt"
	"testing"
	"time"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
)

func TestRequestIDs(t *testing.T) {
	bothWays(t, "RequestIDsSpanTargets", gcpsim.Config{}, func(w world, on bool) {
		const first, second = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
		remove := func(name, id string) (*compute.Operation, error) {
			return w.instances.Delete(w.Context(), &computepb.DeleteInstanceRequest{Project: project, Zone: zone, Instance: name, RequestId: &id})
		}
		w.add(gcpsim.Instance{Name: "m"})
		w.add(gcpsim.Instance{Name: "n"})
		w.equal("the zero UUID", reason(remove("m", "00000000-0000-0000-0000-000000000000")), invalid)
		heal := w.sim.Inject(cloudsim.Fault{FailOperation: cloudsim.Internal()})
		op := must(remove("m", first))
		heal()
		w.equal("echo", op.Proto().GetClientOperationId(), first)
		w.equal("repeat", must(remove("m", first)).Name(), op.Name())
		time.Sleep(2 * time.Minute)
		w.equal("the failure replays", w.outcome(remove("m", first)), "500 INTERNAL_ERROR")
		w.equal("a new ID", w.outcome(remove("m", second)), "")
		w.equal("replayed for another instance", must(remove("n", first)).Name() == op.Name(), on)
	})
}

func TestOperationsExpire(t *testing.T) {
	simulate(t, gcpsim.Config{}, func(w world) {
		w.add(gcpsim.Instance{Name: "m"})
		w.add(gcpsim.Instance{Name: "mm", Deleting: true})
		op := must(w.delete("m"))
		w.equal("the client's own wait", op.Wait(w.Context()), nil)
		w.equal("a poll", cloudsim.All(cloudsim.On(cloudsim.Poll), cloudsim.Target("m"))(w.lastCall()), true)
		for _, filter := range []string{
			`targetLink eq ".*/instances/m"`,
			`(operationType="delete") AND (targetLink="` + zoneLink + `/instances/m")`,
			fmt.Sprint("targetId = ", op.Proto().GetTargetId()),
		} {
			w.equal(filter, len(w.listOperations(filter)), 1)
		}
		time.Sleep(time.Hour)
		w.equal("expired", reason(op, op.Poll(w.Context())), notFound)
	})
}

func TestWait(t *testing.T) {
	bothWays(t, "WaitReturnsEarly", gcpsim.Config{Latencies: gcpsim.Latencies{DeleteVM: cloudsim.Exactly(3 * time.Minute)}}, func(w world, on bool) {
		w.add(gcpsim.Instance{Name: "m"})
		request := &computepb.WaitZoneOperationRequest{Project: project, Zone: zone, Operation: must(w.delete("m")).Name()}
		start := time.Now()
		w.equal("first", must(w.operations.Wait(w.Context(), request)).GetStatus(), "RUNNING")
		w.equal("second", must(w.operations.Wait(w.Context(), request)).GetStatus(), either(on, "RUNNING", "DONE"))
		w.equal("waited", time.Since(start).Round(10*time.Second), either(on, 0, 3*time.Minute))
	})
}
