package livelist

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
)

// row is a line that is neither blank nor a comment.
type row struct {
	line   int
	fields []string
}

func split(text string) (rows []row) {
	for i, line := range strings.Split(text, "\n") {
		fields := strings.Fields(line)
		if comment := slices.IndexFunc(fields, func(f string) bool { return f[0] == '#' }); comment >= 0 {
			fields = fields[:comment]
		}
		if len(fields) > 0 {
			rows = append(rows, row{i + 1, fields})
		}
	}
	return rows
}

// layout is where a table has its names.
type layout struct {
	name int
	// wide is set if a row has more than its name, so that one which ends there was cut off.
	wide bool
}

// readRows is told the number of a last line that has no line end.
func readRows(rows []row, cluster string, unended int) ([]cleanup.Live, error) {
	var lives []cleanup.Live
	var head *header
	var guessed *layout
	var bare []row
	for _, r := range rows {
		next, err := headerOf(r.fields)
		if next != nil {
			head = next
			continue
		}
		var at *layout
		switch {
		case err != nil:
		case head != nil:
			at, err = &head.layout, head.fits(r.fields, cluster)
		default:
			at, err = guess(r.fields, cluster, guessed)
			guessed, bare = at, append(bare, r)
		}
		var entry cleanup.Live
		if err == nil {
			entry, err = at.read(r.fields)
		}
		if err == nil {
			err = checkWhole(r.fields[at.name+1:], cluster, r.line == unended)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
		lives = append(lives, entry)
	}
	if guessed != nil && guessed.wide {
		if err := checkGuess(bare, guessed.name, cluster); err != nil {
			return nil, err
		}
	}
	return lives, nil
}

var (
	age   = regexp.MustCompile(`^(?i)(\d+[ydhms]){1,2}$`)
	phase = regexp.MustCompile(`^(?i)(Pending|Available|Running|Terminating|Unknown|Failed|CrashLoopBackOff|Provisioning|Provisioned|` +
		`Deleting|Deleted|Updating|InPlaceUpdating|InPlaceUpdateSuccessful|InPlaceUpdateFailed)$`)
)

func isProviderID(field string) bool { return strings.Contains(field, "://") }

// guess finds the name in a row with no header by what follows it: in MCM's
// table a phase or an age, and in Cluster API's the cluster.
func guess(fields []string, cluster string, earlier *layout) (*layout, error) {
	follows := func(i int) bool {
		return i < len(fields) && (phase.MatchString(fields[i]) || age.MatchString(fields[i]) || strings.EqualFold(fields[i], cluster))
	}
	var l layout
	switch {
	case len(fields) == 1:
	case follows(1) && (len(fields) == 2 || !phase.MatchString(fields[1]) || !phase.MatchString(fields[2])) &&
		(len(fields) == 2 || !strings.EqualFold(fields[2], cluster)):
		l.wide = true
	case !follows(1) && follows(2):
		l = layout{name: 1, wide: true}
	default:
		return nil, fmt.Errorf("which of %.80q is the name is not clear; give one name a line, or keep the table's header", strings.Join(fields, " "))
	}
	if earlier != nil && *earlier != l {
		return nil, errors.New("its columns differ from those of the lines before")
	}
	return &l, nil
}

func (l layout) read(fields []string) (cleanup.Live, error) {
	switch rest := len(fields) - l.name - 1; {
	case rest < 0, l.wide && rest == 0:
		return cleanup.Live{}, errors.New("it has fewer columns than the header; is it cut off?")
	case !l.wide && rest > 0:
		return cleanup.Live{}, errors.New("it has more columns than the header")
	}
	if isProviderID(fields[l.name]) && !l.wide {
		return cleanup.Live{ProviderID: fields[l.name]}, nil
	}
	entry, err := named(fields[l.name])
	if i := slices.IndexFunc(fields, isProviderID); i >= 0 {
		entry.ProviderID = fields[i]
	}
	return entry, err
}

// named reads a name, or kubectl's kind.group/name.
func named(field string) (cleanup.Live, error) {
	resource, name, qualified := strings.Cut(field, "/")
	if !qualified {
		return live(field, false)
	}
	kind, _, _ := strings.Cut(resource, ".")
	infra, err := kindOf(kind)
	if err != nil {
		return cleanup.Live{}, err
	}
	return live(name, infra)
}
