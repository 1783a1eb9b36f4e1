package openstack

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// Apply implements [cleanup.Provider].
func (p *Provider) Apply(ctx context.Context, actions []cleanup.Action) []cleanup.Outcome {
	return facts.Map(actions, func(action cleanup.Action) cleanup.Outcome {
		outcome := cleanup.Outcome{Err: p.apply(ctx, action)}
		if action.Verb == cleanup.Delete && neutronName(action.Resource.Kind) != "" {
			outcome.LookAfter = time.Millisecond // Neutron has done it by the time it answers.
		}
		return outcome
	})
}

func (p *Provider) apply(ctx context.Context, action cleanup.Action) error {
	switch ref, verb := action.Resource.Ref, action.Verb; {
	case !slices.Contains(kinds(), ref.Kind) || !p.reaches(ref):
	case verb == cleanup.Delete && ref.Kind == graph.VM:
		return p.deleteServer(ctx, action)
	case verb == cleanup.Delete && ref.Kind == graph.Disk:
		return p.deleteVolume(ctx, action)
	case verb == cleanup.Delete:
		return p.deleteInNeutron(ctx, action)
	case verb == cleanup.Mark && ref.Kind == graph.VM:
		return addMetadata(ctx, p.nova, "servers/"+ref.ID, action.Tags)
	case verb == cleanup.Mark && ref.Kind == graph.Disk:
		return addMetadata(ctx, p.cinder, "volumes/"+ref.ID, action.Tags)
	case verb == cleanup.Mark:
		return p.markInNeutron(ctx, action)
	case verb == cleanup.ClearCascade && ref.Kind == graph.VM:
		return p.clearCascade(ctx, action)
	case verb == cleanup.Unprotect && ref.Kind == Trunk:
		return p.enableTrunk(ctx, ref)
	}
	return facts.Unsupported(action)
}

// addMetadata uses POST, which merges. PUT would replace.
func addMetadata(ctx context.Context, s service, path string, tags map[string]string) error {
	return s.write(ctx, http.MethodPost, path+"/metadata", map[string]map[string]string{"metadata": tags})
}

// stillFree compares a part as it is now with the delete that was decided for it.
func stillFree(action cleanup.Action, now record) error {
	for _, hold := range now.Holds {
		// A port or a volume can go on naming a server that is gone. A floating IP loses its link
		// with its port, so one that names a port which cannot be read is in use in another project.
		if now.Kind == graph.IP || !isHeld(action.Resource, hold.Holder) {
			return facts.Changed(hold.Holder.String() + " has it")
		}
	}
	if now.Evidence.ManagedBy != "" {
		return facts.Changed("it is managed by " + now.Evidence.ManagedBy)
	}
	return facts.Recheck(action, now.Resource, nil)
}
