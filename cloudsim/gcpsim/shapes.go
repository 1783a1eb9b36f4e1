package gcpsim

import (
	"regexp/syntax"
	"slices"
)

const (
	// wildcard stands, in a shape, for any text.
	wildcard  = "\x00"
	maxShapes = 1024
)

// shapes returns texts with wildcards that between them cover all that the
// comparison accepts. They let an index serve `name eq "a(-.*)?|b"`.
func (c *comparison) shapes() []string {
	if c.pattern == nil {
		return []string{c.value}
	}
	parsed, err := syntax.Parse(c.pattern.String(), syntax.Perl)
	if err != nil {
		return []string{wildcard}
	}
	return shapesOf(parsed)
}

func shapesOf(re *syntax.Regexp) []string {
	var shapes []string
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpEndText:
		return []string{""}
	case syntax.OpCapture:
		return shapesOf(re.Sub[0])
	case syntax.OpQuest:
		return append(shapesOf(re.Sub[0]), "")
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return []string{string(re.Rune)}
		}
	case syntax.OpCharClass: // The parser turns a|b into one of these.
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := bounds[0]; r <= bounds[1] && len(shapes) <= maxShapes; r++ {
				shapes = append(shapes, string(r))
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			shapes = append(shapes, shapesOf(sub)...)
		}
	case syntax.OpConcat:
		shapes = []string{""}
		for _, sub := range re.Sub {
			shapes = product(shapes, shapesOf(sub))
		}
	}
	if len(shapes) == 0 || len(shapes) > maxShapes {
		return []string{wildcard}
	}
	return shapes
}

func product(heads, tails []string) []string {
	if len(heads)*len(tails) > maxShapes {
		tails = []string{wildcard}
	}
	var joined []string
	for _, head := range heads {
		for _, tail := range tails {
			joined = append(joined, head+tail)
		}
	}
	return joined
}
