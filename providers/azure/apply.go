package azure

import (
	"cmp"
	"context"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// Apply implements [cleanup.Provider].
func (p *Provider) Apply(ctx context.Context, actions []cleanup.Action) []cleanup.Outcome {
	return facts.Map(actions, func(action cleanup.Action) cleanup.Outcome { return p.apply(ctx, action) })
}

func (p *Provider) apply(ctx context.Context, action cleanup.Action) cleanup.Outcome {
	id, ok := parseID(action.Resource.ID)
	if !ok || !p.reaches(id) || id.kind != action.Resource.Kind {
		return cleanup.Outcome{Err: facts.Unsupported(action)}
	}
	if err := p.reserve(ctx, action.Verb, id.kind); err != nil {
		return cleanup.Outcome{Err: err}
	}
	switch {
	case action.Verb == cleanup.Delete:
		if err := cmp.Or(p.recheck(ctx, id, action), cleanup.Reserve(ctx, 0)); err != nil {
			return cleanup.Outcome{Err: err}
		}
		return p.begin(ctx, func(ctx context.Context) error { return p.delete(ctx, id, action) })
	case action.Verb == cleanup.Mark && id.kind != NATRule:
		return cleanup.Outcome{Err: p.mark(ctx, id, action)}
	case action.Verb == cleanup.ClearCascade && id.kind == graph.VM:
		return p.begin(ctx, func(ctx context.Context) error { return p.clearVMCascade(ctx, id, action) })
	case action.Verb == cleanup.ClearCascade && id.kind == graph.NIC:
		return p.begin(ctx, func(ctx context.Context) error { return p.clearNICCascade(ctx, id, action) })
	case action.Verb == cleanup.Rewrite && (id.kind == graph.NIC || id.kind == graph.IP):
		return p.begin(ctx, func(ctx context.Context) error { return p.rewriteUnchanged(ctx, id, action.Resource.UID) })
	}
	return cleanup.Outcome{Err: facts.Unsupported(action)}
}

// begin starts a long-running operation, and keeps its URL instead of the SDK's poller.
func (p *Provider) begin(ctx context.Context, start func(context.Context) error) cleanup.Outcome {
	var response *http.Response
	if err := start(policy.WithCaptureResponse(ctx, &response)); err != nil || response == nil {
		return cleanup.Outcome{Err: classify(err)}
	}
	if response.StatusCode == http.StatusNoContent {
		return cleanup.Outcome{Err: &cleanup.Error{Class: cleanup.NotFound, Message: "there was nothing to delete"}}
	}
	return cleanup.Outcome{Operation: response.Header.Get("Azure-AsyncOperation")}
}

// recheck guards against a cascade. Azure itself refuses to delete what is in use.
func (p *Provider) recheck(ctx context.Context, id resourceID, action cleanup.Action) error {
	if !action.Recheck {
		return nil
	}
	current, err := p.read(ctx, id)
	if err != nil {
		return err
	}
	var cascading []string
	for _, held := range current.holds {
		if held.cascade {
			cascading = append(cascading, held.id.ref().ID)
		}
	}
	return facts.Recheck(action, current.Resource, cascading)
}

func (p *Provider) delete(ctx context.Context, id resourceID, action cleanup.Action) (err error) {
	switch id.kind {
	case graph.VM:
		options := &armcompute.VirtualMachinesClientBeginDeleteOptions{}
		if action.Force {
			options.ForceDeletion = &action.Force
		}
		_, err = p.vms.BeginDelete(ctx, id.group, id.name, options)
	case graph.Disk:
		_, err = p.disks.BeginDelete(ctx, id.group, id.name, nil)
	case graph.NIC:
		_, err = p.nics.BeginDelete(ctx, id.group, id.name, nil)
	case NATRule:
		err = p.deleteNATRule(ctx, id, action)
	case graph.IP:
		_, err = p.ips.BeginDelete(ctx, id.group, id.name, nil)
	}
	return err
}
