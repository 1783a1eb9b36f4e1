package aws

import (
	"context"
	"net/http"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// EC2 has a bucket for each action: https://docs.aws.amazon.com/ec2/latest/devguide/ec2-api-throttling.html.

func (p *Provider) budget(action string, burst int, perSecond float64) cleanup.Budget {
	return cleanup.Budget{Key: p.key() + " " + action, Burst: burst, PerSecond: perSecond}
}

func (p *Provider) readBudget(kind graph.Kind) cleanup.Budget {
	return p.budget("describe "+string(kind), 100, 20)
}

func (p *Provider) writeBudget(verb cleanup.Verb, kind graph.Kind) cleanup.Budget {
	switch {
	case verb == cleanup.Mark:
		return p.budget("tag", 100, 10)
	case verb != cleanup.Delete:
		return p.budget("modify", 50, 5)
	case kind == graph.IP, kind == SpotRequest, kind == DedicatedHost:
		return p.budget("delete "+string(kind), 50, 5)
	}
	return p.budget("delete "+string(kind), 100, 5)
}

// reserveTermination takes a token for the call, and from a second bucket one for each instance.
func (p *Provider) reserveTermination(ctx context.Context, instances int) error {
	if err := cleanup.Reserve(ctx, 1, p.writeBudget(cleanup.Delete, graph.VM)); err != nil {
		return err
	}
	return cleanup.Reserve(ctx, instances, p.budget("terminated instances", 1000, 20))
}

// once leaves all pacing to the engine, and bounds the reply and notes its date.
func once(o *ec2.Options) {
	o.Retryer = awssdk.NopRetryer{}
	if o.HTTPClient != nil {
		o.HTTPClient = bounding{o.HTTPClient}
	}
}

type bounding struct{ ec2.HTTPClient }

func (b bounding) Do(request *http.Request) (*http.Response, error) {
	response, err := b.HTTPClient.Do(request)
	if err != nil {
		return response, err
	}
	facts.NoteDate(request.Context(), response)
	if err := facts.BoundReply(response); err != nil {
		return nil, err
	}
	return response, nil
}
