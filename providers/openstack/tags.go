package openstack

import (
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/providers/internal/facts"
)

// Tags spells tags as Neutron's, which are single strings: key=value, or the key
// alone for an empty value. A driver puts those of [cleanup.Attempt] on its ports,
// trunks and floating IPs this way, and on servers and volumes as metadata.
func Tags(tags map[string]string) []string {
	var spelled []string
	for key, value := range tags {
		spelled = append(spelled, spell(key, value))
	}
	slices.Sort(spelled)
	return spelled
}

func spell(key, value string) string {
	if value == "" {
		return key
	}
	return key + "=" + value
}

// tagMap reads such strings. Several values of one key are joined, so that they match none alone.
func tagMap(spelled []string) map[string]string {
	tags := map[string]string{}
	for _, tag := range slices.Sorted(slices.Values(spelled)) {
		key, value, _ := strings.Cut(tag, "=")
		if earlier := tags[key]; earlier != "" {
			value = earlier + "," + value
		}
		tags[key] = value
	}
	return tags
}

func tagRules() facts.TagRules {
	return facts.TagRules{
		Cluster: func(key, value string) string {
			if key == capiClusterKey {
				return value
			}
			return facts.After(key, mcmClusterPrefix)
		},
		// Those of the Cinder CSI driver, and of the in-tree one before it.
		VolumePrefixes: []string{"cinder.csi.openstack.org/", "csi.storage.k8s.io/", "kubernetes.io/created-for/"},
	}
}
