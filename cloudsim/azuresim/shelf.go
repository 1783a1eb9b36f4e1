package azuresim

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// shelf holds a group's resources of one kind, by lower-case name.
//
// Reads lag both ways: a list can miss what is new
// (cloudfoundry/bosh-azure-cpi-release#765), and a list or a GET can show what
// has gone (Azure/azure-rest-api-specs#21221).
type shelf struct {
	live   map[string]resource
	ghosts map[string]resource // gone, but still shown by some reads
	sorted []string            // the names of both, or nil once they have changed
}

func newShelf() *shelf { return &shelf{live: map[string]resource{}, ghosts: map[string]resource{}} }

// visibility is when one kind of read shows a resource. Until matters only
// once the resource has gone.
type visibility struct{ from, until time.Time }

func byGet(r *record) visibility  { return r.inGet }
func byList(r *record) visibility { return r.inList }

// shown returns what a read finds under a name, or nil.
func (s *shelf) shown(name string, now time.Time, by func(*record) visibility) resource {
	name = strings.ToLower(name)
	if r, ok := s.live[name]; ok && !now.Before(by(r.base()).from) {
		return r
	}
	if r, ok := s.ghosts[name]; ok && now.Before(by(r.base()).until) {
		return r
	}
	return nil
}

func (s *shelf) put(r resource) {
	s.live[strings.ToLower(r.base().id.name)] = r
	s.sorted = nil
}

func (s *shelf) bury(r resource, c *cloud) {
	rec := r.base()
	name := strings.ToLower(rec.id.name)
	delete(s.live, name)
	s.ghosts[name] = r

	inGet := c.kernel.Draw(c.config.Staleness.ReadShowsDeleted, "ghost in get", rec.uid)
	inList := c.kernel.Draw(c.config.Staleness.ListShowsDeleted, "ghost in list", rec.uid)
	rec.inGet.until, rec.inList.until = c.in(inGet), c.in(inList)
	c.kernel.After(max(inGet, inList), func() {
		c.index(rec, nil)
		if s.ghosts[name] == r {
			delete(s.ghosts, name)
			s.sorted = nil
		}
	})
}

func (s *shelf) names() []string {
	if s.sorted == nil {
		names := slices.AppendSeq(slices.Collect(maps.Keys(s.live)), maps.Keys(s.ghosts))
		slices.Sort(names)
		s.sorted = slices.Compact(names)
	}
	return s.sorted
}

// existing returns the resources that exist, by name.
func (s *shelf) existing() []resource {
	var all []resource
	for _, name := range s.names() {
		if r, ok := s.live[name]; ok {
			all = append(all, r)
		}
	}
	return all
}

func (c *cloud) hideAtFirst(r *record) {
	after := func(span cloudsim.Span, reason string) time.Time { return c.in(c.kernel.Draw(span, reason, r.uid)) }
	r.inGet.from = after(c.config.Staleness.ReadMissesNew, "new in get")
	r.inList.from = after(c.config.Staleness.ListMissesNew, "new in list")
}

// in returns the clock's time when d of the cloud's time has passed.
func (c *cloud) in(d time.Duration) time.Time { return c.kernel.Now().Add(c.kernel.Scale(d)) }
