package snippets_test

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^():#\s]*)(?:#([^()\s]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, l := range link.FindAllStringSubmatch(read(t, root+page), -1) {
			target, anchor := path.Join(path.Dir(page), l[1]), l[2]
			if l[1] == "" {
				target = page
			}
			if _, err := os.Stat(root + target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, root+target), -1), func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s has no heading %s", page, target, anchor)
			}
		}
	}
}
