package awssim

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

const apiVersion = "2016-11-15"

// action is one entry of the API.
type action struct {
	verb cloudsim.Verb
	kind cloudsim.Kind
	// background is set if the work goes on after the answer.
	background bool
	bucket     rate
	// parse reads the parameters, completes the request, and changes nothing.
	parse func(*request) handler
}

// handler applies an action's rules, and returns the body of the answer.
type handler func(kernel.Exchange) (any, error)

// request is a call that is being routed.
type request struct {
	*form
	name   string
	call   cloudsim.Call
	limits []kernel.Limit
	// heedsNoEffect is set if the handler acts on that fault.
	heedsNoEffect bool
}

// target reads the parameter that names what the call is about.
func (r *request) target(key string) string {
	id := r.text(key)
	if id != "" {
		r.call.Targets = append(r.call.Targets, id)
	}
	return id
}

func (r *request) targets(key string) []string {
	ids := r.list(key)
	r.call.Targets = append(r.call.Targets, ids...)
	return ids
}

// actionTable has the bucket sizes of
// https://docs.aws.amazon.com/ec2/latest/devguide/ec2-api-throttling.html.
func (c *cloud) actionTable() map[string]action {
	const (
		create, read, update, remove = cloudsim.Create, cloudsim.Read, cloudsim.Update, cloudsim.Delete
		vm, disk, nic, ip            = cloudsim.VM, cloudsim.Disk, cloudsim.NIC, cloudsim.IP
		background, immediate        = true, false
	)
	reads, large, small := rate{100, 20}, rate{100, 5}, rate{50, 5}
	return map[string]action{
		"RunInstances":                      {create, vm, background, rate{5, 2}, c.runInstances},
		"DescribeInstances":                 {read, vm, immediate, reads, c.describeInstances},
		"TerminateInstances":                {remove, vm, background, large, c.terminateInstances},
		"StopInstances":                     {update, vm, background, small, c.stopInstances},
		"StartInstances":                    {update, vm, background, rate{5, 2}, c.startInstances},
		"DescribeInstanceAttribute":         {read, vm, immediate, reads, c.describeInstanceAttribute},
		"ModifyInstanceAttribute":           {update, vm, immediate, small, c.modifyInstanceAttribute},
		"CreateVolume":                      {create, disk, background, large, c.createVolume},
		"DescribeVolumes":                   {read, disk, immediate, reads, c.describeVolumes},
		"DeleteVolume":                      {remove, disk, background, large, c.deleteVolume},
		"AttachVolume":                      {update, disk, background, small, c.attachVolume},
		"DetachVolume":                      {update, disk, background, small, c.detachVolume},
		"CreateNetworkInterface":            {create, nic, immediate, large, c.createInterface},
		"DescribeNetworkInterfaces":         {read, nic, immediate, reads, c.describeInterfaces},
		"DeleteNetworkInterface":            {remove, nic, immediate, large, c.deleteInterface},
		"AttachNetworkInterface":            {update, nic, background, small, c.attachInterface},
		"DetachNetworkInterface":            {update, nic, background, small, c.detachInterface},
		"ModifyNetworkInterfaceAttribute":   {update, nic, immediate, large, c.modifyInterfaceAttribute},
		"AssignIpv6Addresses":               {update, nic, immediate, large, c.assignIPv6},
		"DescribeImages":                    {read, imageKind, immediate, reads, describeImages},
		"DescribeNetworkInterfaceAttribute": {read, nic, immediate, reads, c.describeInterfaceAttribute},
		"DescribeInstanceTypes":             {read, surroundingsKind, immediate, reads, describeInstanceTypes},
		"DescribeSubnets":                   {read, surroundingsKind, immediate, reads, c.describeSubnets},
		"DescribeVpcs":                      {read, surroundingsKind, immediate, reads, describeVpcs},
		"DescribeDhcpOptions":               {read, surroundingsKind, immediate, reads, describeDHCPOptions},
		"AllocateHosts":                     {create, DedicatedHost, immediate, small, c.allocateHosts},
		"DescribeHosts":                     {read, DedicatedHost, immediate, reads, c.describeHosts},
		"ReleaseHosts":                      {remove, DedicatedHost, immediate, small, c.releaseHosts},
		"AllocateAddress":                   {create, ip, immediate, small, c.allocateAddress},
		"DescribeAddresses":                 {read, ip, immediate, reads, c.describeAddresses},
		"ReleaseAddress":                    {remove, ip, immediate, small, c.releaseAddress},
		"AssociateAddress":                  {update, ip, immediate, small, c.associateAddress},
		"DisassociateAddress":               {update, ip, immediate, small, c.disassociateAddress},
		"CreateTags":                        {update, "", immediate, rate{100, 10}, c.createTags},
		"DeleteTags":                        {update, "", immediate, rate{100, 10}, c.deleteTags},
		"DescribeSpotInstanceRequests":      {read, SpotRequest, immediate, reads, c.describeSpotRequests},
		"CancelSpotInstanceRequests":        {remove, SpotRequest, immediate, small, c.cancelSpotRequests},
	}
}

// Route implements kernel.Protocol.
func (c *cloud) Route(raw *kernel.Request) (kernel.Route, error) {
	if raw.Method != http.MethodPost || strings.Trim(raw.URL.Path, "/") != "" || raw.URL.RawQuery != "" {
		return kernel.Route{}, errors.New("anything but a form posted to /")
	}
	f, err := parseForm(string(raw.Body))
	if err != nil {
		return kernel.Route{}, err
	}
	name := f.text("Action")
	a, known := c.actions[name]
	if version := f.text("Version"); !known || version != apiVersion {
		return kernel.Route{}, fmt.Errorf("the action %q of version %q", name, version)
	}
	r := &request{
		form:   f,
		name:   name,
		call:   cloudsim.Call{Verb: a.verb, Kind: a.kind, Operation: "ec2:" + name},
		limits: []kernel.Limit{a.bucket.limit(name)},

		heedsNoEffect: a.verb == cloudsim.Delete,
	}
	dryRun := f.flag("DryRun")
	handle := a.parse(r)
	if err := f.finish(); err != nil {
		return kernel.Route{}, fmt.Errorf("%s with %w", name, err)
	}
	return kernel.Route{Call: r.call, HeedsNoEffect: r.heedsNoEffect, Serve: func(x kernel.Exchange) kernel.Response {
		switch {
		case !c.NoRateLimits && c.kernel.Take(r.limits...).Exhausted != "":
			response := c.Refuse(x.Call, *cloudsim.Throttled(0))
			response.Throttled = true
			return response
		case dryRun:
			return c.Refuse(x.Call, cloudsim.Failure{
				Status: http.StatusPreconditionFailed, Code: "DryRunOperation",
				Message: "Request would have succeeded, but DryRun flag is set.",
			})
		case x.FailOperation != nil && a.verb.Writes() && !a.background:
			// The work is the call itself, so that is where it fails.
			return c.Refuse(x.Call, *x.FailOperation)
		}
		body, err := handle(x)
		if err != nil {
			return c.Refuse(x.Call, failureOf(err))
		}
		return respond(x.Call, http.StatusOK, name+"Response", body)
	}}, nil
}
