package gcpsim

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
)

var errBadFilter = errors.New("invalid list filter expression")

// parseFilter reads either dialect of the filter parameter in
// google.golang.org/api/compute/v1/compute-api.json: AIP-160, or
// regular expressions with eq and ne. They cannot be mixed.
func parseFilter(text string, compiled patternCache) (filter, error) {
	p := &parser{rest: strings.TrimSpace(text), compiled: compiled}
	if p.rest == "" {
		return filter{}, nil
	}
	var f filter
	if words := strings.Fields(strings.TrimLeft(p.rest, "( ")); len(words) > 1 && (words[1] == "eq" || words[1] == "ne") {
		f = p.patterns()
	} else {
		f = p.conjunction()
	}
	if p.failed || p.rest != "" {
		return filter{}, errBadFilter
	}
	return f, nil
}

const (
	maxNesting  = 32
	maxCompiled = 1024
)

// patternCache holds compiled expressions, as a client that polls sends the same ones again and again.
type patternCache map[string]*regexp.Regexp

type parser struct {
	rest     string
	depth    int
	failed   bool
	compiled patternCache
}

func (p *parser) advance(n int) string {
	taken := p.rest[:n]
	p.rest = strings.TrimSpace(p.rest[n:])
	return taken
}

// accept takes the first of the tokens that comes next, or returns "".
func (p *parser) accept(tokens ...string) string {
	for _, token := range tokens {
		if strings.HasPrefix(p.rest, token) {
			return p.advance(len(token))
		}
	}
	return ""
}

func (p *parser) expect(tokens ...string) string {
	token := p.accept(tokens...)
	p.failed = p.failed || token == ""
	return token
}

func (p *parser) keyword(word string) bool {
	if !strings.HasPrefix(p.rest, word+" ") && !strings.HasPrefix(p.rest, word+"(") {
		return false
	}
	p.advance(len(word))
	return true
}

// word takes one or more characters, up to any of stops.
func (p *parser) word(stops string) string {
	end := strings.IndexAny(p.rest+" ", stops+" ")
	p.failed = p.failed || end == 0
	return p.advance(end)
}

// quoted takes a string in single or double quotes, and leaves its escapes in.
func (p *parser) quoted() (string, bool) {
	if p.rest == "" || p.rest[0] != '"' && p.rest[0] != '\'' {
		return "", false
	}
	for i := 1; i < len(p.rest); i++ {
		switch p.rest[i] {
		case '\\':
			i++
		case p.rest[0]:
			return p.advance(i + 1)[1:i], true
		}
	}
	p.failed = true
	return "", true
}

// conjunction reads terms joined by AND or by nothing. OR binds tighter, as in AIP-160.
func (p *parser) conjunction() filter {
	var all filter
	for more := true; more && !p.failed; more = p.keyword("AND") || p.rest != "" && p.rest[0] != ')' {
		alternatives := filter{any: true, group: []filter{p.term()}}
		for !p.failed && p.keyword("OR") {
			alternatives.group = append(alternatives.group, p.term())
		}
		all.group = append(all.group, alternatives)
	}
	return all
}

func (p *parser) term() filter {
	if p.accept("(") != "" {
		p.depth++
		p.failed = p.failed || p.depth > maxNesting
		inner := p.conjunction()
		p.depth--
		p.expect(")")
		return inner
	}
	c := &comparison{field: p.word("()=!<>:\"'"), operator: p.expect("!=", "<=", ">=", "=", "<", ">", ":")}
	if value, ok := p.quoted(); ok {
		if c.value = value; strings.Contains(value, `\`) {
			c.value = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`).Replace(value)
		}
		return filter{comparison: c}
	}
	c.value = p.word("()")
	if prefix, starred := strings.CutSuffix(c.value, "*"); starred && !c.testsPresence() {
		c.pattern = p.compile(regexp.QuoteMeta(strings.TrimSuffix(prefix, ".")) + ".*")
	}
	return filter{comparison: c}
}

// patterns reads one bare comparison, or several in parentheses.
func (p *parser) patterns() filter {
	if p.rest[0] != '(' {
		return p.pattern()
	}
	var all filter
	for !p.failed && p.accept("(") != "" {
		all.group = append(all.group, p.pattern())
		p.expect(")")
	}
	return all
}

func (p *parser) pattern() filter {
	c := &comparison{field: p.word("()"), operator: strings.TrimSpace(p.expect("eq ", "ne "))}
	value, ok := p.quoted()
	if !ok {
		value = strings.TrimSpace(p.advance(balanced(p.rest)))
	}
	c.value, c.pattern = value, p.compile(value)
	return filter{comparison: c}
}

// balanced returns the length of text up to a parenthesis that it did not open.
func balanced(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return len(text)
}

// compile makes an expression match the whole of a field.
func (p *parser) compile(expression string) *regexp.Regexp {
	if pattern, ok := p.compiled[expression]; ok {
		return pattern
	}
	_, bareErr := syntax.Parse(expression, syntax.Perl)
	pattern, err := regexp.Compile("^(?:" + expression + ")$")
	p.failed = p.failed || bareErr != nil || err != nil
	if !p.failed {
		if len(p.compiled) == maxCompiled {
			clear(p.compiled)
		}
		p.compiled[expression] = pattern
	}
	return pattern
}
