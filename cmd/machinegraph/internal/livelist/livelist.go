// Package livelist reads a list of live machines as people have it: a name a
// line, or kubectl's output. A misread here deletes a live machine, so whatever
// is ambiguous is refused.
package livelist

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/textfile"
)

// MaxBytes is the largest list that is read. It holds some 10,000 Machines as YAML.
const MaxBytes = 64 << 20

var (
	yamlStart = regexp.MustCompile(`^(---|(apiVersion|kind|items|metadata):)`)
	validName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]{0,251}[A-Za-z0-9])?$`)
)

// Read parses a list. cluster, if known, helps to tell the columns of a table with no header.
func Read(r io.Reader, cluster string) ([]cleanup.Live, error) {
	text, err := textfile.Read(r, MaxBytes)
	if err != nil {
		return nil, err
	}
	switch rows := split(text); {
	case len(rows) == 0:
		return nil, nil
	case strings.ContainsAny(rows[0].fields[0][:1], "{["):
		return readJSON(text)
	case yamlStart.MatchString(rows[0].fields[0]):
		return readYAML(text)
	default:
		return readRows(rows, cluster, lineAt(text, len(text)))
	}
}

func checkName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%.80q is not a machine's name", name)
	}
	return nil
}

// kindOf tells a Machine from an InfraMachine, whose name is its VM's.
func kindOf(kind string) (infra bool, err error) {
	switch strings.TrimSuffix(strings.ToLower(kind), "s") {
	case "machine":
		return false, nil
	case "awsmachine", "azuremachine", "gcpmachine", "openstackmachine":
		return true, nil
	}
	return false, fmt.Errorf("the kind is %.40q, and must be Machine or an infrastructure machine", kind)
}

func live(name string, infra bool) (cleanup.Live, error) {
	if infra {
		return cleanup.Live{Name: name, CloudName: name}, checkName(name)
	}
	return cleanup.Live{Name: name}, checkName(name)
}
