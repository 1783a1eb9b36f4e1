package livelist_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/livelist"
)

const (
	both      = "[{m-1  } {m-2  }]"
	withID    = "[{m-1  aws:///z/i-1} {m-2  }]"
	withInfra = "[{m-1 infra-1 aws:///z/i-1} {m-2  }]"
)

func sound() map[string]string {
	return map[string]string{
		"m-1\nm-2": both,
		"# live\n\n  m-1   # the first\n\tm-2\u00a0\n": both,
		"NAME\nm-1\nm-2\n": both,
		"machine.machine.sapcloud.io/m-1\nMachine.cluster.x-k8s.io/m-2\n":         both,
		"NAME  STATUS   AGE  NODE\nm-1   Running  5d2h n1\nm-2            3s\n":   both,
		"namespace name status age\nns m-1 Running 5d\nns m-2 3s\n":               both,
		"NAME STATUS AGE\nm-1 Running 5d\nNAMESPACE NAME AGE\nns m-2 3s\n":        both,
		"m-1 Running 5d n1\nm-2 3s\n":                                             both,
		"prod m-1 Running 5d\nother m-2 3s\n":                                     both,
		"m-1 prod n1 aws:///z/i-1 Running 5d v1.34.0\nm-2 prod Provisioning 3s\n": withID,
		"prod m-1 prod n1 aws:///z/i-1 Running 5d\nprod m-2 prod Pending 3s\n":    withID,
		"aws:///z/i-1\nawsmachine.infrastructure.cluster.x-k8s.io/m-2\n":          "[{  aws:///z/i-1} {m-2 m-2 }]",
		`{"items": [{"kind": "Machine", "metadata": {"name": "m-1"}, "spec": {"providerID": "aws:///z/i-1", "infrastructureRef": {"name": "infra-1"}}},
			{"kind": "Machine", "metadata": {"name": "m-2"}}], "kind": "List"}`: withInfra,
		`{"kind": "MachineList", "items": [{"metadata": {"name": "m-1"}}]} {"kind": "Machine", "metadata": {"name": "m-2"}}`: both,
		"apiVersion: v1\nitems:\n- kind: Machine\n  metadata:\n    name: m-1\n  spec:\n    providerID: aws:///z/i-1\n" +
			"- kind: Machine\n  metadata: {name: m-2}\nkind: List\n": withID,
		"# saved\n---\nkind: Machine\nmetadata: {name: m-1}\n---\n---\nkind: Machine\nmetadata: {name: m-2}\n": both,
		"\n# none\n": "[]",
	}
}

func utf16Of(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEachFormInEachEncoding(t *testing.T) {
	for text, want := range sound() {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for _, saved := range []string{
			text, crlf, strings.ReplaceAll(text, "\n", "\r"), "\ufeff" + crlf,
			utf16Of(binary.LittleEndian, "\ufeff"+crlf), utf16Of(binary.BigEndian, "\ufeff"+text),
		} {
			if got, err := livelist.Read(strings.NewReader(saved), "prod"); err != nil || fmt.Sprint(got) != want {
				t.Errorf("%q gives %v, %v; want %s", saved, got, err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"m-1 m-2 m-3\n":                             "line 1: which of",
		"m-1\nm-2,m-3\n":                            `line 2: "m-2,m-3" is not a machine's name`,
		"m-1\nm\u200b-2\n":                          "line 2: ",
		"m-1\n\"m-2\"\n":                            "line 2: ",
		"m-1\nm-2 Running 5d\n":                     "line 2: its columns differ",
		"m-1 Running 5d\nns m-2 Running 5d\n":       "line 2: its columns differ",
		"m-1 prod Running 5d\nm-2 dev Running 5d\n": "line 2: its columns differ",
		"ns running Running 5d\n":                   "line 1: which of",
		"ns prod 5d\nns prod 3d\n":                  `line 2: "ns" is on line 1 too`,
		"NAME STATUS AGE\nm-1 Running 5d\nm-":       "line 3: it has fewer columns",
		"NAME\nm-1 m-2\n":                           "line 2: it has more columns",
		"No resources found in default namespace.":  "line 1: which of",
		"node/m-1\n":                                `line 1: the kind is "node"`,
		"default/m-1\n":                             `line 1: the kind is "default"`,
		"m-1\n\xff\n":                               "line 2 is neither UTF-8",
		"\xff\xfem\x00-":                            "line 1: \"m\ufffd\" is not",
		utf16Of(binary.LittleEndian, "m-1\n"):       "with a byte order mark",
		`["m-1"]`:                                   "line 1: the JSON has a value of type array",
		"{\n\"items\": [\n{\"kind\"":                "line 3: the JSON is cut off",
		"{\n\"kind\": List}":                        "line 2: invalid character",
		`{"kind": "List"}`:                          "do not fit together",
		`{"kind": "List", "items": [{"kind": "MachineSet", "metadata": {"name": "m"}}]}`:             "line 1: the kind is",
		"{\"kind\": \"List\", \"items\": [\n{\"kind\": \"Machine\"}]}":                               "line 2: \"\" is not",
		`{"kind": "List", "items": [], "metadata": {"continue": "x"}}`:                               "only one page",
		"apiVersion: v1\nitems:\n- kind: Machine\n  metadata: {name: m-1}\n":                         "is it cut off",
		"kind: List\nitems:\n- kind: Machine\n  metadata: {name: m-1}\n- kind: Node\n":               "line 5: the kind is",
		"{\"kind\": \"List\", \"items\": [\n{\"kind\": \"Machine\",\n\"metadata\": {\"name\": 7}}]}": "line 3: ",
		"{\"kind\": \"List\",\n\"items\": [\n\n\"m-1\"]}":                                            "line 4: ",
		"{\"kind\": \"List\",\n\"items\": {}}":                                                       "line 2: ",
		"{\"kind\": \"List\", \"items\": []}\n\n\n{\"kind\": \"List\",\n,\n\n}":                      "line 5: invalid character",
		"kind: List\nitems: []\nitems: []\n":                                                         "line 3: ",
	} {
		if got, err := livelist.Read(strings.NewReader(text), "prod"); err == nil || got != nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, %v; want %q", text, got, err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestSizeLimit(t *testing.T) {
	if _, err := livelist.Read(io.MultiReader(strings.NewReader("m-1\n"), endless{}), ""); err == nil || !strings.Contains(err.Error(), "larger than 64 MiB") {
		t.Errorf("got %v", err)
	}
}

// Whatever is accepted gives each machine a plain name or a provider ID.
func FuzzRead(f *testing.F) {
	for text := range sound() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lives, err := livelist.Read(strings.NewReader(text), "prod")
		for _, live := range lives {
			if err != nil || live.Name == "" && live.ProviderID == "" || strings.ContainsAny(live.Name, " \n/") {
				t.Errorf("%q gives %+v, %v", text, live, err)
			}
		}
		if err != nil || !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r") {
			return
		}
		// A Windows shell saves the same list as UTF-16, with other line ends.
		windows, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))))
		if again, err := livelist.Read(bytes.NewReader(windows), "prod"); err != nil || !slices.Equal(again, lives) {
			t.Errorf("%q gives %+v, and as UTF-16 %+v, %v", text, lives, again, err)
		}
	})
}
