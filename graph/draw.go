package graph

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// DOT draws the graph for Graphviz. An arrow runs from what goes first to what
// waits for it. notes, which may be nil, adds a line of text to a resource.
func (g Graph) DOT(notes map[Ref]string) string {
	var b strings.Builder
	b.WriteString("digraph machine {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n")
	for i, r := range g.resources {
		style := ""
		if !r.State.Exists() {
			style = `, style="rounded,dashed"`
		}
		fmt.Fprintf(&b, "  n%d [label=\"%s\"%s];\n", i, caption(r, notes, escapeDOT, `\n`), style)
	}
	for _, e := range g.edges() {
		fmt.Fprintf(&b, "  n%d -> n%d [label=\"%s\"];\n", e.from, e.to, e.label)
	}
	b.WriteString("}\n")
	return b.String()
}

// Mermaid draws what [Graph.DOT] does, as a Mermaid flowchart.
func (g Graph) Mermaid(notes map[Ref]string) string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	for i, r := range g.resources {
		fmt.Fprintf(&b, "  n%d[\"%s\"]\n", i, caption(r, notes, escapeMermaid, "<br/>"))
		if !r.State.Exists() {
			fmt.Fprintf(&b, "  style n%d stroke-dasharray: 4\n", i)
		}
	}
	for _, e := range g.edges() {
		fmt.Fprintf(&b, "  n%d -->|%s| n%d\n", e.from, e.label, e.to)
	}
	return b.String()
}

type edge struct {
	from, to int
	label    string
}

func (g Graph) edges() []edge {
	var edges []edge
	for i, r := range g.resources {
		for _, hold := range r.Holds {
			label := "holds"
			if hold.Cascade {
				label = "cascades"
			}
			edges = append(edges, edge{g.index[hold.Holder], i, label})
		}
		for _, before := range r.After {
			edges = append(edges, edge{g.index[before], i, "before"})
		}
	}
	return edges
}

// caption is a node's text. Names come from the cloud, so each line is escaped.
func caption(r Resource, notes map[Ref]string, escape func(string) string, newline string) string {
	lines := []string{r.Label(), string(r.State)}
	if note := notes[r.Ref]; note != "" {
		lines = append(lines, note)
	}
	for i, line := range lines {
		lines[i] = escape(visible(line))
	}
	return strings.Join(lines, newline)
}

// visible spells out the characters that would act on a terminal or a parser.
func visible(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

func escapeDOT(s string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`).Replace(s)
}

// escapeMermaid keeps only what neither Mermaid, Markdown nor HTML gives a meaning.
func escapeMermaid(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -.,/", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
