package provider_test

import (
	"context"
	"fmt"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/examples/provider"
	"github.com/machinegraph/machinegraph/examples/provider/stack"
)

// The engine orders a kind that it does not know: the trunk goes before its port.
func Example() {
	cloud, tags := &stack.Cloud{}, map[string]string{provider.TagCluster: "prod"}
	server := cloud.Add(stack.Resource{Type: stack.Server, Name: "worker-1", Tags: tags}, stack.Attachment{})
	port := cloud.Add(stack.Resource{Type: stack.Port, Name: "worker-1", Tags: tags, Parent: server}, stack.Attachment{})
	cloud.Add(stack.Resource{Type: stack.Trunk, Name: "worker-1", Tags: tags, Parent: port}, stack.Attachment{})

	engine, err := cleanup.New(provider.Provider{Cloud: cloud, Project: "demo"})
	if err != nil {
		panic(err)
	}
	plan, err := engine.Plan(context.Background(), provider.Machine("prod", "worker-1"))
	if err != nil {
		panic(err)
	}
	for _, step := range plan.Steps {
		fmt.Println(step.Stage, step.Verb, step.Label())
	}
	// Output:
	// 1 delete vm worker-1
	// 2 delete trunk worker-1
	// 3 delete nic worker-1
}
