package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
)

// survey reads the whole place, and shows its progress if that takes a while.
func (r *request) survey(ctx context.Context, s session) (cleanup.Survey, error) {
	ctx, cancel := context.WithTimeout(ctx, min(r.timeout, listTimeout))
	defer cancel()
	var mu sync.Mutex
	read, shown := 0, time.Now()
	return s.Survey(ctx, func(resources int) {
		mu.Lock()
		defer mu.Unlock()
		if read += resources; time.Since(shown) > time.Second {
			shown = time.Now()
			printer(os.Stderr).Line(show.Dim, "Read %s so far.", show.Count(read, "resource"))
		}
	})
}

// where names the place in words.
func (p *place) where() string {
	chosen, _ := cloudNamed(p.cloud)
	var parts []string
	for _, f := range chosen.flags {
		if value := *p.scope[f.name]; value != "" {
			parts = append(parts, strings.ReplaceAll(strings.TrimPrefix(f.name, "os-"), "-", " ")+" "+value)
		}
	}
	return strings.TrimSpace(chosen.title + " " + cmp.Or(strings.Join(parts, ", "), "project"))
}

// asFlags returns the flags that name a cluster in this place, for a shell.
func (p *place) asFlags(cluster cleanup.Cluster) string {
	chosen, _ := cloudNamed(p.cloud)
	flags := "--cloud " + p.cloud
	for _, f := range chosen.flags {
		if value := *p.scope[f.name]; value != "" {
			flags += fmt.Sprintf(" --%s %s", f.name, quoted(value))
		}
	}
	if flags += " " + p.ownerAsFlags(cluster); p.endpoint != "" {
		flags += " --endpoint " + quoted(p.endpoint)
	}
	if p.noAuth {
		flags += " --no-auth"
	}
	return flags
}

func (p *place) ownerAsFlags(cluster cleanup.Cluster) string {
	flags := fmt.Sprintf("--convention %s --cluster %s", cluster.Owner.Convention, quoted(cluster.Name))
	if chosen, _ := cloudNamed(p.cloud); chosen.namespaces && cluster.Owner.Namespace != "" {
		flags += " --namespace " + quoted(cluster.Owner.Namespace)
	}
	return flags
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quoted keeps a cloud's text from meaning anything to a POSIX shell.
func quoted(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// explainPlace puts first, in an error that a missing project or zone can cause, that it is missing.
func (r *request) explainPlace(ctx context.Context, s session, err error) error {
	if cleanup.ClassOf(err) != cleanup.Invalid {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, nearTimeout)
	defer cancel()
	if _, missing := r.survey(ctx, s); errors.Is(missing, cleanup.ErrNoPlace) {
		return fmt.Errorf("found nothing in %s: %s (%w)", r.where(), strings.TrimPrefix(missing.Error(), "survey: "), err)
	}
	return err
}
