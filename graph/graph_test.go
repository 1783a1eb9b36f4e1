package graph_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/graph"
)

func ref(id string) graph.Ref { return graph.Ref{Kind: graph.Disk, ID: id} }

func node(id string, holders ...string) graph.Resource {
	r := graph.Resource{Ref: ref(id), State: graph.Present}
	for _, holder := range holders {
		r.Holds = append(r.Holds, graph.Hold{Holder: ref(holder)})
	}
	return r
}

func build(t *testing.T, resources ...graph.Resource) graph.Graph {
	t.Helper()
	g, err := graph.New(resources...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestInvalid(t *testing.T) {
	after, tied, dense := node("a"), node("a"), node("a")
	after.After, tied.Evidence.TiedTo, dense.After = []graph.Ref{ref("b")}, ref("t"), make([]graph.Ref, 100_000+1)
	for want, resources := range map[string][]graph.Resource{
		`cycle: "disk a" waits for "disk a"`:                    {node("a", "a")},
		`cycle: "disk a" waits for "disk b" waits for "disk a"`: {node("0", "a"), after, node("b", "a")},
		`"disk a" refers to "disk h"`:                           {node("a", "h")},
		`"disk a" refers to "disk b"`:                           {after},
		`"disk a" refers to "disk t"`:                           {tied},
		`"disk a" appears twice`:                                {node("a"), node("a")},
		`"disk a" is held twice by "disk b"`:                    {node("a", "b", "c", "b"), node("b"), node("c")},
		"needs a kind and an ID":                                {node("")},
		"unknown state":                                         {{Ref: ref("a")}},
		"10001 resources":                                       make([]graph.Resource, 10_000+1),
		"100001 edges":                                          {dense},
	} {
		if _, err := graph.New(resources...); !errors.Is(err, graph.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLongestChain(t *testing.T) {
	chain := []graph.Resource{node("0")}
	for i := 1; i < 10_000; i++ {
		chain = append(chain, node(fmt.Sprint(i), fmt.Sprint(i-1)))
	}
	if !slices.EqualFunc(build(t, chain...).Resources(), chain, func(a, b graph.Resource) bool { return a.Ref == b.Ref }) {
		t.Error("the chain is out of order")
	}
}

func TestOrderIgnoresInputOrder(t *testing.T) {
	resources := []graph.Resource{node("z"), node("b", "z"), node("c", "z"), node("a", "b", "c", "z")}
	want := build(t, resources...)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		random.Shuffle(len(resources), func(i, j int) { resources[i], resources[j] = resources[j], resources[i] })
		for _, r := range resources {
			slices.Reverse(r.Holds)
		}
		g, order := build(t, resources...), ""
		for _, r := range g.Resources() {
			order += r.ID
		}
		if order != "zbca" || encode(t, g) != encode(t, want) {
			t.Fatalf("got %s", encode(t, g))
		}
	}
}

func TestImmutable(t *testing.T) {
	r := node("b", "a")
	r.Tags, r.After = map[string]string{"k": "v"}, []graph.Ref{ref("a")}
	g := build(t, node("a"), r)
	want := encode(t, g)
	got, _ := g.Get(r.Ref)
	for _, r := range []graph.Resource{r, got, g.Resources()[1]} {
		r.Tags["k"], r.Holds[0].Cascade, r.After[0] = "changed", true, ref("x")
	}
	if got := encode(t, g); got != want {
		t.Errorf("the graph changed to %s", got)
	}
}

func TestZeroGraph(t *testing.T) {
	var g graph.Graph
	if _, ok := g.Get(ref("a")); ok || g.Len() != 0 || encode(t, g) != `{"version":1,"resources":[]}` {
		t.Errorf("got %s", encode(t, g))
	}
}

func TestHostileNamesStayInTheirLabels(t *testing.T) {
	r := node("a")
	r.Name, r.State = "\"];\n<b>&`\x1b\\", graph.Gone
	g, notes := build(t, r, node("b", "a")), map[graph.Ref]string{r.Ref: `"%%`}
	for got, wants := range map[string][]string{
		g.DOT(notes): {`n0 [label="disk \"];\\n<b>&amp;` + "`" + `\\x1b\\\ngone\n\"%%", style="rounded,dashed"];`, `n0 -> n1 [label="holds"];`},
		g.Mermaid(notes): {
			`n0["disk #34;#93;#59;#92;n#60;b#62;#38;#96;#92;x1b#92;<br/>gone<br/>#34;#37;#37;"]`,
			"style n0 stroke-dasharray: 4", "n0 -->|holds| n1",
		},
	} {
		for _, want := range wants {
			if !strings.Contains(got, "  "+want+"\n") {
				t.Errorf("no line %s in\n%s", want, got)
			}
		}
	}
}
