package awssim_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
)

func (w world) cancel(request string) string {
	return code(w.ec2.CancelSpotInstanceRequests(w.Context(), &ec2.CancelSpotInstanceRequestsInput{SpotInstanceRequestIds: []string{request}}))
}

func (w world) spotState(request string) types.SpotInstanceState {
	input := &ec2.DescribeSpotInstanceRequestsInput{SpotInstanceRequestIds: []string{request}}
	return must(w.ec2.DescribeSpotInstanceRequests(w.Context(), input)).SpotInstanceRequests[0].State
}

func TestPersistentRequestRelaunches(t *testing.T) {
	bothWays(t, "SpotReplacementKeepsTags", awssim.Config{}, func(w world, on bool) {
		input := launchOf("m")
		input.InstanceMarketOptions = &types.InstanceMarketOptionsRequest{
			MarketType: "spot", SpotOptions: &types.SpotMarketOptions{SpotInstanceType: "persistent", InstanceInterruptionBehavior: "stop"},
		}
		id := w.run(input)
		request := *w.instance(id).SpotInstanceRequestId
		w.terminate(id)
		time.Sleep(5 * time.Minute)
		successor := w.search(where("spot-instance-request-id", request), where("instance-state-name", "running"))[0]
		w.equal("tags", len(w.instance(successor).Tags), either(on, 1, 0))

		w.equal("cancel", w.cancel(request), "")
		time.Sleep(5 * time.Minute)
		w.equal("after the cancel", w.state(successor), "running")
		w.terminate(successor)
		time.Sleep(10 * time.Minute)
		w.equal("request", w.spotState(request), "cancelled")
		w.left()
	})
}

func TestCancelTerminatesAStoppedInstance(t *testing.T) {
	bothWays(t, "RepeatedSpotCancelFails", awssim.Config{}, func(w world, on bool) {
		id := w.add(awssim.Instance{Name: "m", Spot: awssim.Persistent})
		request := w.truth(awssim.SpotRequest, "m").ID
		w.equal("evict", w.sim.Evict(id, cloudsim.EvictStop), nil)
		w.equal("request", w.spotState(request), "disabled")
		w.cancel(request)
		w.equal("repeat", w.cancel(request), either(on, "IncorrectSpotRequestState", ""))
		time.Sleep(3 * time.Minute)
		w.left()
	})
}

func TestOneTimeRequestCloses(t *testing.T) {
	simulate(t, awssim.Config{}, func(w world) {
		id := w.add(awssim.Instance{Name: "m", Spot: awssim.OneTime})
		w.left("disk/m", "nic/m", "vm/m")
		w.equal("stop", code(w.ec2.StopInstances(w.Context(), &ec2.StopInstancesInput{InstanceIds: []string{id}})), "UnsupportedOperation")
		w.equal("evict", w.sim.Evict(id, cloudsim.EvictDelete), nil)
		w.equal("request", w.spotState(*w.instance(id).SpotInstanceRequestId), "closed")
		time.Sleep(10 * time.Minute)
		w.left()
	})
}
