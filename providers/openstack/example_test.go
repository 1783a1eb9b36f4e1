package openstack_test

import (
	"fmt"

	"github.com/machinegraph/machinegraph/providers/openstack"
)

func ExampleTags() {
	fmt.Println(openstack.Tags(map[string]string{"team": "storage", "kubernetes.io-role-node": ""}))
	// Output: [kubernetes.io-role-node team=storage]
}
