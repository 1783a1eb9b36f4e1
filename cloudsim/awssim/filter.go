package awssim

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	tagFilterPrefix = "tag:"
	tagKeyFilter    = "tag-key"
	tagValueFilter  = "tag-value"
	tokenFilter     = "client-token"
)

// filter accepts a resource if any of its values matches. Letter case counts,
// and there is no negation: Filter in aws-sdk-go-v2/service/ec2/types.
type filter struct {
	name     string
	values   []string // as sent
	literals []string
	patterns []*regexp.Regexp
}

// newFilter reads the wildcards and escapes of doc_source/Using_Filtering.md in
// awsdocs/amazon-ec2-user-guide.
func newFilter(name string, values []string, questionMarkMatchesOne bool) (filter, error) {
	f := filter{name: name, values: values}
	for _, value := range values {
		var literal, pattern strings.Builder
		wild := false
		for runes := []rune(value); len(runes) > 0; runes = runes[1:] {
			switch {
			case runes[0] == '*':
				wild = true
				pattern.WriteString(".*")
			case runes[0] == '?' && questionMarkMatchesOne:
				wild = true
				pattern.WriteString(".")
			case runes[0] == '?':
				wild = true
				pattern.WriteString(".?")
			default:
				if runes[0] == '\\' && len(runes) > 1 && strings.ContainsRune(`*?\`, runes[1]) {
					runes = runes[1:]
				}
				literal.WriteRune(runes[0])
				pattern.WriteString(regexp.QuoteMeta(string(runes[0])))
			}
		}
		if !wild {
			f.literals = append(f.literals, literal.String())
			continue
		}
		compiled, err := regexp.Compile("(?s)^" + pattern.String() + "$")
		if err != nil {
			return filter{}, err
		}
		f.patterns = append(f.patterns, compiled)
	}
	return f, nil
}

func (f filter) matches(value string) bool {
	return slices.Contains(f.literals, value) ||
		slices.ContainsFunc(f.patterns, func(p *regexp.Regexp) bool { return p.MatchString(value) })
}

// indexKeys returns keys of which every match has one, if there are such.
func (f filter) indexKeys() ([]string, bool) {
	if len(f.patterns) > 0 {
		key, isTag := strings.CutPrefix(f.name, tagFilterPrefix)
		return []string{indexKey(tagKeyFilter, key)}, isTag
	}
	keys := make([]string, len(f.literals))
	for i, literal := range f.literals {
		keys[i] = indexKey(f.name, literal)
	}
	return keys, true
}

func indexKey(name, value string) string { return name + "\x00" + value }

// checkFilters counts the values of all filters together (gjbae1212/gossm#47,
// ansible/ansible#16184). A value may be one character shorter than a tag's
// (ansible-collections/amazon.aws#2393).
func (c *cloud) checkFilters(filters []filter) error {
	limit, count := 200, 0
	if c.Switches.FilterLimitIs199 {
		limit = 199
	}
	for _, f := range filters {
		if f.name == tagValueFilter && c.Switches.TagValueFilterRefused {
			return refusal(codeInvalidValue, "The filter '%s' is invalid", f.name)
		}
		if len(f.values) == 0 {
			return refusal(codeInvalidValue, "The filter '%s' has no value", f.name)
		}
		count += len(f.values)
		if slices.ContainsFunc(f.values, func(v string) bool { return utf8.RuneCountInString(v) > 255 }) {
			return refusal("FilterLimitExceeded", "The maximum length for a filter value is 255 characters")
		}
	}
	if count > limit {
		return refusal("FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200")
	}
	return nil
}
