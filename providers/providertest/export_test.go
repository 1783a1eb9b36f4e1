package providertest

import (
	"fmt"
	"sync"
	"testing"
)

// Failures runs one check, and returns its complaints instead of failing t. It
// skips what is left of the check after the first that wanted accepts.
func Failures(t *testing.T, suite Suite, name string, wanted func(string) bool) []string {
	log := &complaints{wanted: wanted}
	for _, c := range checks() {
		if c.name == name {
			c.run(t, suite, func(t *testing.T) testing.TB {
				if log.found {
					t.SkipNow()
				}
				return catcher{t, log}
			})
			return log.all
		}
	}
	t.Fatalf("there is no check %q", name)
	return nil
}

type complaints struct {
	sync.Mutex
	wanted func(string) bool
	all    []string
	found  bool
}

type catcher struct {
	testing.TB
	log *complaints
}

func (c catcher) Errorf(format string, args ...any) {
	c.log.Lock()
	defer c.log.Unlock()
	text := fmt.Sprintf(format, args...)
	c.log.all, c.log.found = append(c.log.all, text), c.log.found || c.log.wanted(text)
}

func (c catcher) Fatalf(format string, args ...any) {
	c.Errorf(format, args...)
	c.SkipNow()
}
