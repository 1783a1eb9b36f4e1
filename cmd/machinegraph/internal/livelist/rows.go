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

func readRows(rows []row, cluster string) ([]cleanup.Live, error) {
	var lives []cleanup.Live
	var header, guessed *layout
	seen := map[string]int{}
	for _, r := range rows {
		if l, ok := headerOf(r.fields); ok {
			header = &l
			continue
		}
		at, err := header, error(nil)
		if at == nil {
			at, err = guess(r.fields, cluster, guessed)
			guessed = at
		}
		var entry cleanup.Live
		if err == nil {
			entry, err = at.read(r.fields)
		}
		// A column that repeats itself is more likely a namespace or a cluster.
		key := strings.ToLower(strings.Join(r.fields[:min(len(r.fields), 1+max(0, nameColumn(at)))], " "))
		if first, twice := seen[key]; err == nil && twice && header == nil && at.wide {
			err = fmt.Errorf("%q is on line %d too, so that column may not be the names; keep the table's header", entry.Name, first)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
		seen[key], lives = r.line, append(lives, entry)
	}
	return lives, nil
}

func nameColumn(l *layout) int {
	if l == nil {
		return 0
	}
	return l.name
}

func headerOf(fields []string) (layout, bool) {
	l := layout{}
	if strings.EqualFold(fields[0], "NAMESPACE") && len(fields) > 1 {
		l.name = 1
	}
	l.wide = len(fields) > l.name+1
	// Alone and in another case, the word could be a machine's name.
	isHeader := fields[l.name] == "NAME" || strings.EqualFold(fields[l.name], "NAME") && len(fields) > 1 && !slices.ContainsFunc(fields, age.MatchString)
	return l, isHeader
}

var (
	age   = regexp.MustCompile(`^(?i)(\d+[ydhms]){1,2}$`)
	phase = regexp.MustCompile(`^(?i)(Pending|Available|Running|Terminating|Unknown|Failed|CrashLoopBackOff|Provisioning|Provisioned|` +
		`Deleting|Deleted|Updating|InPlaceUpdating|InPlaceUpdateSuccessful|InPlaceUpdateFailed)$`)
)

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
	isProviderID := func(field string) bool { return strings.Contains(field, "://") }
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
