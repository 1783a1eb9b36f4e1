package gcp

import (
	"context"
	"path"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// readStrangers checks the other instances in users[], which can name one that
// has gone (hashicorp/terraform#20963). One live user keeps a resource, so the
// rest are not read.
func (o *observer) readStrangers(ctx context.Context) {
	for _, l := range o.order {
		for _, link := range l.record.users {
			if user, _ := parseID(link); user != o.vm.id && o.stranger(ctx, user) != graph.Gone {
				break
			}
		}
	}
}

func (o *observer) stranger(ctx context.Context, id resourceID) graph.State {
	if id.kind() != graph.VM || id.project != o.project {
		return graph.Outside
	}
	if _, read := o.strangers[id]; !read {
		switch _, err := o.read(ctx, id); {
		case err == nil || refusedForGood(err):
			o.strangers[id] = graph.Outside
		case cleanup.ClassOf(err) == cleanup.NotFound:
			o.strangers[id] = graph.Gone
		default:
			o.strangers[id] = graph.Unread
			o.Gaps = append(o.Gaps, cleanup.Gap{Kind: graph.VM, Name: id.name, Err: err})
		}
	}
	return o.strangers[id]
}

// user returns the resource that an entry of users[] stands for.
func (o *observer) user(link string) graph.Resource {
	id, ok := parseID(link)
	switch state, read := o.strangers[id]; {
	case id == o.vm.id:
		return o.vm.record.Resource
	case read:
		return placeholder(id, state).Resource
	case id.kind() == graph.VM:
		return placeholder(id, graph.Outside).Resource
	case ok:
		link = id.String()
	}
	// A router or a forwarding rule, whose collection serves as its kind.
	return graph.Resource{Ref: graph.Ref{Kind: graph.Kind(path.Base(path.Dir(link))), ID: link}, Name: path.Base(link), State: graph.Outside}
}
