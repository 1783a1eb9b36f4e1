package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/internal/compat"
)

func awsPermissions() []Permission {
	return slices.Concat(
		needed("finding a machine", "ec2:DescribeInstances", "ec2:DescribeVolumes", "ec2:DescribeNetworkInterfaces", "ec2:DescribeAddresses"),
		needed("deleting it", "ec2:TerminateInstances"),
		optional("deleting parts that do not go with the instance", "ec2:DeleteVolume", "ec2:DeleteNetworkInterface", "ec2:ReleaseAddress"),
		optional("marking parts, so that they are found after a restart", "ec2:CreateTags"),
		optional("saving a volume from the cascade; lifting protection", "ec2:ModifyInstanceAttribute"),
		optional("saving an interface from the cascade", "ec2:ModifyNetworkInterfaceAttribute"),
		optional("persistent spot requests", "ec2:DescribeSpotInstanceRequests", "ec2:CancelSpotInstanceRequests"),
		optional("Dedicated Hosts", "ec2:DescribeHosts", "ec2:ReleaseHosts"),
	)
}

// AWS makes a dry run of each call.
func AWS(ctx context.Context, client *ec2.Client) (Report, error) {
	report := Report{Permissions: awsPermissions(), Method: "Found by dry runs on IDs that do not exist. A permission that depends on a resource's tags can show as missing."}
	for i := range report.Permissions {
		p := &report.Permissions[i]
		tried, err := dryRun(ctx, client, strings.TrimPrefix(p.Name, "ec2:"))
		switch answer, answered := compat.AsType[smithy.APIError](err); {
		case !tried:
			p.Detail = "it has no dry run"
		case err == nil, answered && answer.ErrorCode() == "DryRunOperation":
			p.State = Granted
		case !answered:
			return Report{}, err
		case answer.ErrorCode() == "UnauthorizedOperation":
			p.State = Missing
		case i == 0: // The plainest call fails, and so would the rest.
			return Report{}, &cleanup.Error{Class: classOfFirst(answer), Code: answer.ErrorCode(), Message: answer.ErrorMessage(), Err: err}
		default:
			p.Detail = fmt.Sprintf("the dry run was answered with %s", answer.ErrorCode())
		}
	}
	type statement struct {
		Effect   string
		Action   []string
		Resource string
	}
	type policy struct {
		Version   string
		Statement []statement
	}
	return withPolicy(report, "Attach it to the role or the user as an IAM policy.", func(names []string) policy {
		return policy{"2012-10-17", []statement{{"Allow", names, "*"}}}
	})
}

func classOfFirst(answer smithy.APIError) cleanup.Class {
	if slices.Contains([]string{"AuthFailure", "RequestExpired", "ExpiredToken", "InvalidClientTokenId", "OptInRequired"}, answer.ErrorCode()) {
		return cleanup.Denied
	}
	return cleanup.Unknown
}

// dryRun names nothing that exists, lest something that only looks like EC2 ignore DryRun.
func dryRun(ctx context.Context, c *ec2.Client, action string) (tried bool, err error) {
	dry, none := compat.Ptr(true), func(prefix string) *string { return compat.Ptr(prefix + "-00000000000000000") }
	switch action {
	case "DescribeInstances":
		_, err = c.DescribeInstances(ctx, &ec2.DescribeInstancesInput{DryRun: dry})
	case "DescribeVolumes":
		_, err = c.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{DryRun: dry})
	case "DescribeNetworkInterfaces":
		_, err = c.DescribeNetworkInterfaces(ctx, &ec2.DescribeNetworkInterfacesInput{DryRun: dry})
	case "DescribeAddresses":
		_, err = c.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{DryRun: dry})
	case "DescribeSpotInstanceRequests":
		_, err = c.DescribeSpotInstanceRequests(ctx, &ec2.DescribeSpotInstanceRequestsInput{DryRun: dry})
	case "DescribeHosts": // It has no dry run, and only reads.
		_, err = c.DescribeHosts(ctx, &ec2.DescribeHostsInput{MaxResults: compat.Ptr[int32](5)})
	case "TerminateInstances":
		_, err = c.TerminateInstances(ctx, &ec2.TerminateInstancesInput{DryRun: dry, InstanceIds: []string{*none("i")}})
	case "DeleteVolume":
		_, err = c.DeleteVolume(ctx, &ec2.DeleteVolumeInput{DryRun: dry, VolumeId: none("vol")})
	case "DeleteNetworkInterface":
		_, err = c.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{DryRun: dry, NetworkInterfaceId: none("eni")})
	case "ReleaseAddress":
		_, err = c.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{DryRun: dry, AllocationId: none("eipalloc")})
	case "CancelSpotInstanceRequests":
		_, err = c.CancelSpotInstanceRequests(ctx, &ec2.CancelSpotInstanceRequestsInput{DryRun: dry, SpotInstanceRequestIds: []string{"sir-00000000"}})
	case "CreateTags":
		_, err = c.CreateTags(ctx, &ec2.CreateTagsInput{DryRun: dry, Resources: []string{*none("vol")}, Tags: []types.Tag{{Key: compat.Ptr(cleanup.TagMachine), Value: none("m")}}})
	case "ModifyInstanceAttribute":
		_, err = c.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{
			DryRun: dry, InstanceId: none("i"), DisableApiTermination: &types.AttributeBooleanValue{Value: compat.Ptr(true)},
		})
	case "ModifyNetworkInterfaceAttribute":
		_, err = c.ModifyNetworkInterfaceAttribute(ctx, &ec2.ModifyNetworkInterfaceAttributeInput{
			DryRun: dry, NetworkInterfaceId: none("eni"),
			Attachment: &types.NetworkInterfaceAttachmentChanges{AttachmentId: none("eni-attach"), DeleteOnTermination: compat.Ptr(false)},
		})
	default:
		return false, nil
	}
	return true, err
}
