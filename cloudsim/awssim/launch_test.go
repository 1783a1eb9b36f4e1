package awssim_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
)

func TestLaunchListsVolumesLate(t *testing.T) {
	simulate(t, awssim.Config{}, func(w world) {
		input := launchOf("m")
		input.BlockDeviceMappings = []types.BlockDeviceMapping{
			{DeviceName: aws.String("/dev/sdf"), Ebs: &types.EbsBlockDevice{VolumeSize: aws.Int32(5), DeleteOnTermination: aws.Bool(false)}},
			{DeviceName: aws.String("/dev/sdg"), Ebs: &types.EbsBlockDevice{VolumeSize: aws.Int32(5)}},
			{DeviceName: aws.String("/dev/sdb"), VirtualName: aws.String("ephemeral0")},
		}
		id := w.run(input)
		w.equal("permissions", w.lastCall().AlsoNeeds, []string{"ec2:CreateTags"})
		w.equal("state", w.state(id), "pending")
		w.equal("block devices", len(w.instance(id).BlockDeviceMappings), 0)
		w.equal("changing a flag", code(w.ec2.ModifyInstanceAttribute(w.Context(), &ec2.ModifyInstanceAttributeInput{
			InstanceId:          &id,
			BlockDeviceMappings: []types.InstanceBlockDeviceMappingSpecification{{DeviceName: aws.String("/dev/xvda")}},
		})), "InvalidInstanceAttributeValue")

		w.equal("terminate", w.terminate(id), "")
		time.Sleep(10 * time.Second)
		w.left("disk/m", "disk/m", "disk/m", "nic/m", "vm/m")
		time.Sleep(3 * time.Minute)
		w.left("disk/m")
	})
}

func TestTimesTellWhatCameWithTheInstance(t *testing.T) {
	simulate(t, awssim.Config{}, func(w world) {
		id := w.run(launchOf("m"))
		first := *w.instance(id).LaunchTime
		time.Sleep(time.Hour)
		late := must(w.sim.AttachVolume(id, awssim.VolumeAttachment{})).ID
		must(w.ec2.StopInstances(w.Context(), &ec2.StopInstancesInput{InstanceIds: []string{id}}))
		time.Sleep(time.Hour)
		w.equal("state", w.state(id), "stopped")
		must(w.ec2.StartInstances(w.Context(), &ec2.StartInstancesInput{InstanceIds: []string{id}}))

		i := w.instance(id)
		w.equal("launch time moved by", i.LaunchTime.Sub(first).Round(time.Minute), 2*time.Hour)
		w.equal("primary attached", *i.NetworkInterfaces[0].Attachment.AttachTime, first)
		root := w.volume(*i.BlockDeviceMappings[0].Ebs.VolumeId).CreateTime.Sub(first)
		w.equal("root made just after the launch", root > 0 && root < 3*time.Second, true)
		w.equal("late volume made after", w.volume(late).CreateTime.Sub(first).Round(time.Minute), time.Hour)
	})
}

func TestYoungInstanceIsDeniedThenFlickersThenSearchable(t *testing.T) {
	stale := awssim.Staleness{ReadMissesNew: cloudsim.Exactly(30 * time.Second), ListMissesNew: cloudsim.Exactly(time.Minute)}
	bothWays(t, "PromptClientTokenFilter", awssim.Config{Staleness: stale}, func(w world, on bool) {
		input := launchOf("m")
		input.ClientToken = aws.String("token")
		id := w.run(input)
		w.equal("describe", code(w.describe(id)), notFound)
		w.equal("terminate", w.terminate(id), notFound)
		w.equal("tag", code(w.ec2.CreateTags(w.Context(), &ec2.CreateTagsInput{Resources: []string{id}, Tags: []types.Tag{{Key: &id}}})), notFound)

		time.Sleep(30 * time.Second)
		answers := map[string]bool{}
		for range 20 {
			answers[code(w.describe(id))] = true
		}
		w.equal("answers", answers, map[string]bool{"": true, notFound: true})

		time.Sleep(15 * time.Second)
		w.equal("by ID filter", len(w.search(where("instance-id", id))), 1)
		w.equal("by tag", len(w.search(where("tag:Name", "m"))), 0)
		w.equal("by token", len(w.search(where("client-token", "token"))), either(on, 1, 0))
		time.Sleep(time.Minute)
		w.equal("by tag, later", len(w.search(where("tag:Name", "m"))), 1)
	})
}

func TestClientTokens(t *testing.T) {
	config := awssim.Config{Subnets: map[string]string{"subnet-b": zoneB}, NoRateLimits: true}
	bothWays(t, "RegionalClientTokens", config, func(w world, on bool) {
		in := func(name, subnet string) *ec2.RunInstancesInput {
			input := launchOf(name)
			input.ClientToken, input.SubnetId = aws.String("token"), &subnet
			return input
		}
		const mismatch = "IdempotentParameterMismatch"
		id := w.run(in("m", "subnet-a"))
		w.equal("repeat", w.run(in("m", "subnet-a")), id)
		w.equal("changed", code(w.ec2.RunInstances(w.Context(), in("other", "subnet-a"))), mismatch)
		w.equal("other zone", code(w.ec2.RunInstances(w.Context(), in("m", "subnet-b"))), either(on, mismatch, ""))
		w.terminate(id)
		time.Sleep(23 * time.Hour)
		w.equal("spent", code(w.ec2.RunInstances(w.Context(), in("m", "subnet-a"))), "IdempotentInstanceTerminated")
		time.Sleep(2 * time.Hour)
		w.equal("forgotten", w.run(in("m", "subnet-a")) != id, true)
	})
}

func TestLaunchFailsAfterSuccess(t *testing.T) {
	simulate(t, awssim.Config{}, func(w world) {
		w.sim.Inject(cloudsim.Fault{When: cloudsim.Target("m"), FailOperation: cloudsim.NoCapacity(), Takes: 10 * time.Minute})
		id := w.run(launchOf("m"))
		time.Sleep(9 * time.Minute)
		w.equal("attachment", w.instance(id).BlockDeviceMappings[0].Ebs.Status, "attaching")
		time.Sleep(2 * time.Minute)
		w.equal("reason", *w.instance(id).StateReason.Code, "Server.InsufficientInstanceCapacity")
		w.equal("agent", w.sim.Snapshot().Removed[0].By, cloudsim.ByCloud)
		w.left()
	})
}

func TestLaunchWithExistingInterface(t *testing.T) {
	simulate(t, awssim.Config{}, func(w world) {
		nic := must(w.sim.AddNetworkInterface(awssim.NetworkInterface{Name: "mine", Zone: zoneB})).ID
		input := launchOf("m")
		input.NetworkInterfaces = []types.InstanceNetworkInterfaceSpecification{
			{NetworkInterfaceId: &nic, DeviceIndex: aws.Int32(0), DeleteOnTermination: aws.Bool(true)},
		}
		w.equal("with the flag", code(w.ec2.RunInstances(w.Context(), input)), "InvalidParameterCombination")
		w.left("nic/mine")

		input.NetworkInterfaces[0].DeleteOnTermination, input.ClientToken = nil, aws.String("first")
		id := w.run(input)
		w.equal("zone", *w.instance(id).Placement.AvailabilityZone, zoneB)
		input.ClientToken = aws.String("second")
		w.equal("twice", code(w.ec2.RunInstances(w.Context(), input)), "InvalidNetworkInterface.InUse")
		w.terminate(id)
		time.Sleep(3 * time.Minute)
		w.left("nic/mine")
	})
}
